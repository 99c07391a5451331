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
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/zarr"
	"example.com/ensemble/vb"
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
	wanted := func(b vb.Block) bool {
		return b.PerRow && slices.ContainsFunc(b.Nodes, func(name string) bool { return slices.Contains(names, name) })
	}
	for _, b := range fit.Posterior {
		if !b.PerRow || wanted(b) {
			each += len(b.Mean)
		}
	}
	if n < 1 || n > MaxDrawn/each {
		return nil, fmt.Errorf("the number of draws must be from 1 to %d, not %d", MaxDrawn/each, n)
	}
	t := newTape(rand.New(rand.NewPCG(o.Seed, 0)))
	draws, err := drawGlobals(fit, n, t.rng)
	for _, b := range fit.Posterior {
		if err == nil && wanted(b) {
			err = drawBlock(fit.Graph, b, n, t.rng, draws)
		}
	}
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

// drawGlobals returns n draws of each global latent, one after another.
func drawGlobals(fit *vb.Fit, n int, rng *rand.Rand) (map[string][]float64, error) {
	draws := map[string][]float64{}
	for _, b := range fit.Posterior {
		if !b.PerRow {
			if err := drawBlock(fit.Graph, b, n, rng, draws); err != nil {
				return nil, err
			}
		}
	}
	return draws, nil
}

// drawBlock appends n draws to those of each of a block's nodes.
func drawBlock(g *model.Graph, b vb.Block, n int, rng *rand.Rand, draws map[string][]float64) error {
	colour, err := colouring(b)
	if err != nil {
		return g.Var(b.Nodes[0]).Errorf("%w", err)
	}
	z := make([]float64, len(b.Mean))
	for range n {
		for i := range z {
			z[i] = rng.NormFloat64()
		}
		colour(z)
		for i, mean := range b.Mean {
			z[i] += mean
		}
		for rest := z; len(rest) > 0; {
			for _, name := range b.Nodes {
				size := g.Var(name).Shape().Size()
				draws[name], rest = append(draws[name], rest[:size]...), rest[size:]
			}
		}
	}
	return nil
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
		return nil, errors.New("draws of a latent that is read at a lag are not available")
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
