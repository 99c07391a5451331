package nodes

import (
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() {
	model.Register[squareRoot]()
	model.Register[reciprocal]()
}

// Sqrt is the square root of each element of a value that is known, or is positive whatever the latents are.
func Sqrt(x *model.Var) *model.Var { return apply(squareRoot{}, x) }

type squareRoot struct{ unary }

func (squareRoot) Kind() string { return "sqrt" }

func (squareRoot) Moments(in []model.Moments) model.Moments {
	return power(in, 0.5, (*expr.Expr).Sqrt)
}

// Reciprocal is 1 over each element of a value that is known, or is positive whatever the latents are.
func Reciprocal(x *model.Var) *model.Var { return apply(reciprocal{}, x) }

type reciprocal struct{ unary }

func (reciprocal) Kind() string { return "reciprocal" }

func (reciprocal) Moments(in []model.Moments) model.Moments {
	return power(in, -1, (*expr.Expr).Reciprocal)
}

// power is exp(p log(x)), or the given function of a known x.
func power(in []model.Moments, p float64, known func(*expr.Expr) *expr.Expr) model.Moments {
	if in[0].Exact() {
		return model.Known(known(in[0].Mean))
	}
	return exp{}.Moments([]model.Moments{logarithm{}.Moments(in).Scale(in[0].Mean.Builder().Const(p))})
}
