package infer

import (
	"context"
	"fmt"
	"strconv"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Export gives the posterior of a named node, with the quantiles that the options ask for. A node with a value for
// each row has the rows of the data, in their file's order. A global matrix keeps its own, and any other global node is
// one row.
func Export(ctx context.Context, fit *vb.Fit, name string, o Options) (vb.Estimate, error) {
	if s := fit.Separator; s != nil {
		if name != string(model.AsSources) {
			return vb.Estimate{}, fmt.Errorf("a fit of %s has no node %q (it has sources)", s.Method(), name)
		}
		return vb.Estimate{Mean: s.Sources()}, nil
	}
	o.Context = ctx
	found, err := engine.Describe(&fit.Snapshot, []string{name}, o.Quantiles, o.ForEngine())
	if err != nil {
		return vb.Estimate{}, err
	}
	v := fit.Graph.Var(name)
	names := v.ElementNames()
	rows := &table.Table{}
	switch shape := v.Shape(); {
	case shape.PerRow:
		rows = fit.Data
	case len(shape.Dims) == 2:
		names = make([]string, shape.Last())
		for j := range names {
			names[j] = v.Name + "[" + strconv.Itoa(j) + "]"
		}
		if v.Labels != nil {
			rows.Columns = []table.Column{{Name: "label", Text: v.Labels}}
		}
	}
	e := fits.NewEstimate(rows, o.Quantiles)
	fits.Add(e, names, found[0].Marginal, found[0].Quantiles)
	return fits.InFileOrder(e, rows.Timing), nil
}
