package nodes

import "example.com/ensemble/model"

func init() { model.Register[exp]() }

// Exp is the exponential of each element.
func Exp(x *model.Var) *model.Var { return apply(exp{}, x) }

type exp struct{ unary }

func (exp) Kind() string { return "exp" }

// Moments are the lognormal's: the mean and the slope are exp(m + v/2), and the variance is mean^2 (exp(v) - 1).
func (exp) Moments(in []model.Moments) model.Moments {
	x, v := in[0], in[0].Var()
	mean := x.Mean.Add(v.Times(0.5)).Exp()
	return x.Linearised(mean, mean, mean.Square().Mul(v.Exp().Plus(-1).Sub(v).AtLeast(0)))
}
