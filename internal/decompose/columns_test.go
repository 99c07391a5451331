package decompose_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
)

func TestStandardiseKeepsHolesAndZeroesConstants(t *testing.T) {
	nan := math.NaN()
	z, scaling := decompose.Standardise(mat.NewDense(3, 3, []float64{1e9 + 1, 0.1, nan, nan, 0.1, nan, 1e9 + 5, 0.1, nan}))
	if !floats.Same(z.RawMatrix().Data, []float64{-1, 0, nan, nan, 0, nan, 1, 0, nan}) ||
		!slices.Equal(scaling.Mean, []float64{1e9 + 3, 0.1, 0}) || !slices.Equal(scaling.SD, []float64{2, 1, 1}) {
		t.Errorf("got %v by %v", z.RawMatrix().Data, scaling)
	}
}

func TestGaussianiseSharesTiedRanks(t *testing.T) {
	const outer = 1.1503493803760079 // the normal quantile of 7/8
	got := decompose.Gaussianise(mat.NewDense(5, 1, []float64{math.NaN(), 900, 2, -1, 2})).RawMatrix().Data
	if !math.IsNaN(got[0]) || !floats.EqualApprox(got[1:], []float64{outer, 0, -outer, 0}, 1e-12) {
		t.Errorf("got %v", got)
	}
}

func TestRidge(t *testing.T) {
	rng := seeded(1)
	x, want, offsets := gaussian(60, 4, rng), gaussian(3, 4, rng), []float64{1, -2, 30}
	y := shifted(product(x, want.T()), offsets)
	for _, targets := range []*mat.Dense{y, withHoles(y, 0.3, rng)} {
		weights, bias, err := decompose.Ridge(x, targets, 0)
		check(t, err)
		wantClose(t, "weights", weights, want, 1e-9)
		wantClose(t, "bias", mat.NewVecDense(3, bias), mat.NewVecDense(3, offsets), 1e-9)
	}
	// Two copies of an input with Sxx = 2 and Sxy = 6 each get 6 / (4 + penalty).
	for _, penalty := range []float64{0, 2} {
		weights, _, err := decompose.Ridge(mat.NewDense(2, 2, []float64{0, 0, 2, 2}), mat.NewDense(2, 1, []float64{0, 6}), penalty)
		check(t, err)
		wantClose(t, "shared weights", weights, mat.NewDense(1, 2, slices.Repeat([]float64{6 / (4 + penalty)}, 2)), 1e-12)
	}
}

func TestFitMixtureFindsModesAndTails(t *testing.T) {
	for _, want := range []decompose.Mixture{
		{Centres: []float64{-5, 5}, SDs: []float64{1, 2}, Weights: []float64{0.3, 0.7}},
		{Centres: []float64{0, 0}, SDs: []float64{0.5, 3}, Weights: []float64{0.7, 0.3}},
	} {
		rng, values := seeded(1), []float64{math.NaN()}
		for c, weight := range want.Weights {
			for range int(20000 * weight) {
				values = append(values, want.Centres[c]+want.SDs[c]*rng.NormFloat64())
			}
		}
		got := decompose.FitMixture(values, 2)
		if !floats.EqualApprox(got.Centres, want.Centres, 0.1) || !floats.EqualApprox(got.SDs, want.SDs, 0.05) ||
			!floats.EqualApprox(got.Weights, want.Weights, 0.02) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestFitMixtureNeverCollapses(t *testing.T) {
	for _, values := range [][]float64{nil, {3}, {0.1, 0.1, 0.1}, {0, 0, 0, 1}} {
		m := decompose.FitMixture(values, 3)
		if sound := slices.Min(m.SDs) > 0.02 && slices.Min(m.Weights) > 0 && math.Abs(floats.Sum(m.Weights)-1) < 1e-12; !sound {
			t.Errorf("%v: got %v", values, m)
		}
	}
}

func TestKMeansFindsSeparateClusters(t *testing.T) {
	for seed := range uint64(10) {
		rng := seeded(seed)
		x := gaussian(400, 6, rng)
		x.Apply(func(i, _ int, v float64) float64 { return v + 10*float64(i%4) }, x)
		centres, labels := decompose.KMeans(withHoles(x, 0.05, rng), 4, rng)
		for i, label := range labels {
			if math.Abs(centres.At(label, 0)-10*float64(i%4)) > 0.5 {
				t.Fatalf("seed %d: row %d has centre %v", seed, i, centres.RawRowView(label))
			}
		}
	}
	if centres, _ := decompose.KMeans(mat.NewDense(1, 1, []float64{2}), 3, seeded(1)); mat.Sum(centres) != 6 {
		t.Errorf("centres of one row: %v", centres)
	}
}

func TestNearestRowsComparesSharedColumns(t *testing.T) {
	nan := math.NaN()
	reference := mat.NewDense(4, 2, []float64{nan, nan, 0, 0, 5, 5, nan, 9})
	got := decompose.NearestRows(reference, mat.NewDense(4, 2, []float64{1, 1, 4, nan, 0, 8, nan, nan}))
	if want := []int{1, 2, 3, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
