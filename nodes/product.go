package nodes

import (
	"fmt"

	"example.com/ensemble/model"
)

func init() {
	model.Register[product]()
	model.Register[dot]()
}

// Product multiplies two values element by element.
func Product(x, y *model.Var) *model.Var { return apply(product{}, x, y) }

type product struct{}

func (product) Kind() string { return "product" }

func (product) Shape(in []model.Shape) (model.Shape, error) { return commonShape(in, 2) }

func (product) Moments(in []model.Moments) model.Moments {
	in = model.Align(in...)
	return in[0].Mul(in[1])
}

// Dot is the inner product of two values along their last dimension.
func Dot(x, y *model.Var) *model.Var { return apply(dot{}, x, y) }

type dot struct{}

func (dot) Kind() string { return "dot" }

func (dot) Shape(in []model.Shape) (model.Shape, error) {
	shape, err := commonShape(in, 2)
	if err == nil && in[0].Last() != in[1].Last() {
		err = fmt.Errorf("the shapes (%v) and (%v) differ in length", in[0], in[1])
	}
	return shape.Outer(), err
}

func (dot) Moments(in []model.Moments) model.Moments {
	return total{}.Moments([]model.Moments{product{}.Moments(in)})
}
