package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Shape is the layout of a variable: an array of the given dimensions, once or for each row of data.
type Shape struct {
	PerRow bool  `json:"perRow,omitempty"`
	Dims   []int `json:"dims,omitempty"`
}

// Global is the shape of one array for the whole data set; with no dimensions it is a scalar.
func Global(dims ...int) Shape { return Shape{Dims: dims} }

// Rows is the shape of one array for each row of data.
func Rows(dims ...int) Shape { return Shape{PerRow: true, Dims: dims} }

// Size is the number of elements, in each row if the shape is per-row.
func (s Shape) Size() int { return count(s.Dims) }

// Last is the last dimension; a scalar counts as a vector of one.
func (s Shape) Last() int {
	if len(s.Dims) == 0 {
		return 1
	}
	return s.Dims[len(s.Dims)-1]
}

// Outer is the shape without its last dimension.
func (s Shape) Outer() Shape {
	return Shape{PerRow: s.PerRow, Dims: slices.Clip(s.Dims[:max(len(s.Dims)-1, 0)])}
}

func (s Shape) String() string {
	var parts []string
	if s.PerRow {
		parts = append(parts, "rows")
	}
	for _, d := range s.Dims {
		parts = append(parts, strconv.Itoa(d))
	}
	if parts == nil {
		return "scalar"
	}
	return strings.Join(parts, " x ")
}

func count(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

// Common is the shape to which all the given ones stretch. Dimensions are matched from the last, and one that is
// absent or 1 is repeated.
func Common(shapes ...Shape) (Shape, error) {
	var common Shape
	for _, s := range shapes {
		long, short := common.Dims, s.Dims
		if len(short) > len(long) {
			long, short = short, long
		}
		dims := slices.Clone(long)
		for i, d := range short {
			at := len(dims) - len(short) + i
			if d != 1 && dims[at] != 1 && d != dims[at] {
				return Shape{}, fmt.Errorf("the shapes (%v) and (%v) do not match", common, s)
			}
			dims[at] = max(dims[at], d)
		}
		common = Shape{PerRow: common.PerRow || s.PerRow, Dims: dims}
	}
	return common, nil
}

// stretchIndex gives, for each element of an array of dimensions to, its place in the smaller array from.
func stretchIndex(from, to []int) []int {
	index := make([]int, count(to))
	inner, stride := 1, 1
	for back := 1; back <= min(len(from), len(to)); back++ {
		have, want := from[len(from)-back], to[len(to)-back]
		for i := range index {
			index[i] += i / inner % want % have * stride
		}
		inner, stride = inner*want, stride*have
	}
	return index
}
