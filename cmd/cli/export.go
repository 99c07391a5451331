package cli

import (
	"fmt"

	"example.com/ensemble/vb"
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
	fit, separator, err := openEither(x.Fit)
	switch {
	case err != nil:
		return err
	case separator != nil && x.Node != "sources":
		return fmt.Errorf("a fit of %s has no node %q (it has sources)", separator.Method(), x.Node)
	case separator != nil:
		return x.write(c, vb.Estimate{Mean: separator.Sources()})
	}
	e, err := fit.Export(c.ctx, x.Node, x.Quantiles...)
	if err != nil {
		return err
	}
	return x.write(c, e)
}
