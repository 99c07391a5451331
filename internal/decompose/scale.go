package decompose

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Moments returns each column's mean and standard deviation (divisor n), ignoring holes.
// A constant column has a standard deviation of exactly 0, and an empty one a mean of 0 too.
func Moments(x *mat.Dense) (means, sds []float64) {
	rows, cols := x.Dims()
	means, sds = make([]float64, cols), make([]float64, cols)
	// Sums are taken from each column's first value, so that a constant column cancels exactly.
	origins, counts := make([]float64, cols), make([]float64, cols)
	for i := range rows {
		for j, v := range x.RawRowView(i) {
			if math.IsNaN(v) {
				continue
			}
			if counts[j] == 0 {
				origins[j] = v
			}
			counts[j]++
			means[j] += v - origins[j]
		}
	}
	for j := range means {
		means[j] = origins[j] + means[j]/max(counts[j], 1)
	}
	for i := range rows {
		for j, v := range x.RawRowView(i) {
			if d := v - means[j]; !math.IsNaN(v) {
				sds[j] += d * d
			}
		}
	}
	for j := range sds {
		sds[j] = math.Sqrt(sds[j] / max(counts[j], 1))
	}
	return means, sds
}

// Scaling maps each column to (x - Mean) / SD.
type Scaling struct {
	Mean []float64 `json:"mean"`
	SD   []float64 `json:"sd"`
}

// Standardise returns x with zero-mean, unit-variance columns, and the scaling that did it.
// Holes stay holes. A constant column becomes zeros, with an SD of 1.
func Standardise(x *mat.Dense) (*mat.Dense, Scaling) {
	means, sds := Moments(x)
	for j, sd := range sds {
		if sd == 0 {
			sds[j] = 1
		}
	}
	scaling := Scaling{Mean: means, SD: sds}
	return scaling.Apply(x), scaling
}

// Apply returns a scaled copy of x.
func (s Scaling) Apply(x *mat.Dense) *mat.Dense {
	out := mat.DenseCopyOf(x)
	for i := range out.RawMatrix().Rows {
		row := out.RawRowView(i)
		for j, v := range row {
			row[j] = (v - s.Mean[j]) / s.SD[j]
		}
	}
	return out
}

// Gaussianise replaces each value by the standard normal quantile of its rank in its column, (rank - 1/2) / n, which
// undoes any increasing distortion of a Gaussian channel. Ties share their mean rank, and holes stay holes.
func Gaussianise(x *mat.Dense) *mat.Dense {
	type cell struct {
		value float64
		row   int
	}
	rows, cols := x.Dims()
	out := mat.DenseCopyOf(x)
	cells := make([]cell, 0, rows)
	for j := range cols {
		cells = cells[:0]
		for i := range rows {
			if v := x.At(i, j); !math.IsNaN(v) {
				cells = append(cells, cell{v, i})
			}
		}
		slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
		for start, end := 0, 0; start < len(cells); start = end {
			for end < len(cells) && cells[end].value == cells[start].value {
				end++
			}
			quantile := distuv.UnitNormal.Quantile(float64(start+end) / float64(2*len(cells)))
			for _, c := range cells[start:end] {
				out.Set(c.row, j, quantile)
			}
		}
	}
	return out
}
