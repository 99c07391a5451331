package examples

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/model/table"
)

func TestNileIntervalsHoldThePublishedVariances(t *testing.T) {
	f := learn(t, "local_level.star", shared(t, "nile/Nile.dat", table.Options{}))
	for name, published := range map[string]float64{"step": 1469.1, "noise": 15099} {
		m := marginal(t, f, name)
		low, high := math.Exp(2*(m.Mean[0]-1.645*m.SD[0])), math.Exp(2*(m.Mean[0]+1.645*m.SD[0]))
		if t.Logf("%s variance: %.0f, from %.0f to %.0f", name, math.Exp(2*m.Mean[0]), low, high); !(low < published && published < high) {
			t.Errorf("the published %v is outside", published)
		}
	}
}

func TestAutoregressionMatchesItsReference(t *testing.T) {
	f := learn(t, "autoregression.star", shared(t, "pdb_arK/arK.json", table.Options{}))
	compare(t, f, "pdb_arK/reference.json", func(parameter string, meanError, sdError float64) {
		t.Logf("%s: mean off by %.3f sds, sd by %.1f%%", parameter, meanError, 100*sdError)
		within(t, parameter+"'s error in the mean", meanError, 0, 0.25)
		within(t, parameter+"'s error in the sd", sdError, 0, 0.15)
	})
}

func TestPoundDollarVolatilityPersists(t *testing.T) {
	f := learn(t, "stochastic_volatility.star", shared(t, "pound_dollar/sv.dat", table.Options{}))
	persistence := marginal(t, f, "persistence")
	t.Logf("persistence %v, step %v, %d sweeps", persistence, marginal(t, f, "step_sd"), f.Sweeps())
	within(t, "the persistence", persistence.Mean[0], 0.97, 0.02)
}

func TestDelayedMixingRecoversASourceFromItsEchoes(t *testing.T) {
	truth := []float64{0}
	data := simulate(1, 500, "a b c", func(i int, rng *rand.Rand) []float64 {
		truth = append(truth, rng.NormFloat64())
		now, before, noise := truth[i+1], truth[i], func() float64 { return 0.1 * rng.NormFloat64() }
		return []float64{now + 0.8*before + noise(), 0.5*now - before + noise(), now + noise()}
	})
	f := learn(t, "delayed_mixing.star", data)
	within(t, "the correlation", math.Abs(stat.Correlation(marginal(t, f, "sources").Mean, truth[1:], nil)), 1, 0.01)
}
