package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// randomGraph combines latents of width 3 at random, so that they reach the data by several paths.
func randomGraph(rng *rand.Rand, data *table.Table) *model.Graph {
	const width = 3
	g := model.New(data)
	latent := func(shape model.Shape) *model.Var {
		name := fmt.Sprint("latent", len(g.Vars()))
		small := func(suffix string, dims ...int) *model.Var {
			return g.Latent(name+suffix, nodes.Gaussian(g.Const(0), g.SD(0.5)), model.Global(dims...))
		}
		if rng.IntN(3) == 0 {
			return g.Latent(name, nodes.Mixture(small(".centres", 2), small(".widths", 2), small(".logits", 2)), shape)
		}
		return g.Latent(name, nodes.Gaussian(small(".mean"), small(".spread")), shape)
	}
	pool := []*model.Var{latent(model.Rows(width)), latent(model.Rows(width)), latent(model.Global(width))}
	pick := func() *model.Var { return pool[rng.IntN(len(pool))] }
	makers := []func() *model.Var{
		func() *model.Var { return nodes.Linear(pick(), latent(model.Global(width, width))) },
		func() *model.Var { return nodes.Sum(pick(), pick()) },
		func() *model.Var { return nodes.Product(pick(), nodes.Tanh(pick())) },
		func() *model.Var { return nodes.Asinh(pick()) },
		func() *model.Var { return nodes.Softplus(pick()) },
		func() *model.Var { return nodes.Concat(nodes.Dot(pick(), pick()), nodes.Slice(pick(), 1, width)) },
	}
	for range 6 {
		pool = append(pool, makers[rng.IntN(len(makers))]())
	}
	g.Observe("data", nodes.Gaussian(nodes.Sum(pool[len(pool)-1], pick()), nodes.Tanh(pick())), data.NumericNames()...)
	return g
}

// scatter puts an engine at a random posterior with correlated blocks.
func scatter(e *Engine, rng *rand.Rand) {
	blocks := e.Posterior()
	for i, b := range e.blocks {
		for at := range blocks[i].Mean {
			blocks[i].Mean[at] = 0.5 * rng.NormFloat64()
		}
		for row := range slices.Chunk(blocks[i].Precision, b.width()) {
			for at := range row {
				row[at] = rng.Float64()
			}
			for k := range b.size {
				row[b.diagonalAt(k)] += 10 + float64(b.size)
			}
		}
	}
	e.Load(blocks)
}

func TestGradientsMatchFiniteDifferencesOnRandomGraphs(t *testing.T) {
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 0))
		data := curvedTable(rng, 5+rng.IntN(40), 3, 0.2*float64(seed%2))
		e := must(New(randomGraph(rng, data), data, Options{Family: []Family{Blocks, Blocks, Diagonal}[seed%3]}))(t)
		scatter(e, rng)
		must(e.Evaluate())(t)
		gradients, steps := make([][]float64, len(e.blocks)), make([][]float64, len(e.blocks))
		for i, b := range e.blocks {
			gradients[i], steps[i] = e.meanField(&e.learner.gradient, b).get(), e.precisionField(&e.learner.step, b).get()
		}
		point := e.Posterior()
		// slope is the derivative of the cost along a change of one of the point's vectors.
		slope := func(values, change []float64) float64 {
			const h = 1e-5
			at := func(step float64) float64 {
				defer copy(values, slices.Clone(values))
				for i := range values {
					values[i] += step * change[i]
				}
				e.Load(point)
				return must(e.Evaluate())(t)
			}
			return (at(h) - at(-h)) / (2 * h)
		}
		for i, b := range point {
			change, want := make([]float64, len(b.Mean)), 0.0
			for at := range change {
				change[at] = rng.NormFloat64()
				want += change[at] * gradients[i][at]
			}
			wantNear(t, fmt.Sprintf("seed %d: the slope for %v", seed, b.Nodes), slope(b.Mean, change), want, 1e-5*(1+math.Abs(want)))
			if got := slope(b.Precision, steps[i]); got > 1e-6 {
				t.Errorf("seed %d: the step of the precision of %v raises the cost, by %g", seed, b.Nodes, got)
			}
		}
	}
}

// Where the fixed-point rule stops, the cost must be flat in every precision: that checks the variances' gradients.
func TestTheFixedPointIsStationary(t *testing.T) {
	for _, family := range []Family{Blocks, Diagonal} {
		for seed := range uint64(4) {
			rng := rand.New(rand.NewPCG(seed, 1))
			data := curvedTable(rng, 7, 3, 0.1)
			e := must(New(randomGraph(rng, data), data, Options{Family: family, Tolerance: 1e-14, Sweeps: 1500}))(t)
			scatter(e, rng)
			must(e.Run(t.Context(), Stage{Name: "all"}))(t)
			point := e.Posterior()
			for _, b := range point {
				at := rng.IntN(len(b.Precision))
				size := slices.Max(b.Precision[max(at-6, 0):min(at+6, len(b.Precision))])
				cost := func(change float64) float64 {
					defer func(old float64) { b.Precision[at] = old }(b.Precision[at])
					b.Precision[at] += change * size
					e.Load(point)
					return must(e.Evaluate())(t)
				}
				wantNear(t, fmt.Sprintf("%s, seed %d: the slope for a precision of %v", family, seed, b.Nodes), (cost(1e-6)-cost(-1e-6))/2e-6, 0, 0.02)
			}
		}
	}
}
