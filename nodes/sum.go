package nodes

import (
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() {
	model.Register[sum]()
	model.Register[total]()
}

// Sum adds values element by element.
func Sum(first *model.Var, rest ...*model.Var) *model.Var {
	return apply(sum{}, append([]*model.Var{first}, rest...)...)
}

type sum struct{}

func (sum) Kind() string { return "sum" }

func (sum) Shape(in []model.Shape) (model.Shape, error) { return commonShape(in, max(len(in), 1)) }

func (sum) Moments(in []model.Moments) model.Moments {
	in = model.Align(in...)
	for _, next := range in[1:] {
		in[0] = in[0].Add(next)
	}
	return in[0]
}

// Total adds the elements along the last dimension.
func Total(x *model.Var) *model.Var { return apply(total{}, x) }

type total struct{}

func (total) Kind() string { return "total" }

func (total) Shape(in []model.Shape) (model.Shape, error) {
	shape, err := commonShape(in, 1)
	return shape.Outer(), err
}

func (total) Moments(in []model.Moments) model.Moments {
	x, n := in[0], in[0].Shape().Last()
	return x.Scatter(expr.Table(x.Size(), func(i int) int { return i / n }), x.Size()/n)
}
