package nodes

import "example.com/ensemble/model"

func init() { model.Register[logarithm]() }

// Log is the natural logarithm of each element, which must be positive. It is exact for known values; an uncertain
// one is taken as lognormal.
func Log(x *model.Var) *model.Var { return apply(logarithm{}, x) }

type logarithm struct{ unary }

func (logarithm) Kind() string { return "log" }

// Moments invert the lognormal's. With r = 1 + v/m^2 the mean is log(m) - log(r)/2, and the slope 1 / (m r^(1/4))
// gives the variance log(r) to second order.
func (logarithm) Moments(in []model.Moments) model.Moments {
	x := in[0]
	if x.Exact() {
		return model.Known(x.Mean.Log())
	}
	root := x.Var().Div(x.Mean.Square()).Plus(1).Sqrt()
	return x.Linearised(x.Mean.Div(root).Log(), x.Mean.Mul(root.Sqrt()).Reciprocal(), x.Mean.Zero())
}
