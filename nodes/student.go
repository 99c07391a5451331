package nodes

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() { model.Register[student]() }

// StudentT is Student's t distribution with the scale exp(logScale) and exp(logDegrees) degrees of freedom.
func StudentT(mean, logScale, logDegrees *model.Var) model.Law {
	return law(student{}, mean, logScale, logDegrees)
}

type student struct{}

func (student) Kind() string { return "student_t" }

func (student) Shape(in []model.Shape) (model.Shape, error) { return commonShape(in, 3) }

const (
	// mostDegrees is as good as a Gaussian, and keeps the difference of log gamma functions above rounding.
	mostDegrees = 1e6
	// residualPoints is the order of the Gauss-Hermite rule over x - mean.
	residualPoints = 8
)

func degrees(logDegrees *expr.Expr) *expr.Expr {
	return logDegrees.Exp().Min(logDegrees.Builder().Const(mostDegrees))
}

// Cost is the expectation of w + log(nu pi)/2 + lgamma(nu/2) - lgamma((nu+1)/2) + (nu+1)/2 log(1 + d^2 exp(-2w)/nu),
// for d = x - mean. Log nu and w each take three points, one at a time, and d given those takes a longer rule.
func (student) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	d, w, n := x.Sub(in[0].Stretch(x.Dims)), in[1].Stretch(x.Dims), in[2].Stretch(x.Dims)
	// The Cholesky factor of the covariance of (n, w, d), by columns.
	root := func(variance *expr.Expr) *expr.Expr { return variance.AtLeast(1e-200).Sqrt() }
	nn := root(n.Var())
	wn, dn := w.Cov(n).Mul(nn.Reciprocal()), d.Cov(n).Mul(nn.Reciprocal())
	ww := root(w.Var().Sub(wn.Square()))
	dw := d.Cov(w).Sub(dn.Mul(wn)).Mul(ww.Reciprocal())
	dd := root(d.Var().Sub(dn.Square()).Sub(dw.Square()))

	at := func(zn, zw float64) *expr.Expr {
		return studentCost(d.Mean.Add(dn.Times(zn)).Add(dw.Times(zw)), dd, w.Mean.Add(wn.Times(zn)).Add(ww.Times(zw)), n.Mean.Add(nn.Times(zn)))
	}
	middle, z := at(0, 0), math.Sqrt(3)
	cost := middle
	if !n.Exact() {
		cost = cost.Add(at(z, 0).Add(at(-z, 0)).Sub(middle.Times(2)).Times(1.0 / 6))
	}
	if !w.Exact() {
		cost = cost.Add(at(0, z).Add(at(0, -z)).Sub(middle.Times(2)).Times(1.0 / 6))
	}
	return cost
}

// studentCost is the cost of a residual with the given mean and sd, when the other inputs are known.
func studentCost(mean, sd, logScale, logDegrees *expr.Expr) *expr.Expr {
	var points, weights [residualPoints]float64
	quad.Hermite{}.FixedLocations(points[:], weights[:], math.Inf(-1), math.Inf(1))
	nu := degrees(logDegrees)
	unit, tail := logScale.Neg().Exp().Div(nu.Sqrt()), mean.Zero()
	for i, point := range points {
		u := mean.Add(sd.Times(math.Sqrt2 * point)).Mul(unit)
		tail = tail.Add(u.Square().Plus(1).Log().Times(weights[i] / math.SqrtPi))
	}
	power := nu.Plus(1).Times(0.5)
	norm := nu.Times(math.Pi).Log().Times(0.5).Add(nu.Times(0.5).LogGamma()).Sub(power.LogGamma())
	return tail.Mul(power).Add(norm.Add(logScale))
}

// Predict takes the degrees of freedom at their median. With two or fewer the variance is infinite.
func (student) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	location, nu := in[0].Stretch(dims), degrees(in[2].Stretch(dims).Mean)
	return location.Mean, location.Var().Add(noiseVariance(in[1].Stretch(dims)).Mul(nu.Div(nu.Plus(-2).AtLeast(0))))
}

// Draw uses the polar form t = cos(angle) sqrt(nu (u^(-2/nu) - 1)), with the angle of two normal numbers.
func (student) Draw(dims []int, in []model.Moments, noise model.Noise) *expr.Expr {
	mean, nu := in[0].Stretch(dims).Mean, degrees(in[2].Stretch(dims).Mean)
	a, b, u := noise.Normal(mean.Size()), noise.Normal(mean.Size()), noise.Uniform(mean.Size())
	radius := u.Log().Times(-2).Div(nu).Exp().Plus(-1).Mul(nu)
	return mean.Add(in[1].Stretch(dims).Mean.Exp().Mul(a).Mul(radius.Div(a.Square().Add(b.Square())).Sqrt()))
}
