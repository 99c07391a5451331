package nodes

import (
	"fmt"
	"math"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() { model.Register[poisson]() }

// Poisson is a count whose mean is exp(logRate).
func Poisson(logRate *model.Var) model.Law { return law(poisson{}, logRate) }

type poisson struct{ unary }

func (poisson) Kind() string { return "poisson" }

func (poisson) Check(value float64, _ []model.Shape) error {
	if value < 0 || value != math.Floor(value) {
		return fmt.Errorf("a count is a whole number from 0, not %v", value)
	}
	return nil
}

// Cost is E[exp(logRate)] - x E[logRate] + log(x!).
func (poisson) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	logRate := in[0].Stretch(x.Dims)
	rate := exp{}.Moments([]model.Moments{logRate})
	return rate.Mean.Sub(x.Mean.Mul(logRate.Mean)).Add(x.Mean.Plus(1).LogGamma())
}

func (poisson) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	rate := exp{}.Moments([]model.Moments{in[0].Stretch(dims)})
	return rate.Mean, rate.Mean.Add(rate.Var())
}

const (
	// Below tabulatedRate a draw counts through the probabilities of the first tabulatedCounts values.
	tabulatedRate, tabulatedCounts = 20, 64
	// wholeNumbers is where neighbouring floats lie 1 apart, so adding and removing it rounds.
	wholeNumbers = 3 << 51
)

// Draw inverts the distribution function at Phi(z). For a large rate r the quantile is the whole part of
// r + z sqrt(r) + (2 + z^2)/6 - (2z + z^3) / (72 sqrt(r)), up to a term in 1/r.
func (poisson) Draw(dims []int, in []model.Moments, noise model.Noise) *expr.Expr {
	logRate := in[0].Stretch(dims).Mean
	rate, z := logRate.Exp(), noise.Normal(logRate.Size())
	small, below := rate.Zero(), rate.Zero()
	probability := rate.Neg().Exp()
	for k := range tabulatedCounts {
		below = below.Add(probability)
		small = small.Add(below.Less(z.NormalCDF()))
		probability = probability.Mul(rate).Times(1 / float64(k+1))
	}
	root, bend := rate.Sqrt(), z.Square().Plus(2)
	large := rate.Add(z.Mul(root)).Add(bend.Times(1.0 / 6)).Sub(z.Mul(bend).Div(root.Times(72)))
	large = large.Plus(-0.5).AtLeast(0).Plus(wholeNumbers).AtLeast(0).Plus(-wholeNumbers)
	return rate.Less(rate.Builder().Const(tabulatedRate)).Select(small, large)
}
