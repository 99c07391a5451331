package decompose

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// TakeRows returns a copy of the given rows of x, of which there must be at least one.
func TakeRows(x *mat.Dense, rows []int) *mat.Dense {
	out := mat.NewDense(len(rows), x.RawMatrix().Cols, nil)
	for i, r := range rows {
		out.SetRow(i, x.RawRowView(r))
	}
	return out
}

// completeRows lists the rows of x that have no hole.
func completeRows(x *mat.Dense) []int {
	rows := make([]int, 0, x.RawMatrix().Rows)
	for i := range cap(rows) {
		if !floats.HasNaN(x.RawRowView(i)) {
			rows = append(rows, i)
		}
	}
	return rows
}

// Subsample returns x itself if it has at most limit rows, and otherwise that many drawn at random, in their order.
func Subsample(x *mat.Dense, limit int, rng *rand.Rand) *mat.Dense {
	rows, _ := x.Dims()
	if rows <= limit {
		return x
	}
	chosen := rng.Perm(rows)[:limit]
	slices.Sort(chosen)
	return TakeRows(x, chosen)
}

// NearestRows returns, for each row of query, the index of the closest row of reference, by the mean squared
// difference over the columns that both have. A row that shares no column with any gets index 0.
// Time grows as the product of the two row counts, so pass a subsample of a long reference.
func NearestRows(reference, query *mat.Dense) []int {
	candidates, cols := reference.Dims()
	complete := make([]bool, candidates)
	for _, r := range completeRows(reference) {
		complete[r] = true
	}
	nearest := make([]int, query.RawMatrix().Rows)
	for i := range nearest {
		row := query.RawRowView(i)
		whole, best := !floats.HasNaN(row), math.Inf(1)
		for r := range candidates {
			var d float64
			if whole && complete[r] {
				d = squaredDistance(row, reference.RawRowView(r))
			} else {
				d = float64(cols) * meanSharedSquare(row, reference.RawRowView(r))
			}
			if d < best {
				best, nearest[i] = d, r
			}
		}
	}
	return nearest
}

func squaredDistance(a, b []float64) float64 {
	b = b[:len(a)]
	var sum float64
	for j, v := range a {
		sum += (v - b[j]) * (v - b[j])
	}
	return sum
}

// meanSharedSquare is NaN when a and b share no column.
func meanSharedSquare(a, b []float64) float64 {
	var sum, shared float64
	for j, v := range a {
		if d := v - b[j]; !math.IsNaN(d) {
			sum += d * d
			shared++
		}
	}
	return sum / shared
}

// centred returns x less its column means, with holes kept, and the means.
func centred(x *mat.Dense) (*mat.Dense, []float64) {
	means, _ := Moments(x)
	out := mat.DenseCopyOf(x)
	for i := range out.RawMatrix().Rows {
		floats.Sub(out.RawRowView(i), means)
	}
	return out, means
}

// fillHoles copies into the holes of row the matching values of from.
func fillHoles(row, from []float64) {
	for j, v := range row {
		if math.IsNaN(v) {
			row[j] = from[j]
		}
	}
}
