package nodes

import (
	"fmt"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() {
	model.Register[slice]()
	model.Register[reshape]()
	model.Register[concat]()
}

// Slice is the entries from up to, but without, to along the first dimension, the rows of data apart.
func Slice(x *model.Var, from, to int) *model.Var { return apply(slice{From: from, To: to}, x) }

// At is entry i along the first dimension, which it drops.
func At(x *model.Var, i int) *model.Var { return apply(slice{From: i, To: i + 1, Drop: true}, x) }

type slice struct {
	From, To int
	Drop     bool
}

func (slice) Kind() string { return "slice" }

func (s slice) Shape(in []model.Shape) (model.Shape, error) {
	shape, err := commonShape(in, 1)
	switch {
	case err != nil:
		return shape, err
	case len(shape.Dims) == 0 || s.From < 0 || s.To <= s.From || s.To > shape.Dims[0]:
		return shape, fmt.Errorf("the entries %d:%d are not within the shape (%v)", s.From, s.To, shape)
	case s.Drop && s.To == s.From+1:
		shape.Dims = shape.Dims[1:]
	default:
		shape.Dims[0] = s.To - s.From
	}
	return shape, nil
}

func (s slice) Moments(in []model.Moments) model.Moments {
	each := in[0].Size() / in[0].Dims[0]
	return in[0].Slice(s.From*each, s.To*each)
}

// Reshape gives the same elements other dimensions.
func Reshape(x *model.Var, dims ...int) *model.Var { return apply(reshape{slices.Clone(dims)}, x) }

type reshape struct{ Dims []int }

func (reshape) Kind() string { return "reshape" }

func (r reshape) Shape(in []model.Shape) (model.Shape, error) {
	from, err := commonShape(in, 1)
	to := model.Shape{PerRow: from.PerRow, Dims: r.Dims}
	if err == nil && from.Size() != to.Size() {
		err = fmt.Errorf("the shape (%v) cannot become (%v)", from, to)
	}
	return to, err
}

func (reshape) Moments(in []model.Moments) model.Moments { return in[0] }

// Concat joins scalars and vectors into one vector.
func Concat(first *model.Var, rest ...*model.Var) *model.Var {
	return apply(concat{}, append([]*model.Var{first}, rest...)...)
}

type concat struct{}

func (concat) Kind() string { return "concat" }

func (concat) Shape(in []model.Shape) (model.Shape, error) {
	joined := model.Global(0)
	for _, part := range in {
		if len(part.Dims) > 1 {
			return joined, fmt.Errorf("it joins scalars and vectors, not the shape (%v)", part)
		}
		joined.PerRow, joined.Dims[0] = joined.PerRow || part.PerRow, joined.Dims[0]+part.Size()
	}
	return joined, nil
}

func (concat) Moments(in []model.Moments) model.Moments {
	size, start := 0, 0
	means := make([]*expr.Expr, len(in))
	for i, part := range in {
		size, means[i] = size+part.Size(), part.Mean
	}
	joined := model.Known(in[0].Mean.Builder().Fill(0, size))
	for _, part := range in {
		joined = joined.Add(part.Scatter(expr.Table(part.Size(), func(i int) int { return start + i }), size))
		start += part.Size()
	}
	joined.Mean = expr.Concat(means...)
	return joined
}
