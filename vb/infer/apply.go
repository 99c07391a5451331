package infer

import (
	"context"
	"errors"
	"fmt"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// RowNodes names what [Apply] reports by default: the sources or the membership if the model has them, and otherwise
// its latents that have a value for each row or, failing those, its named derived values that do.
func RowNodes(g *model.Graph) []string {
	for _, name := range []string{"sources", "membership"} {
		if v := g.Var(name); v != nil && v.Shape().PerRow {
			return []string{name}
		}
	}
	var names []string
	for _, role := range []model.Role{model.Latent, model.Derived} {
		for _, v := range withRole(g, role) {
			if v.Named && v.Shape().PerRow {
				names = append(names, v.Name)
			}
		}
		if names != nil {
			break
		}
	}
	return names
}

// Apply returns the posteriors of the named nodes in new rows, with the weights held. The nodes must have a value
// for each row; with none named they are the [RowNodes].
func Apply(ctx context.Context, fit *vb.Fit, data *table.Table, o Options, names ...string) ([]vb.Marginal, error) {
	names, err := appliedNodes(fit.Graph, names)
	if err != nil {
		return nil, err
	}
	if data, err = match(fit, data); err != nil {
		return nil, err
	}
	values, err := solved(ctx, fit, data, o, readMarginals(names))
	return pairUp(values), err
}

func appliedNodes(g *model.Graph, names []string) ([]string, error) {
	if len(names) == 0 {
		if names = RowNodes(g); names == nil {
			return nil, errors.New("the model has no latent with a value for each row; predict gives its observations for new inputs")
		}
	}
	for _, name := range names {
		if v := g.Var(name); v == nil || !v.Shape().PerRow {
			return nil, fmt.Errorf("the model has no node %q with a value for each row", name)
		}
	}
	return names, nil
}

// readMarginals reads the means and the sds of one node after another.
func readMarginals(names []string) reader {
	return func(e *vb.Engine) (values [][]float64, err error) {
		marginals, err := e.Marginals(names...)
		for _, m := range marginals {
			values = append(values, m.Mean, m.SD)
		}
		return values, err
	}
}

func pairUp(values [][]float64) (marginals []vb.Marginal) {
	for i := 0; i < len(values); i += 2 {
		marginals = append(marginals, vb.Marginal{Mean: values[i], SD: values[i+1]})
	}
	return marginals
}
