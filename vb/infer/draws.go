package infer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/model/zarr"
	"example.com/ensemble/vb"
)

// Draws makes n joint draws from the posterior of the named nodes, ready for [zarr.Write]. A node may be any latent,
// or a value derived from global ones. With none named, they are all the named global nodes. The seed of the options
// fixes the result.
func Draws(ctx context.Context, fit *vb.Fit, n int, o vb.Options, names ...string) ([]zarr.Variable, error) {
	if err := fits.Variational(fit); err != nil {
		return nil, err
	}
	nodes, err := drawnNodes(fit.Graph, names)
	if err != nil {
		return nil, err
	}
	if n < 1 {
		return nil, fmt.Errorf("the number of draws must be at least 1, not %d", n)
	}
	variables := make([]zarr.Variable, len(nodes))
	numbers := 0.0
	for i, v := range nodes {
		variables[i] = zarr.Variable{Name: v.Name, Dims: v.Shape().Dims, Labels: v.Labels}
		if v.Shape().PerRow {
			variables[i].Dims = slices.Concat([]int{fit.Data.Rows()}, v.Shape().Dims)
			variables[i].Labels = nil
		}
		numbers += float64(n) * float64(model.Global(variables[i].Dims...).Size())
	}
	const copies = 3 // as latents, as the nodes' values, and as they are written
	if err := memory.Check(8 * copies * numbers); err != nil {
		return nil, fmt.Errorf("making %d draws %w", n, err)
	}
	latents, err := engine.Draw(ctx, &fit.Snapshot, n, rand.New(rand.NewPCG(o.Seed, 0)), sampling.Sources(nodes...)...)
	if err != nil {
		return nil, err
	}
	for i, v := range nodes {
		if variables[i].Draws, err = sampling.Derive(ctx, v, n, latents, samplingOptions(o)); err != nil {
			return nil, err
		}
	}
	return variables, nil
}

// DrawTable is [Draws] as a table, with one draw in each row and a column for each element of a global node.
func DrawTable(ctx context.Context, fit *vb.Fit, n int, o vb.Options, names ...string) (*table.Table, error) {
	for _, name := range names {
		if v := fit.Graph.Var(name); v != nil && v.Shape().PerRow && v.Role == model.Latent {
			return nil, fmt.Errorf("%s has a value for each row, so its draws need a store that ends in .zarr", name)
		}
	}
	variables, err := Draws(ctx, fit, n, o, names...)
	if err != nil {
		return nil, err
	}
	t := &table.Table{}
	for _, v := range variables {
		t.Columns = append(t.Columns, table.FromRows(fit.Graph.Var(v.Name).ElementNames(), v.Draws).Columns...)
	}
	return t, nil
}

func drawnNodes(g *model.Graph, names []string) (nodes []*model.Var, err error) {
	for _, name := range names {
		switch v := g.Var(name); {
		case v == nil:
			return nil, fmt.Errorf("the model has no node %q", name)
		case v.Shape().PerRow && v.Role != model.Latent:
			return nil, v.Errorf("of the nodes with a value for each row, only latents can be drawn")
		case !slices.Contains(nodes, v):
			nodes = append(nodes, v)
		}
	}
	for _, v := range g.Vars() {
		if len(names) == 0 && v.Named && !v.Shape().PerRow {
			nodes = append(nodes, v)
		}
	}
	if nodes == nil {
		return nil, errors.New("the model has no global node to draw; name a latent")
	}
	return nodes, nil
}
