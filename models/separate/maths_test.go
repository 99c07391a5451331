package separate

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestEntropyOfKnownDensities(t *testing.T) {
	const n = 5000
	type known interface {
		Quantile(float64) float64
		Entropy() float64
	}
	for _, d := range []known{distuv.Normal{Sigma: 3}, distuv.Uniform{Max: 0.1}, distuv.Laplace{Scale: 1}, distuv.Exponential{Rate: 2}} {
		y, order := make([]float64, n), make([]int, n)
		for i := range y {
			y[i], order[i] = d.Quantile((float64(n-i)-0.5)/n), i
		}
		if got := newEntropyEstimator(n).estimate(y, make([]float64, n), order); math.Abs(got-d.Entropy()) > 0.05 {
			t.Errorf("%T: got %g, want %g", d, got, d.Entropy())
		}
	}
}

func TestInformationGradientMatchesFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	x := mat.NewDense(100, 3, nil)
	x.Apply(func(int, int, float64) float64 { return rng.ExpFloat64() }, x)
	m := newInformation(x, gaussianisingCurves(x, 6), mat.NewDense(3, 3, []float64{1, 0.3, 0, -0.4, 1, 0.2, 0.5, 0.1, 2}))
	for i := range m.point {
		m.point[i] = 0.1 * rng.NormFloat64()
	}
	got := make([]float64, len(m.point))
	want := fd.Gradient(nil, func(point []float64) float64 { return m.evaluate(point, got) }, m.point, &fd.Settings{Formula: fd.Central, Step: 1e-7})
	if m.evaluate(m.point, got); !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got  %.5f\nwant %.5f", got, want)
	}
}

func TestDensitiesHaveUnitVarianceAndTheirKurtosis(t *testing.T) {
	for _, d := range densities {
		d.reach *= 4
		var second, fourth float64
		for index := range 20000 {
			centre, mass := d.cell(index, 20000)
			second, fourth = second+mass*centre*centre, fourth+mass*math.Pow(centre, 4)
		}
		if math.Abs(second-1) > 1e-3 || math.Abs(fourth-d.kurtosis) > 1e-2 {
			t.Errorf("%s has moments %g and %g", d.name, second, fourth)
		}
	}
}

func TestDarmoisOfOneGaussianIsItsConditionalDistribution(t *testing.T) {
	identity := curve{Knots: []float64{-9, 9}, Values: []float64{-9, 9}}
	var c component
	// These four points have unit variances and a correlation of 0.6.
	a, b := math.Sqrt(1.6), math.Sqrt(0.4)
	if err := c.fit(mat.NewDense(4, 2, []float64{a, a, -a, -a, b, -b, -b, b}), []float64{1e9, 1e9, 1e9, 1e9}); err != nil {
		t.Fatal(err)
	}
	got := (&darmoisMap{curves{identity, identity}, []component{c}}).apply(mat.NewDense(1, 2, []float64{1, 2})).RawRowView(0)
	if want := []float64{distuv.UnitNormal.CDF(1), distuv.Normal{Mu: 0.6, Sigma: 0.8}.CDF(2)}; !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("got %v, want %v", got, want)
	}
}
