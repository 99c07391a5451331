package examples

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"example.com/ensemble/internal/shareddata"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

var posteriors = []struct {
	model, data, reference string
	meanError, sdError     float64
}{
	{"kidiq.star", "pdb_kidiq/kidiq.json", "pdb_kidiq/reference.json", 0.25, 0.15},
	{"sblrc.star", "pdb_sblrc/sblrc.json", "pdb_sblrc/reference.json", 0.25, 0.15},
	{"mesquite.star", "pdb_mesquite/mesquite.json", "pdb_mesquite/reference.json", 0.25, 0.15},
	{"two_gaussians.star", "pdb_low_dim_gauss_mix/low_dim_gauss_mix.json", "pdb_low_dim_gauss_mix/reference.json", 0.25, 0.15},
	{"radon.star", "pdb_radon_mn/radon_mn.json", "pdb_radon_mn/reference_computed.json", 0.3, 0.2},
}

// compare calls check with the fit's error for each parameter of a reference: that of the mean in reference sds, and
// the relative one of the sd.
func compare(t *testing.T, f *vb.Fit, path string, check func(parameter string, meanError, sdError float64)) {
	t.Helper()
	var reference struct {
		Parameters map[string]struct{ Mean, SD float64 }
	}
	if err := json.Unmarshal(must(os.ReadFile(shareddata.Path(t, path)))(t), &reference); err != nil || len(reference.Parameters) == 0 {
		t.Fatalf("no reference: %v", err)
	}
	found := map[string]vb.Marginal{}
	for parameter, want := range reference.Parameters {
		name, place, _ := strings.Cut(strings.TrimSuffix(parameter, "]"), "[")
		i, _ := strconv.Atoi(place)
		if found[name].Mean == nil {
			found[name] = marginal(t, f, name)
		}
		i = max(i-1, 0)
		check(parameter, (found[name].Mean[i]-want.Mean)/want.SD, found[name].SD[i]/want.SD-1)
	}
}

func TestPosteriorsMatchTheirReferences(t *testing.T) {
	for _, p := range posteriors {
		t.Run(p.model, func(t *testing.T) {
			f := learn(t, p.model, shared(t, p.data, table.Options{}))
			var worstMean, worstSD float64
			compare(t, f, p.reference, func(parameter string, meanError, sdError float64) {
				allowed := p.meanError
				if parameter == "sigma" { // its prior differs
					allowed = 0.5
				}
				within(t, parameter+": the mean's error", meanError, 0, allowed)
				within(t, parameter+": the sd's error", sdError, 0, p.sdError)
				worstMean, worstSD = max(worstMean, math.Abs(meanError)), max(worstSD, math.Abs(sdError))
			})
			if f.ParetoK == nil {
				t.Fatal("a small model should have a Pareto k")
			}
			t.Logf("%d sweeps, means within %.2f sds, sds within %.1f%%, k %.2f, efficiency %.2f",
				f.Sweeps(), worstMean, 100*worstSD, *f.ParetoK, f.Efficiency)
		})
	}
}

func TestEightSchools(t *testing.T) {
	f := learn(t, "eight_schools.star", shared(t, "pdb_eight_schools/eight_schools.json", table.Options{}))
	compare(t, f, "pdb_eight_schools/reference.json", func(parameter string, meanError, sdError float64) {
		t.Logf("%s: mean off by %.2f sds, sd by %.0f%%", parameter, meanError, 100*sdError)
		within(t, parameter+": the mean's error", meanError, 0, 0.4)
		within(t, parameter+": the sd's error", sdError, 0, 0.4)
	})
	t.Logf("k %.2f, efficiency %.2f, mu %v, tau %v", *f.ParetoK, f.Efficiency, marginal(t, f, "mu"), marginal(t, f, "tau"))
}

func TestEightSchoolsInCentredFormIsFlagged(t *testing.T) {
	f := learn(t, `
spread = gaussian("spread", mean = log(5), sd = 1.57)
derived("tau", exp(spread))
theta = gaussian("theta", mean = gaussian("mu", mean = 0, sd = 5), log_sd = spread, shape = rows)
observe("y", mean = theta, sd = column("sigma"))`, shared(t, "pdb_eight_schools/eight_schools.json", table.Options{}))
	t.Logf("k %.2f, efficiency %.2f, mu, tau and theta %.3g", *f.ParetoK, f.Efficiency, must(f.Marginals("mu", "tau", "theta"))(t))
	if *f.ParetoK < 0.6 || f.Efficiency > 0.2 {
		t.Errorf("a funnel should fail the diagnostic, but k is %v", *f.ParetoK)
	}
}

// certified reads the estimates and their standard deviations from the header of a NIST file.
func certified(t *testing.T, name string) (want vb.Marginal) {
	for line := range strings.Lines(string(must(os.ReadFile(shareddata.Path(t, name)))(t))) {
		var i int
		var mean, sd float64
		if n, _ := fmt.Sscanf(strings.TrimSpace(line), "B%d %g %g", &i, &mean, &sd); n == 3 {
			want.Mean, want.SD = append(want.Mean, mean), append(want.SD, sd)
		}
	}
	return want
}

func TestCertifiedCoefficients(t *testing.T) {
	for _, name := range []string{"nist_strd/Norris.dat", "nist_strd/Longley.dat"} {
		data, want := shared(t, name, table.Options{Skip: 60}), certified(t, name)
		stock := must(models.Fit(t.Context(), "regression", data, models.Settings{Target: data.Columns[0].Name}, vb.Options{}))(t)
		for how, f := range map[string]*vb.Fit{"file": learn(t, "least_squares.star", data), "stock": stock} {
			beta, worst := marginal(t, f, "beta"), 0.0
			if len(beta.Mean) != len(want.Mean) {
				t.Fatalf("%s has %d coefficients, want %d", name, len(beta.Mean), len(want.Mean))
			}
			for i, mean := range want.Mean {
				within(t, fmt.Sprint(name, " by ", how, ": mean ", i), beta.Mean[i]/mean, 1, 5e-7)
				within(t, fmt.Sprint(name, " by ", how, ": sd ", i), beta.SD[i]/want.SD[i], 1, 0.1)
				worst = max(worst, math.Abs(beta.Mean[i]/mean-1))
			}
			t.Logf("%s by %s: %d sweeps, worst relative error %.1e, sd ratio %.3f", name, how, f.Sweeps(), worst, beta.SD[0]/want.SD[0])
		}
	}
}

func BenchmarkPosteriors(b *testing.B) {
	for _, p := range posteriors {
		b.Run(p.model, func(b *testing.B) {
			data := shared(b, p.data, table.Options{})
			for b.Loop() {
				learn(b, p.model, data)
			}
		})
	}
}
