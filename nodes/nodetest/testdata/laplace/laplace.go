// Package laplace adds a Laplace distribution to ensemble.
package laplace

import (
	"math"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() { model.Register[laplace]() }

// Law has the density exp(-|x - mean| / scale) / (2 scale), with scale = exp(logScale).
func Law(mean, logScale *model.Var) model.Law {
	return model.Law{Distribution: laplace{}, Inputs: []*model.Var{mean, logScale}}
}

type laplace struct{}

func (laplace) Kind() string { return "laplace" }

func (laplace) Shape(in []model.Shape) (model.Shape, error) { return model.Common(in...) }

// Cost is log 2 + E[w] + E[|d| exp(-w)], for d = x - mean. The factor exp(-w) shifts d's mean by -Cov(d, w).
func (laplace) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	d, w := x.Sub(in[0].Stretch(x.Dims)), in[1].Stretch(x.Dims)
	sd := d.Var().Plus(1e-100).Sqrt()
	z := d.Mean.Sub(d.Cov(w)).Div(sd)
	distance := sd.Mul(z.Mul(z.NormalCDF().Times(2).Plus(-1)).Add(z.NormalDensity().Times(2)))
	return distance.Mul(w.Var().Times(0.5).Sub(w.Mean).Exp()).Add(w.Mean).Plus(math.Ln2)
}

func (laplace) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	m, w := in[0].Stretch(dims), in[1].Stretch(dims)
	return m.Mean, m.Var().Add(w.Mean.Add(w.Var()).Times(2).Exp().Times(2))
}

// Draw takes the difference of two exponential numbers.
func (laplace) Draw(dims []int, in []model.Moments, noise model.Noise) *expr.Expr {
	m, w := in[0].Stretch(dims).Mean, in[1].Stretch(dims).Mean
	return m.Add(w.Exp().Mul(noise.Uniform(m.Size()).Div(noise.Uniform(m.Size())).Log()))
}
