package nodes

import (
	"math"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() { model.Register[gaussian]() }

// Gaussian is the normal distribution N(mean, exp(2 logSD)).
func Gaussian(mean, logSD *model.Var) model.Law { return law(gaussian{}, mean, logSD) }

type gaussian struct{}

func (gaussian) Kind() string { return "gaussian" }

func (gaussian) Shape(in []model.Shape) (model.Shape, error) { return commonShape(in, 2) }

// Cost is log(2 pi)/2 + E[w] + E[(x - mean)^2 exp(-2w)]/2, with w the log sd.
func (gaussian) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	logSD := in[1].Stretch(x.Dims)
	spread, precision := scaledSquare(x, in[0], logSD)
	return spread.Mul(precision.Times(0.5)).Add(logSD.Mean.Plus(math.Log(2*math.Pi) / 2))
}

// scaledSquare returns two factors of E[d^2 exp(-2w)], for d = x - mean and w = logSD:
// (E[d] - 2 Cov(d, w))^2 + V[d], and exp(2 V[w] - 2 E[w]).
func scaledSquare(x, mean, logSD model.Moments) (spread, precision *expr.Expr) {
	d := x.Sub(mean.Stretch(x.Dims))
	return d.Mean.Sub(d.Cov(logSD).Times(2)).Square().Add(d.Var()), logSD.Var().Sub(logSD.Mean).Times(2).Exp()
}

// noiseVariance is E[exp(2 logSD)].
func noiseVariance(logSD model.Moments) *expr.Expr { return logSD.Mean.Add(logSD.Var()).Times(2).Exp() }

func (gaussian) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	location := in[0].Stretch(dims)
	return location.Mean, location.Var().Add(noiseVariance(in[1].Stretch(dims)))
}

func (gaussian) Draw(dims []int, in []model.Moments, noise model.Noise) *expr.Expr {
	mean := in[0].Stretch(dims).Mean
	return mean.Add(in[1].Stretch(dims).Mean.Exp().Mul(noise.Normal(mean.Size())))
}
