package cli

import (
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/separate"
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
	fit, separator, err := openEither(x.Fit)
	switch {
	case err != nil:
		return err
	case separator != nil:
		return x.separate(c, separator)
	}
	if x.Node == nil {
		x.Node = infer.RowNodes(fit.Graph)
	}
	if x.Online {
		return x.follow(c, fit)
	}
	data, err := x.loadFor(c, x.Data, fit.Graph)
	if err != nil {
		return err
	}
	marginals, err := infer.Apply(c.ctx, fit, data, x.inferOptions(), x.Node...)
	if err != nil {
		return err
	}
	return x.write(c, x.joined(fit, marginals, data))
}

func (x *applyCommand) follow(c *console, fit *vb.Fit) error {
	monitor, err := infer.NewMonitor(fit, x.inferOptions())
	if err != nil {
		return err
	}
	return online(c, x.dataFlags, x.estimateFlags, x.Data, func(rows *table.Table) (estimate, error) {
		marginals, err := monitor.Apply(c.ctx, rows, x.Node...)
		return x.joined(fit, marginals, rows), err
	})
}

// joined sets the nodes' columns side by side.
func (x *applyCommand) joined(fit *vb.Fit, marginals []vb.Marginal, data *table.Table) estimate {
	all, parts := estimate{mean: &table.Table{}, sd: &table.Table{}, rows: data}, make([]estimate, len(marginals))
	for i, m := range marginals {
		parts[i] = nodeEstimate(fit.Graph.Var(x.Node[i]), m, data)
		all.mean.Columns = append(all.mean.Columns, parts[i].mean.Columns...)
		all.sd.Columns = append(all.sd.Columns, parts[i].sd.Columns...)
	}
	all.quantile = func(p float64) (*table.Table, error) {
		t := &table.Table{}
		for _, part := range parts {
			own, err := part.quantile(p)
			if err != nil {
				return nil, err
			}
			t.Columns = append(t.Columns, own.Columns...)
		}
		return t, nil
	}
	return all
}

func (x *applyCommand) separate(c *console, separator *separate.Separator) error {
	if err := c.refuse("needs a variational fit", "node", "quick", "online"); err != nil {
		return err
	}
	data, err := x.load(c, x.Data)
	if err != nil {
		return err
	}
	matched, err := infer.Match(&table.Table{}, data, separator.Channels())
	if err != nil {
		return err
	}
	sources, err := interruptible(c, func() (*table.Table, error) { return separator.Apply(matched) })
	if err != nil {
		return err
	}
	return x.write(c, estimate{mean: sources, rows: data})
}
