package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/newrows"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/separate"
	"example.com/ensemble/vb"
)

// RowNodes names what [Apply] reports by default: the sources or the membership if the model has them, and otherwise
// its latents that have a value for each row or, failing those, its named derived values that do.
func RowNodes(g *model.Graph) []string {
	if v := cmp.Or(g.Serving(model.AsSources), g.Serving(model.AsMembership)); v != nil {
		return []string{v.Name}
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

// Apply returns the posteriors of the named nodes in new rows, side by side, with the weights held. The nodes must
// have a value for each row; with none named they are the [RowNodes]. A separator gives its sources, with no sds.
func Apply(ctx context.Context, fit *vb.Fit, data *table.Table, o Options, names ...string) (vb.Estimate, error) {
	if fit.Separator != nil {
		return applySeparator(fit.Separator, data, names)
	}
	nodes, err := appliedNodes(fit.Graph, names)
	if err != nil {
		return vb.Estimate{}, err
	}
	data, back, err := prepare(fit, data, o)
	if err != nil {
		return vb.Estimate{}, err
	}
	values, err := solved(ctx, fit, data, o, readNodes(ctx, fit, nodes, o))
	if err != nil {
		return vb.Estimate{}, err
	}
	return fits.InFileOrder(joinNodes(data, nodes, values, o.Quantiles), back), nil
}

func applySeparator(s *separate.Separator, data *table.Table, names []string) (vb.Estimate, error) {
	if len(names) > 0 {
		return vb.Estimate{}, engine.ErrNoPosterior
	}
	matched, err := newrows.Match(&table.Table{}, data, s.Channels())
	if err != nil {
		return vb.Estimate{}, err
	}
	sources, err := s.Apply(matched)
	if err != nil {
		return vb.Estimate{}, err
	}
	return fits.PointEstimate(sources, data), nil
}

func appliedNodes(g *model.Graph, names []string) (nodes []*model.Var, err error) {
	if len(names) == 0 {
		names = RowNodes(g)
	}
	if names == nil {
		return nil, errors.New("the model has no latent with a value for each row; " +
			"predict gives its observations for new inputs")
	}
	for _, name := range names {
		v := g.Var(name)
		if v == nil || !v.Shape().PerRow {
			return nil, fmt.Errorf("the model has no node %q with a value for each row", name)
		}
		nodes = append(nodes, v)
	}
	return nodes, nil
}

// readNodes reads the means, the sds and each array of quantiles, of one node after another.
func readNodes(ctx context.Context, fit *vb.Fit, nodes []*model.Var, o Options) reader {
	return func(e *vb.Engine) (values [][]float64, err error) {
		for _, node := range nodes {
			m, quantiles, err := e.Describe(ctx, node, fit.Response, o.Quantiles)
			if err != nil {
				return nil, err
			}
			values = slices.Concat(values, [][]float64{m.Mean, m.SD}, quantiles)
		}
		return values, nil
	}
}

// joinNodes lays out what [readNodes] gave.
func joinNodes(rows *table.Table, nodes []*model.Var, values [][]float64, probabilities []float64) vb.Estimate {
	e := fits.NewEstimate(rows, probabilities)
	each := 2 + len(probabilities)
	for i, node := range nodes {
		own := values[i*each:][:each]
		fits.Add(e, node.ElementNames(), vb.Marginal{Mean: own[0], SD: own[1]}, own[2:])
	}
	return e
}
