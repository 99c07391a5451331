package engine

import (
	"context"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

// LearnFrom is [Learn] from one start, in which the global latents begin where an earlier fit left them if they have
// kept their names, shapes and labels. The graph may have more nodes or more groups than the fit's.
func LearnFrom(ctx context.Context, earlier *Snapshot, g *model.Graph, data *table.Table, o Options) (*Snapshot, error) {
	e, err := New(g, data, earlier.options(o))
	if err != nil {
		return nil, err
	}
	var kept []string
	for _, old := range earlier.Graph.Vars() {
		v := g.Var(old.Name)
		if v != nil && v.Role == model.Latent && old.Role == model.Latent && !v.Shape().PerRow &&
			v.Shape().String() == old.Shape().String() && slices.Equal(v.Labels, old.Labels) {
			kept = append(kept, v.Name)
		}
	}
	if err := e.Start(rand.New(rand.NewPCG(o.Seed, 0))); err != nil {
		return nil, err
	}
	if kept != nil {
		marginals, err := earlier.Marginals(kept...)
		if err != nil {
			return nil, err
		}
		for i, m := range marginals {
			if err := e.Set(kept[i], m.Mean, nil); err != nil {
				return nil, err
			}
		}
	}
	return Resume(ctx, e.Snapshot(), o)
}
