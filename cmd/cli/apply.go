package cli

import (
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

func init() {
	register[applyCommand]("apply", groupUse, "Write the sources of new rows, with the weights held.",
		"ensemble apply plant.fit new.csv > sources.csv\nensemble apply plant.fit new.csv --sd")
}

type applyCommand struct {
	newRows
	Node   []string `placeholder:"NAME" help:"The nodes to write. By default the sources, the membership, or all latents with a value for each row."`
	Online bool     `help:"Read text a row at a time and answer at once, from the rows so far alone."`
	estimateFlags
}

func (x *applyCommand) run(c *console) error {
	fit, err := vb.Open(x.Fit)
	if err != nil {
		return err
	}
	if err := c.refuse("needs a variational fit", "node", "quick", "online"); err != nil && fit.Separator != nil {
		return err
	}
	if x.Online {
		return x.follow(c, fit)
	}
	data, err := x.loadFor(c, x.Data, fit)
	if err != nil {
		return err
	}
	e, err := infer.Apply(c.ctx, fit, data, x.inferOptions(c, x.Quantiles...), x.Node...)
	if err != nil {
		return err
	}
	return x.write(c, e)
}

func (x *applyCommand) follow(c *console, fit *vb.Fit) error {
	monitor, err := infer.NewMonitor(fit, x.inferOptions(c, x.Quantiles...))
	if err != nil {
		return err
	}
	return online(c, x.later(fit.Reading()), x.estimateFlags, x.Data, func(rows *table.Table) (vb.Estimate, error) {
		return monitor.Apply(c.ctx, rows, x.Node...)
	})
}
