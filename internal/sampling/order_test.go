package sampling

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestOrderAgreesWithSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		sample := make([]float64, 1+rng.IntN(80))
		kinds := 1 + rng.IntN(100)
		for i := range sample {
			sample[i] = float64(rng.IntN(kinds))
			if rng.IntN(10) == 0 {
				sample[i] = math.Inf(rng.IntN(2) - 1)
			}
		}
		sorted := slices.Sorted(slices.Values(sample))
		probabilities := []float64{rng.Float64(), rng.Float64(), rng.Float64()}
		Order(append(sample, math.NaN()), probabilities, func(i int, got float64) {
			if want := sorted[int(probabilities[i]*float64(len(sorted)))]; got != want {
				t.Fatalf("the quantile of %v at %v is %v, want %v", sorted, probabilities[i], got, want)
			}
		})
	}
}

func TestMixtureQuantilesInvertTheDistributionFunction(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		weight, p := rng.Float64(), rng.Float64()
		var m mixture
		for _, w := range []float64{weight, 1 - weight} {
			m = append(m, component{w, distuv.Normal{Mu: 20 * rng.NormFloat64(), Sigma: math.Exp(2 * rng.NormFloat64())}})
		}
		x := m.quantile(p)
		if below := m[0].weight*m[0].CDF(x) + m[1].weight*m[1].CDF(x); math.Abs(below-p) > 1e-8 {
			t.Fatalf("%v has %v below its quantile at %v", m, below, p)
		}
	}
}
