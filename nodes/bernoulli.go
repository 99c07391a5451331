package nodes

import (
	"fmt"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() { model.Register[bernoulli]() }

// Bernoulli is 1 with the probability 1 / (1 + exp(-logit)), and otherwise 0.
func Bernoulli(logit *model.Var) model.Law { return law(bernoulli{}, logit) }

type bernoulli struct{ unary }

func (bernoulli) Kind() string { return "bernoulli" }

func (bernoulli) Check(value float64, _ []model.Shape) error {
	if value != 0 && value != 1 {
		return fmt.Errorf("a Bernoulli value is 0 or 1, or one of two labels, not %v", value)
	}
	return nil
}

// The logistic function is the sum of share Phi(slope x), to within 3e-9 (Monahan and Stefanski's normal scale
// mixture). Expectations under a Gaussian then have closed forms, which hold at any variance.
var (
	probitShares = []float64{
		0.003246343272134, 0.051517477033972, 0.195077912673858, 0.315569823632818,
		0.274149576158423, 0.131076880695470, 0.027912418727972, 0.001449567805354,
	}
	probitSlopes = []float64{
		1.365340806296348, 1.059523971016916, 0.830791313765644, 0.650732166639391,
		0.508135425366489, 0.396313345166341, 0.308904252267995, 0.238212616409306,
	}
)

// logistic returns E[1 / (1 + exp(-x))] and E[log(1 + exp(x))].
func logistic(x model.Moments) (probability, softplus *expr.Expr) {
	if x.Exact() {
		return x.Mean.Sub(x.Mean.Softplus()).Exp(), x.Mean.Softplus()
	}
	probability, softplus = x.Mean.Zero(), x.Mean.Zero()
	for i, slope := range probitSlopes {
		sd := x.Var().Plus(1 / (slope * slope)).Sqrt()
		z := x.Mean.Div(sd)
		probability = probability.Add(z.NormalCDF().Times(probitShares[i]))
		softplus = softplus.Add(sd.Mul(z.NormalDensity()).Times(probitShares[i]))
	}
	return probability, softplus.Add(x.Mean.Mul(probability))
}

// Cost is E[log(1 + exp(logit))] - x E[logit].
func (bernoulli) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	logit := in[0].Stretch(x.Dims)
	_, softplus := logistic(logit)
	return softplus.Sub(x.Mean.Mul(logit.Mean))
}

func (bernoulli) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	p, _ := logistic(in[0].Stretch(dims))
	return p, p.Sub(p.Square()).AtLeast(0)
}

func (b bernoulli) Draw(dims []int, in []model.Moments, noise model.Noise) *expr.Expr {
	p, _ := b.Predict(dims, in)
	return noise.Uniform(p.Size()).Less(p)
}
