package cli

import (
	"fmt"
	"strconv"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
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
		return x.write(c, estimate{mean: separator.Sources()})
	}
	marginals, err := fit.Marginals(x.Node)
	if err != nil {
		return err
	}
	return x.write(c, nodeEstimate(fit.Graph.Var(x.Node), marginals[0], fit.Data))
}

// nodeEstimate lays out a node's posterior: a row for each of the data's, or else a matrix as it is and a vector as
// one row.
func nodeEstimate(v *model.Var, m vb.Marginal, data *table.Table) estimate {
	names, shape := v.ElementNames(), v.Shape()
	if !shape.PerRow {
		data = nil
	}
	if !shape.PerRow && len(shape.Dims) == 2 {
		names = names[:shape.Last()]
		for j := range names {
			names[j] = v.Name + "[" + strconv.Itoa(j) + "]"
		}
		if v.Labels != nil {
			data = &table.Table{Columns: []table.Column{{Name: "label", Text: v.Labels}}}
		}
	}
	return estimate{
		mean: table.FromRows(names, m.Mean), sd: table.FromRows(names, m.SD), rows: data,
		quantile: func(p float64) (*table.Table, error) { return table.FromRows(names, vb.Quantile(v, m, p)), nil },
	}
}
