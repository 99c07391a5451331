package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Hint is what the data suggest about a value before any learning. Hints travel from the observations up the graph,
// and give the latents their starting values. A nil slice or a NaN suggests nothing.
type Hint struct {
	// Dims are the dimensions of Centre and Spread. They may be larger than those of the input that gets the hint,
	// if that input stretches to them.
	Dims []int
	// Centre is each element's typical value, and Spread its typical distance from that.
	Centre, Spread []float64
	// Rows holds the values themselves, one row after another, if they are known.
	Rows []float64
	// Scatter asks for a random start wherever there is no centre, because equal values would stay equal.
	Scatter bool
}

// Prospect is what is known of an input before any learning.
type Prospect struct {
	Shape Shape
	// Exact says that the input has no uncertainty.
	Exact bool
	// Mean and Size are each element's mean and root mean square, over the rows and under the priors. Vague priors
	// are narrowed to [VagueSize] for this.
	Mean, Size []float64
}

// VagueSize is the sd from which a prior is taken to say nothing about a latent's size.
const VagueSize = 4

// Suggester is a node that can turn a hint about its value into one for each input. It is optional: the inputs of
// any other function start scattered at a size near 1, and those of any other distribution at their priors' means.
// Of a function's inputs only one, the freest, takes the centre that it is offered.
type Suggester interface {
	Node
	Suggest(value Hint, in []Prospect, rng *rand.Rand) []Hint
}

// Stretch repeats values of the dimensions from to fill the dimensions to.
func Stretch(values []float64, from, to []int) []float64 {
	stretched := make([]float64, count(to))
	for i, at := range stretchIndex(from, to) {
		stretched[i] = values[at]
	}
	return stretched
}

// Shrink is the hint for an input of the given dimensions: the mean over the elements that it stretches to. Its
// Centre and Spread are never nil.
func (h Hint) Shrink(dims []int) Hint {
	size := count(dims)
	mean := func(values []float64) []float64 {
		sums, counts := make([]float64, size), make([]float64, size)
		if values != nil {
			for i, at := range stretchIndex(dims, h.Dims) {
				if x := values[i]; !math.IsNaN(x) && !math.IsInf(x, 0) {
					sums[at], counts[at] = sums[at]+x, counts[at]+1
				}
			}
		}
		for i := range sums {
			sums[i] /= counts[i]
		}
		return sums
	}
	shrunk := Hint{Dims: dims, Centre: mean(h.Centre), Spread: mean(h.Spread), Scatter: h.Scatter}
	if size == count(h.Dims) {
		shrunk.Rows = h.Rows
	}
	return shrunk
}

// HintOf describes rows of values of the given dimensions, among which NaN marks a hole. A constant element has the
// spread of its own size, or 1.
func HintOf(dims []int, rows []float64) Hint {
	size := count(dims)
	h := Hint{Dims: dims, Centre: make([]float64, size), Spread: make([]float64, size), Rows: rows}
	seen := make([]float64, 0, len(rows)/size)
	for j := range size {
		seen = seen[:0]
		for i := j; i < len(rows); i += size {
			if !math.IsNaN(rows[i]) {
				seen = append(seen, rows[i])
			}
		}
		if h.Centre[j], h.Spread[j] = stat.PopMeanStdDev(seen, nil); len(seen) == 0 || slices.Min(seen) == slices.Max(seen) {
			if h.Spread[j] = math.Abs(h.Centre[j]); !(h.Spread[j] > 0) {
				h.Spread[j] = 1
			}
		}
	}
	return h
}

// Suggest is the inner law's suggestion for the transformed values.
func (t transformed) Suggest(h Hint, in []Prospect, rng *rand.Rand) []Hint {
	inner, ok := t.inner.(Suggester)
	if !ok {
		return nil
	}
	if h.Rows == nil {
		return inner.Suggest(Hint{}.Shrink(h.Dims), in, rng)
	}
	rows := slices.Clone(h.Rows)
	for _, s := range t.steps {
		for i, x := range rows {
			rows[i] = s.Apply(x)
		}
	}
	return inner.Suggest(HintOf(h.Dims, rows), in, rng)
}
