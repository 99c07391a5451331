package nodes

import (
	"fmt"

	"example.com/ensemble/model"
)

func init() { model.Register[linear]() }

// Linear is the vector x times the matrix of weights, which has one row for each element of x.
func Linear(x, weights *model.Var) *model.Var { return apply(linear{}, x, weights) }

type linear struct{}

func (linear) Kind() string { return "linear" }

func (linear) Shape(in []model.Shape) (model.Shape, error) {
	if err := wantInputs(in, 2); err != nil {
		return model.Shape{}, err
	}
	x, weights := in[0], in[1]
	if len(weights.Dims) != 2 || weights.Dims[0] != x.Last() {
		return model.Shape{}, fmt.Errorf("an input of shape (%v) needs weights of shape (%d x outputs), not (%v)", x, x.Last(), weights)
	}
	return model.Shape{PerRow: x.PerRow || weights.PerRow, Dims: append(x.Outer().Dims, weights.Dims[1])}, nil
}

func (linear) Moments(in []model.Moments) model.Moments { return in[0].MatMul(in[1], in[1].Dims[0]) }
