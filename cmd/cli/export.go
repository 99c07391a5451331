package cli

import (
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

func init() {
	register[exportCommand]("export", groupRead, "Write a node's posterior means or sds, one column a component.",
		"ensemble export plant.fit sources > sources.csv\nensemble export plant.fit sources --sd --out sds.npy")
}

type exportCommand struct {
	Fit  string `arg:"" help:"A saved fit."`
	Node string `arg:"" help:"A named node, such as sources; summary lists them."`
	estimateFlags
}

func (x *exportCommand) run(c *console) error {
	fit, err := vb.Open(x.Fit)
	if err != nil {
		return err
	}
	e, err := infer.Export(c.ctx, fit, x.Node, infer.Options{Quantiles: x.Quantiles})
	if err != nil {
		return err
	}
	return x.write(c, e)
}
