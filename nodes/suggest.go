package nodes

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model"
)

// This file holds the built-in nodes' suggestions of starting values; see [model.Suggester].

// each is f(0), ..., f(n-1).
func each(n int, f func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// logHint is for the logarithm of the given values times a factor.
func logHint(dims []int, values []float64, factor float64) model.Hint {
	return model.Hint{Dims: dims, Centre: each(len(values), func(i int) float64 { return math.Log(factor * values[i]) }), Spread: ones(len(values))}
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// unexplained is the share of a value's spread that its noise starts with. Less than all, so that the mean has
// something to explain.
const unexplained = 0.3

func (gaussian) Suggest(h model.Hint, _ []model.Prospect, _ *rand.Rand) []model.Hint {
	h.Scatter = false
	return []model.Hint{h, logHint(h.Dims, h.Spread, unexplained)}
}

// Suggest starts with heavy tails, which are not misled by outliers.
func (student) Suggest(h model.Hint, in []model.Prospect, rng *rand.Rand) []model.Hint {
	return append(gaussian{}.Suggest(h, in, rng), logHint(nil, []float64{5}, 1))
}

func (poisson) Suggest(h model.Hint, _ []model.Prospect, _ *rand.Rand) []model.Hint {
	return []model.Hint{logHint(h.Dims, h.Centre, 1)}
}

// clusterRows is the most rows that are searched for starting centres.
const clusterRows = 2000

// startingCentres is a k x n matrix of k-means centres of the elements from, ..., from+n-1, or NaN without values.
func startingCentres(h model.Hint, from, n, k int, rng *rand.Rand) []float64 {
	if h.Rows == nil {
		return each(k*n, func(i int) float64 { return h.Centre[from+i%n] + h.Spread[from+i%n]*rng.NormFloat64() })
	}
	size := len(h.Centre)
	all := mat.NewDense(len(h.Rows)/size, size, h.Rows)
	sample := decompose.Subsample(all, clusterRows, rng)
	x, scaling := decompose.Standardise(mat.DenseCopyOf(sample.Slice(0, sample.RawMatrix().Rows, from, from+n)))
	found, _ := decompose.KMeans(x, k, rng)
	return each(k*n, func(i int) float64 { return scaling.Mean[i%n] + scaling.SD[i%n]*found.At(i/n, i%n) })
}

// Suggest puts each element's centres in rising order.
func (mixture) Suggest(h model.Hint, in []model.Prospect, rng *rand.Rand) []model.Hint {
	k := max(in[0].Shape.Last(), in[1].Shape.Last(), in[2].Shape.Last())
	centres := model.Hint{Dims: append(slices.Clip(h.Dims), k), Scatter: true}
	for i, spread := range h.Spread {
		centres.Centre = append(centres.Centre, slices.Sorted(slices.Values(startingCentres(h, i, 1, k, rng)))...)
		centres.Spread = append(centres.Spread, slices.Repeat([]float64{spread}, k)...)
	}
	return componentHints(centres, in, 1/float64(k), rng)
}

func (clusters) Suggest(h model.Hint, in []model.Prospect, rng *rand.Rand) []model.Hint {
	k, n := in[2].Shape.Size(), len(h.Centre)
	centres := model.Hint{Dims: append([]int{k}, h.Dims...), Spread: slices.Repeat(h.Spread, k), Scatter: true}
	if centres.Centre = startingCentres(h, 0, n, k, rng); n == 1 {
		slices.Sort(centres.Centre)
	}
	hints := componentHints(centres, in, math.Pow(float64(k), -1/float64(n)), rng)
	if len(in) == 4 {
		slopes := model.Hint{Dims: in[3].Shape.Dims}
		for j := range k * n {
			for i := range j % n {
				slopes.Spread = append(slopes.Spread, h.Spread[j%n]/h.Spread[i])
			}
		}
		hints = append(hints, slopes)
	}
	return hints
}

// componentHints are for a mixture's centres, log sds and logits. If the centres cannot differ, the sds do.
func componentHints(centres model.Hint, in []model.Prospect, width float64, rng *rand.Rand) []model.Hint {
	logSDs := logHint(centres.Dims, centres.Spread, width)
	if logSDs.Scatter = in[0].Exact || in[0].Shape.Size() < in[1].Shape.Size(); logSDs.Scatter {
		for i := range logSDs.Centre {
			logSDs.Centre[i] += rng.NormFloat64()
		}
	}
	return []model.Hint{centres, logSDs, {}}
}

// Suggest offers each term the whole centre, less what the known terms supply.
func (sum) Suggest(h model.Hint, in []model.Prospect, _ *rand.Rand) []model.Hint {
	h.Centre = slices.Clone(h.Centre)
	for _, term := range in {
		if term.Exact {
			for i, known := range model.Stretch(term.Mean, term.Shape.Dims, h.Dims) {
				h.Centre[i] -= known
			}
			h.Rows = nil
		}
	}
	return slices.Repeat([]model.Hint{h}, len(in))
}

func (gather) Suggest(h model.Hint, in []model.Prospect, _ *rand.Rand) []model.Hint {
	groups := in[0].Shape.Dims[0]
	return []model.Hint{{Dims: in[0].Shape.Dims, Centre: slices.Repeat(h.Centre, groups), Spread: slices.Repeat(h.Spread, groups), Scatter: h.Scatter}, {}}
}

func (s slice) Suggest(h model.Hint, in []model.Prospect, _ *rand.Rand) []model.Hint {
	shape := in[0].Shape
	place := func(values []float64) []float64 {
		whole := slices.Repeat([]float64{math.NaN()}, shape.Size())
		copy(whole[s.From*shape.Size()/shape.Dims[0]:], values)
		return whole
	}
	return []model.Hint{{Dims: shape.Dims, Centre: place(h.Centre), Spread: place(h.Spread), Scatter: h.Scatter}}
}

func (concat) Suggest(h model.Hint, in []model.Prospect, _ *rand.Rand) (hints []model.Hint) {
	for _, part := range in {
		n := part.Shape.Size()
		hints, h.Spread = append(hints, model.Hint{Dims: part.Shape.Dims, Spread: h.Spread[:n], Scatter: h.Scatter}), h.Spread[n:]
	}
	return hints
}

func (reshape) Suggest(h model.Hint, in []model.Prospect, _ *rand.Rand) []model.Hint {
	h.Dims = in[0].Shape.Dims
	return []model.Hint{h}
}

func (delay) Suggest(h model.Hint, _ []model.Prospect, _ *rand.Rand) []model.Hint {
	return []model.Hint{{Dims: h.Dims, Spread: h.Spread, Scatter: h.Scatter}}
}

// Suggest takes the spread for the size if there is no centre, as for the scale of a product.
func (exp) Suggest(h model.Hint, _ []model.Prospect, _ *rand.Rand) []model.Hint {
	sizes := each(len(h.Centre), func(i int) float64 {
		if h.Centre[i] > 0 {
			return h.Centre[i]
		}
		return h.Spread[i]
	})
	hint := logHint(h.Dims, sizes, 1)
	hint.Scatter = h.Scatter
	return []model.Hint{hint}
}

func (logarithm) Suggest(h model.Hint, _ []model.Prospect, _ *rand.Rand) []model.Hint {
	values := each(len(h.Centre), func(i int) float64 {
		if math.IsNaN(h.Centre[i]) {
			return 1
		}
		return math.Exp(h.Centre[i])
	})
	return []model.Hint{{Dims: h.Dims, Centre: values, Spread: values}}
}

// factorSpread is factor a's part of a product's spread, given both factors' sizes. A factor that is known, or that
// its prior pins, keeps its size and leaves the rest to the other. Of two vague ones, a value of the rows is near 1.
func factorSpread(spread, own, other float64, a, b model.Prospect) float64 {
	const pinned = 0.9 * model.VagueSize
	switch {
	case b.Exact || other < pinned && (other <= own || own >= pinned):
		return spread / other
	case own < pinned:
		return own
	case a.Shape.PerRow && !b.Shape.PerRow:
		return 1
	case b.Shape.PerRow && !a.Shape.PerRow:
		return spread
	default:
		return math.Sqrt(spread)
	}
}

func (product) Suggest(h model.Hint, in []model.Prospect, _ *rand.Rand) []model.Hint {
	hints := make([]model.Hint, 2)
	for side := range hints {
		a, b := in[side], in[1-side]
		own, other := model.Stretch(a.Size, a.Shape.Dims, h.Dims), model.Stretch(b.Size, b.Shape.Dims, h.Dims)
		spread := each(len(own), func(i int) float64 { return factorSpread(h.Spread[i], own[i], other[i], a, b) })
		hints[side] = model.Hint{Dims: h.Dims, Spread: spread, Scatter: h.Scatter || !b.Exact}
	}
	return hints
}

func (total) Suggest(h model.Hint, in []model.Prospect, _ *rand.Rand) []model.Hint {
	shape := in[0].Shape
	n := shape.Last()
	spread := each(shape.Size(), func(i int) float64 { return h.Spread[i/n] / math.Sqrt(float64(n)) })
	return []model.Hint{{Dims: shape.Dims, Spread: spread, Scatter: h.Scatter}}
}

func (dot) Suggest(h model.Hint, in []model.Prospect, rng *rand.Rand) []model.Hint {
	common, _ := model.Common(in[0].Shape, in[1].Shape)
	return product{}.Suggest(total{}.Suggest(h, []model.Prospect{{Shape: common}}, rng)[0], in, rng)
}

// Suggest sees a product over (inputs x outputs), with the outer dimensions averaged.
func (linear) Suggest(h model.Hint, in []model.Prospect, rng *rand.Rand) []model.Hint {
	x, dims := in[0], in[1].Shape.Dims
	k, outputs := dims[0], h.Shrink(dims[1:])
	x.Shape.Dims, x.Size = []int{k, 1}, model.Hint{Dims: x.Shape.Dims, Spread: x.Size}.Shrink(dims[:1]).Spread
	spread := each(k*dims[1], func(i int) float64 { return outputs.Spread[i%dims[1]] / math.Sqrt(float64(k)) })
	hints := product{}.Suggest(model.Hint{Dims: dims, Spread: spread, Scatter: h.Scatter}, []model.Prospect{x, in[1]}, rng)
	perInput := each(k, func(i int) float64 { return stat.Mean(hints[0].Spread[i*dims[1]:][:dims[1]], nil) })
	hints[0].Dims, hints[0].Spread = in[0].Shape.Dims, slices.Repeat(perInput, in[0].Shape.Size()/k)
	return hints
}
