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
	if len(names) == 0 {
		if names = RowNodes(fit.Graph); names == nil {
			return nil, errors.New("the model has no latent with a value for each row; predict gives its observations for new inputs")
		}
	}
	for _, name := range names {
		if v := fit.Graph.Var(name); v == nil || !v.Shape().PerRow {
			return nil, fmt.Errorf("the model has no node %q with a value for each row", name)
		}
	}
	data, err := match(fit, data)
	if err != nil {
		return nil, err
	}
	values, err := solved(ctx, fit, data, o, func(e *vb.Engine) (values [][]float64, err error) {
		marginals, err := e.Marginals(names...)
		for _, m := range marginals {
			values = append(values, m.Mean, m.SD)
		}
		return values, err
	})
	if err != nil {
		return nil, err
	}
	marginals := make([]vb.Marginal, len(names))
	for i := range marginals {
		marginals[i] = vb.Marginal{Mean: values[2*i], SD: values[2*i+1]}
	}
	return marginals, nil
}
