package nodes

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func agree(t *testing.T, what string, got *expr.Expr, tolerance float64, want ...float64) {
	t.Helper()
	if values := expr.Evaluate(1, nil, got)[0]; !floats.EqualApprox(values, want, tolerance) {
		t.Errorf("%s: got %v, want %v", what, values, want)
	}
}

func fixed(b *expr.Builder, dims []int, values ...float64) model.Moments {
	m := model.Known(b.Const(values...))
	m.Dims = dims
	return m
}

func TestCostsOfKnownInputsAreMinusTheLogDensity(t *testing.T) {
	b := &expr.Builder{}
	cost := func(d model.Distribution, x float64, inputs ...float64) *expr.Expr {
		var in []model.Moments
		for _, value := range inputs {
			in = append(in, fixed(b, nil, value))
		}
		return d.Cost(fixed(b, nil, x), in)
	}
	agree(t, "student", cost(student{}, 7, 1, math.Log(2), math.Log(3)), 1e-12, -distuv.StudentsT{Mu: 1, Sigma: 2, Nu: 3}.LogProb(7))
	agree(t, "poisson", cost(poisson{}, 4, 1), 1e-12, -distuv.Poisson{Lambda: math.E}.LogProb(4))
	agree(t, "bernoulli", cost(bernoulli{}, 1, math.Log(3)), 1e-12, -math.Log(0.75))
	agree(t, "categorical", categorical{}.Cost(fixed(b, nil, 2), []model.Moments{fixed(b, []int{3}, 0, 0, math.Log(6))}), 1e-12, -math.Log(0.75))
}

func TestProbitMixtureIsTheLogisticFunction(t *testing.T) {
	b := &expr.Builder{}
	for x := -30.0; x <= 30; x += 0.37 {
		p, softplus := logistic(model.Independent(b.Const(x), b.Const(1e-20)))
		agree(t, "logistic", p, 3e-9, 1/(1+math.Exp(-x)))
		agree(t, "softplus", softplus, 1e-8, expr.Softplus(x))
	}
}

func TestCorrelatedClustersMarginaliseTheirHoles(t *testing.T) {
	b, dims := &expr.Builder{}, []int{2, 3}
	centres, sds, slopes := []float64{0, 1, 2, -1, 0, 3}, []float64{1, 0.5, 2, 1.5, 1, 0.3}, []float64{0.8, -0.5, 1.2, -1, 0.4, 0}
	logSDs := each(6, func(i int) float64 { return math.Log(sds[i]) })
	in := []model.Moments{fixed(b, dims, centres...), fixed(b, dims, logSDs...), fixed(b, []int{2}, 0, math.Log(3)), fixed(b, dims, slopes...)}
	x := fixed(b, []int{3}, 0.3, 0, 2.5)
	x.Seen = b.Const(1, 0, 1)

	var joint, holeMean, holeSquare [2]float64
	for k, weight := range []float64{0.25, 0.75} {
		a := slopes[3*k:]
		var root mat.Dense
		if err := root.Solve(mat.NewDense(3, 3, []float64{1, 0, 0, -a[0], 1, 0, -a[1], -a[2], 1}), mat.NewDiagDense(3, sds[3*k:][:3])); err != nil {
			t.Fatal(err)
		}
		var covariance mat.SymDense
		covariance.SymOuterK(1, &root)
		normal, _ := distmv.NewNormal(centres[3*k:][:3], &covariance, nil)
		seen, _ := normal.MarginalNormal([]int{0, 2}, nil)
		hole, _ := normal.ConditionNormal([]int{0, 2}, []float64{0.3, 2.5}, nil)
		one := hole.MarginalNormalSingle(0, nil)
		joint[k], holeMean[k], holeSquare[k] = weight*seen.Prob([]float64{0.3, 2.5}), one.Mu, one.Mu*one.Mu+one.Variance()
	}
	total := floats.Sum(joint[:])
	agree(t, "cost", clusters{}.Cost(x, in), 1e-10, -math.Log(total))
	agree(t, "membership", membership{}.Moments(append([]model.Moments{x}, in...)).Mean, 1e-10, joint[0]/total, joint[1]/total)
	mean, variance, noise := clusters{}.Explain(x, in)
	agree(t, "the hole's mean", mean.Slice(1, 2), 1e-10, floats.Dot(joint[:], holeMean[:])/total)
	agree(t, "its mean square", mean.Square().Add(variance).Add(noise).Slice(1, 2), 1e-10, floats.Dot(joint[:], holeSquare[:])/total)
}
