package nodetest_test

import (
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/nodes/nodetest"
)

func init() { model.Register[sigmoid]() }

// Sigmoid is the logistic function of each element.
func Sigmoid(x *model.Var) *model.Var { return x.Graph().Apply(sigmoid{}, x) }

type sigmoid struct{}

func (sigmoid) Kind() string                                { return "sigmoid" }
func (sigmoid) Shape(in []model.Shape) (model.Shape, error) { return model.Common(in...) }

func (sigmoid) Moments(in []model.Moments) model.Moments {
	return in[0].Map(func(x *expr.Expr) *expr.Expr { return x.Times(0.5).Tanh().Plus(1).Times(0.5) })
}

func TestSigmoid(t *testing.T) {
	nodetest.Check{Inputs: []model.Shape{model.Rows(3)}}.
		Function(t, func(in ...*model.Var) *model.Var { return Sigmoid(in[0]) })
}
