package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
)

// Draw makes n joint draws of the given latents from the posterior, with the corrected covariance where the fit has
// one. Each latent's array holds one draw after another, and a draw holds all the rows of a latent that has rows.
func Draw(ctx context.Context, f *Snapshot, n int, rng *rand.Rand, latents ...*model.Var) (map[string][]float64, error) {
	draws, err := f.drawGaussian(ctx, n, rng, latents)
	f.Response.skew(draws)
	return draws, err
}

func (f *Snapshot) drawGaussian(
	ctx context.Context, n int, rng *rand.Rand, latents []*model.Var,
) (map[string][]float64, error) {
	blocks := f.blocksOf(latents)
	if err := memory.Check(8 * float64(n) * float64(countMeans(blocks))); err != nil {
		return nil, fmt.Errorf("making %d draws %w", n, err)
	}
	draws := map[string][]float64{}
	means := f.meansOf(blocks)
	for name, mean := range means {
		draws[name] = make([]float64, 0, n*len(mean))
	}
	for _, b := range blocks {
		colour, err := b.Algebra().Draw(b.Precision)
		if err != nil {
			return nil, f.Graph.Var(b.Nodes[0]).Errorf("%w", err)
		}
		for range n {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			z := normals(len(b.Mean), rng)
			colour(z)
			floats.Add(z, b.Mean)
			appendByNode(draws, f.Graph, b, z)
		}
	}
	if f.Response == nil {
		return draws, nil
	}
	correction := f.Response.sampler(f.Graph, func(name string) bool { return draws[name] != nil })
	for i := range n {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for name, deviation := range correction(rng) {
			draw := draws[name][i*len(deviation):][:len(deviation)]
			if slices.Contains(f.Response.Nodes, name) {
				copy(draw, means[name])
			}
			floats.Add(draw, deviation)
		}
	}
	return draws, nil
}

// blocksOf lists the blocks of the posterior that hold any of the latents.
func (f *Snapshot) blocksOf(latents []*model.Var) []Block {
	return slices.DeleteFunc(slices.Clone(f.Posterior), func(b Block) bool {
		return !slices.ContainsFunc(latents, func(v *model.Var) bool { return slices.Contains(b.Nodes, v.Name) })
	})
}

func countMeans(blocks []Block) (count int) {
	for _, b := range blocks {
		count += len(b.Mean)
	}
	return count
}

func (f *Snapshot) meansOf(blocks []Block) map[string][]float64 {
	means := map[string][]float64{}
	for _, b := range blocks {
		appendByNode(means, f.Graph, b, b.Mean)
	}
	return means
}

// appendByNode shares a block's values out among its nodes.
func appendByNode(byNode map[string][]float64, g *model.Graph, b Block, values []float64) {
	for len(values) > 0 {
		for _, name := range b.Nodes {
			size := g.Var(name).Shape().Size()
			byNode[name] = append(byNode[name], values[:size]...)
			values = values[size:]
		}
	}
}

// A derived value is described from mostDrawnPairs of draws, or from fewer if they would hold more than drawnNumbers.
const fewestDrawnPairs, mostDrawnPairs, drawnNumbers = 1 << 8, 1 << 15, 1 << 21

// describeByDraws describes a global value from pairs of draws that lie opposite one another about the latents'
// means, so that what is linear in the value adds no error to its mean.
func (f *Snapshot) describeByDraws(ctx context.Context, v *model.Var, probabilities []float64) (Description, error) {
	latents := sampling.Sources(v)
	blocks := f.blocksOf(latents)
	size := v.Shape().Size()
	each := countMeans(blocks) + size
	pairs := min(max(drawnNumbers/each, fewestDrawnPairs), mostDrawnPairs)
	if err := memory.Check(8 * 3 * float64(pairs) * float64(each)); err != nil {
		return Description{}, v.Errorf("drawing it %w", err)
	}
	draws, err := f.drawGaussian(ctx, pairs, rand.New(rand.NewPCG(0, 0)), latents)
	if err != nil {
		return Description{}, err
	}
	for name, mean := range f.meansOf(blocks) {
		both := slices.Grow(draws[name], len(draws[name]))
		for i, x := range draws[name] {
			both = append(both, 2*mean[i%len(mean)]-x)
		}
		draws[name] = both
	}
	f.Response.skew(draws)
	values, err := sampling.Derive(ctx, v, 2*pairs, draws, sampling.Options{})
	if err != nil {
		return Description{}, err
	}
	return describeSample(values, size, probabilities), nil
}

// describeSample describes each element of a value from one draw after another.
func describeSample(draws []float64, size int, probabilities []float64) Description {
	d := Description{draws: draws, Quantiles: make([][]float64, len(probabilities))}
	sample := make([]float64, len(draws)/size)
	for element := range size {
		for i := range sample {
			sample[i] = draws[i*size+element]
		}
		mean, sd := stat.PopMeanStdDev(sample, nil)
		d.Mean = append(d.Mean, mean)
		d.SD = append(d.SD, sd)
		sampling.Order(sample, probabilities, func(i int, x float64) { d.Quantiles[i] = append(d.Quantiles[i], x) })
	}
	return d
}
