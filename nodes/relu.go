package nodes

import "example.com/ensemble/model"

func init() { model.Register[relu]() }

// ReLU is max(x, 0) of each element.
func ReLU(x *model.Var) *model.Var { return apply(relu{}, x) }

type relu struct{ unary }

func (relu) Kind() string { return "relu" }

// Moments are the rectified Gaussian's. With z = m/sd, the slope is P = Phi(z), the mean is sd (z P + phi(z)), and
// the variance beyond the slope's is v ((z^2 + 1) P (1 - P) + z phi (1 - 2P) - phi^2).
func (relu) Moments(in []model.Moments) model.Moments {
	x := in[0]
	if x.Exact() {
		return model.Known(x.Mean.AtLeast(0))
	}
	v := x.Var().Plus(1e-30)
	z := x.Mean.Div(v.Sqrt())
	above, density := z.NormalCDF(), z.NormalDensity()
	below := above.Neg().Plus(1)
	remainder := z.Square().Plus(1).Mul(above.Mul(below)).Add(density.Mul(z.Mul(below.Sub(above)).Sub(density)))
	return x.Linearised(x.Mean.Mul(above).Add(v.Sqrt().Mul(density)), above, v.Mul(remainder.AtLeast(0)))
}
