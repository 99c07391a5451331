package nodes

import (
	"fmt"

	"example.com/ensemble/model"
)

func init() { model.Register[delay]() }

// Delay is the value that x had lag rows earlier in the same sequence; [model.Graph.Ref] lets a variable refer to
// its own past. In the first rows, where that value does not exist, a latent that depends on it has the prior
// [model.Var.First] instead, and an observation that depends on it is taken as given.
func Delay(x *model.Var, lag int) *model.Var {
	v := apply(delay{Rows: lag}, x)
	if lag < 1 { // said now, or it would be taken for a cycle without a delay
		v.Graph().Fail(v.Errorf("the lag must be at least 1, not %d", lag))
	}
	return v
}

type delay struct{ Rows int }

func (delay) Kind() string { return "delay" }

func (d delay) Lag() int { return d.Rows }

func (d delay) Shape(in []model.Shape) (model.Shape, error) {
	shape, err := commonShape(in, 1)
	switch {
	case err == nil && d.Rows < 1:
		err = fmt.Errorf("the lag must be at least 1, not %d", d.Rows)
	case err == nil && !shape.PerRow:
		err = fmt.Errorf("only a value for each row has a past, and its input has the shape (%v)", shape)
	}
	return shape, err
}

func (delay) Moments(in []model.Moments) model.Moments { return in[0] }
