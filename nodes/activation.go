package nodes

import (
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() {
	model.Register[tanh]()
	model.Register[asinh]()
	model.Register[softplus]()
}

// Activation is an elementwise nonlinearity, such as [Tanh].
type Activation func(*model.Var) *model.Var

// Activations returns the built-in activations by name.
func Activations() map[string]Activation {
	return map[string]Activation{"tanh": Tanh, "asinh": Asinh, "softplus": Softplus, "relu": ReLU}
}

// Tanh is the hyperbolic tangent of each element.
func Tanh(x *model.Var) *model.Var { return apply(tanh{}, x) }

type tanh struct{ unary }

func (tanh) Kind() string { return "tanh" }

func (tanh) Moments(in []model.Moments) model.Moments { return in[0].Map((*expr.Expr).Tanh) }

// Asinh is the inverse hyperbolic sine of each element.
func Asinh(x *model.Var) *model.Var { return apply(asinh{}, x) }

type asinh struct{ unary }

func (asinh) Kind() string { return "asinh" }

func (asinh) Moments(in []model.Moments) model.Moments { return in[0].Map((*expr.Expr).Asinh) }

// Softplus is log(1 + exp(x)) of each element.
func Softplus(x *model.Var) *model.Var { return apply(softplus{}, x) }

type softplus struct{ unary }

func (softplus) Kind() string { return "softplus" }

func (softplus) Moments(in []model.Moments) model.Moments { return in[0].Map((*expr.Expr).Softplus) }
