package nodes

import (
	"fmt"

	"example.com/ensemble/model"
)

func wantInputs(in []model.Shape, n int) error {
	if len(in) != n {
		return fmt.Errorf("it takes %d inputs, not %d", n, len(in))
	}
	return nil
}

// commonShape is the shape of an elementwise node of n inputs.
func commonShape(in []model.Shape, n int) (model.Shape, error) {
	if err := wantInputs(in, n); err != nil {
		return model.Shape{}, err
	}
	return model.Common(in...)
}

// unary gives a node of one input that input's shape.
type unary struct{}

func (unary) Shape(in []model.Shape) (model.Shape, error) { return commonShape(in, 1) }

func apply(f model.Function, inputs ...*model.Var) *model.Var {
	return inputs[0].Graph().Apply(f, inputs...)
}

func law(d model.Distribution, inputs ...*model.Var) model.Law {
	return model.Law{Distribution: d, Inputs: inputs}
}
