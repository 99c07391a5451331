package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/zarr"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/band"
	"example.com/ensemble/vb/tile"
)

// Draws makes n joint draws from the posterior of the named nodes, ready for [zarr.Write]. A node may be any latent,
// or a value derived from global ones. With none named, they are all the named global nodes. The seed of the options
// fixes the result.
func Draws(ctx context.Context, fit *vb.Fit, n int, o vb.Options, names ...string) ([]zarr.Variable, error) {
	nodes, err := drawnNodes(fit.Graph, names)
	if err != nil {
		return nil, err
	}
	variables, each := make([]zarr.Variable, len(nodes)), 1
	for i, v := range nodes {
		variables[i] = zarr.Variable{Name: v.Name, Dims: v.Shape().Dims, Labels: v.Labels}
		if each += v.Shape().Size(); v.Shape().PerRow {
			variables[i].Dims, variables[i].Labels = slices.Concat([]int{fit.Data.Rows()}, v.Shape().Dims), nil
		}
	}
	blocks := globalBlocks(fit, names...)
	for _, b := range blocks {
		each += len(b.Mean)
	}
	if n < 1 || n > MaxDrawn/each {
		return nil, fmt.Errorf("the number of draws must be from 1 to %d, not %d", MaxDrawn/each, n)
	}
	t := newTape(rand.New(rand.NewPCG(o.Seed, 0)))
	draws, err := drawLatents(fit, blocks, n, t.rng)
	if err != nil {
		return nil, err
	}
	t.given = func(v lagged) *expr.Expr {
		size := v.Shape().Size()
		return t.input(size, true, func(draw int, elements []float64) { copy(elements, draws[v.Name][draw*size:]) })
	}
	for i, v := range nodes {
		if variables[i].Draws = draws[v.Name]; v.Role != model.Latent {
			variables[i].Draws = make([]float64, n*v.Shape().Size())
			t.record(t.value(lagged{v, 0}), variables[i].Draws)
		}
	}
	return variables, t.play(n, tile.Lanes, o, ctx.Err)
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

// globalBlocks lists the global blocks of a fit's posterior, and any other that holds one of the named nodes.
func globalBlocks(fit *vb.Fit, names ...string) []vb.Block {
	return slices.DeleteFunc(slices.Clone(fit.Posterior), func(b vb.Block) bool {
		return b.PerRow && !slices.ContainsFunc(b.Nodes, func(name string) bool { return slices.Contains(names, name) })
	})
}

// drawLatents returns n draws of each node of the blocks, one after another. They have the fit's corrected
// covariance where it has one.
func drawLatents(fit *vb.Fit, blocks []vb.Block, n int, rng *rand.Rand) (map[string][]float64, error) {
	draws, means := map[string][]float64{}, map[string][]float64{}
	for _, b := range blocks {
		colour, err := colouring(b)
		if err != nil {
			return nil, fit.Graph.Var(b.Nodes[0]).Errorf("%w", err)
		}
		appendByNode(means, fit.Graph, b, b.Mean)
		z := make([]float64, len(b.Mean))
		for range n {
			for i := range z {
				z[i] = rng.NormFloat64()
			}
			colour(z)
			floats.Add(z, b.Mean)
			appendByNode(draws, fit.Graph, b, z)
		}
	}
	if fit.Response == nil {
		return draws, nil
	}
	correction := fit.Response.Sampler(fit)
	for i := range n {
		for name, deviation := range correction(rng) {
			if draws[name] == nil {
				continue
			}
			draw := draws[name][i*len(deviation):][:len(deviation)]
			if slices.Contains(fit.Response.Nodes, name) {
				copy(draw, means[name])
			}
			floats.Add(draw, deviation)
		}
	}
	return draws, nil
}

// appendByNode shares a block's values out among its nodes.
func appendByNode(byNode map[string][]float64, g *model.Graph, b vb.Block, values []float64) {
	for len(values) > 0 {
		for _, name := range b.Nodes {
			size := g.Var(name).Shape().Size()
			byNode[name], values = append(byNode[name], values[:size]...), values[size:]
		}
	}
}

// colouring returns the function that turns standard normals into a block's deviations from its mean.
func colouring(b vb.Block) (func(z []float64), error) {
	switch b.Form {
	case vb.FormDiagonal:
		return func(z []float64) {
			for i := range z {
				z[i] /= math.Sqrt(b.Precision[i%len(b.Precision)])
			}
		}, nil
	case vb.FormBanded:
		return band.Draw(b.Precision, b.Size, b.Lag)
	}
	var factors []blas64.Triangular // U of each precision U' U, so that inverse(U) z has its covariance
	for packed := range slices.Chunk(b.Precision, expr.Triangle(b.Size)) {
		precision := mat.NewSymDense(b.Size, nil)
		for i := range b.Size {
			for j := range i + 1 {
				precision.SetSym(i, j, packed[expr.Packed(i, j)])
			}
		}
		var c mat.Cholesky
		var u mat.TriDense
		if !c.Factorize(precision) {
			return nil, errors.New("its posterior precision is not positive definite")
		}
		c.UTo(&u)
		factors = append(factors, u.RawTriangular())
	}
	return func(z []float64) {
		for row := range len(z) / b.Size {
			blas64.Trsv(blas.NoTrans, factors[row%len(factors)], blas64.Vector{N: b.Size, Inc: 1, Data: z[row*b.Size:]})
		}
	}, nil
}
