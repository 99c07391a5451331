package nodes

import (
	"fmt"

	"example.com/ensemble/model"
)

func init() { model.Register[gather]() }

// Gather is, in each row, the entry of a global array for that row's group; see [model.Graph.Index].
func Gather(byGroup, index *model.Var) *model.Var { return apply(gather{}, byGroup, index) }

type gather struct{}

func (gather) Kind() string { return "gather" }

func (gather) Grouped() {}

func (gather) Shape(in []model.Shape) (model.Shape, error) {
	if err := wantInputs(in, 2); err != nil {
		return model.Shape{}, err
	}
	if in[0].PerRow || len(in[0].Dims) == 0 {
		return model.Shape{}, fmt.Errorf("it needs an array with one entry a group, not the shape (%v)", in[0])
	}
	return model.Rows(in[0].Dims[1:]...), nil
}

func (gather) Moments(in []model.Moments) model.Moments {
	return in[0].Gather(in[1].Mean, in[0].Size()/in[0].Dims[0])
}
