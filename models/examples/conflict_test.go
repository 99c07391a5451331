package examples

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/shareddata"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// greenhouse has height = unit * (12 + 1.5 light + an offset for each bench + noise).
func greenhouse(benches int, unit float64) *table.Table {
	var offset float64
	return simulate(1, 9*benches, "bench light height", func(i int, rng *rand.Rand) []float64 {
		if i%9 == 0 {
			offset = 3 * rng.NormFloat64()
		}
		light := 4 + 8*rng.Float64()
		return []float64{float64(i / 9), light, unit * (12 + 1.5*light + offset + 2*rng.NormFloat64())}
	})
}

func TestPriorsInOtherUnitsAreNamed(t *testing.T) {
	const priors = `base, slope, noise = gaussian("base", 0, 50), gaussian("slope", 0, 10), gaussian("noise", 0, 2)
`
	const line = priors + `observe("height", base + slope * column("light"), log_sd = noise)`
	const benches = priors + `bench = index("bench")
level = gaussian("level", base, log_sd = gaussian("spread", 0, 2), shape = bench.levels)
observe("height", level[bench] + slope * column("light"), log_sd = noise)`
	for _, c := range []struct {
		source string
		unit   float64
		want   []string
	}{
		{line, 1, nil},
		{benches, 1, nil},
		{line, 100, []string{"base", "slope"}},
		{benches, 100, []string{"base", "slope"}}, // the spread hides the misfit of base
		{line, 1e6, []string{"base", "slope", "noise"}},
		{line, 1e-6, []string{"noise"}},
	} {
		if got := conflicts(t, learn(t, c.source, greenhouse(12, c.unit))); !slices.Equal(got, c.want) {
			t.Errorf("in units of %v it names %v, want %v", c.unit, got, c.want)
		}
	}
}

// With one value y of sd s and a prior N(0, w^2), z is y / sqrt(s^2 + w^2), whichever of the two is the narrower.
func TestAConflictStartsAtFourSDs(t *testing.T) {
	for _, width := range []float64{1e-3, 1, 1e3} {
		for z, want := range map[float64]int{3.95: 0, -4.05: 1} {
			data := table.FromRows([]string{"y"}, []float64{z * math.Hypot(1, width)})
			f := learn(t, fmt.Sprintf(`observe("y", gaussian("mu", 0, %v), 1)`, width), data)
			if got := conflicts(t, f); len(got) != want {
				t.Errorf("at z = %v and a width of %v it names %v", z, width, got)
			}
		}
	}
}

func TestConflictsOfOtherLawsNameTheirElement(t *testing.T) {
	data := simulate(1, 400, "x n b y", func(_ int, rng *rand.Rand) []float64 {
		x := rng.NormFloat64()
		side := 0.0
		if rng.Float64() < 1/(1+math.Exp(-2*x)) {
			side = 1
		}
		return []float64{x, math.Round(math.Exp(2 * x)), side, 2*x + rng.NormFloat64()}
	})
	for _, observation := range []string{
		`"n", distribution = "poisson", log_rate = line`,
		`"b", distribution = "bernoulli", logit = line`,
		`"y", distribution = "student_t", mean = line, log_sd = gaussian("noise", 0, 2), df = 4`,
	} {
		f := learn(t, `beta = gaussian("beta", 0, [10, 0.02], labels = ["one", "x"])
line = dot(columns(1, "x"), beta)
observe(`+observation+`)`, data)
		if got := conflicts(t, f); !slices.Equal(got, []string{"beta[x]"}) {
			t.Errorf("%s: it names %v", observation, got)
		}
	}
}

func TestDataFromTheModelGiveNoConflict(t *testing.T) {
	const source = `group = index("group")
level = gaussian("level", gaussian("base", 0, 1), log_sd = gaussian("spread", 0, 1), shape = group.levels)
observe("y", level[group] + gaussian("slope", 0, 0.2) * column("x"), log_sd = gaussian("noise", 0, 1))`
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 1))
		base, slope := rng.NormFloat64(), 0.2*rng.NormFloat64()
		spread, noise := math.Exp(rng.NormFloat64()), math.Exp(rng.NormFloat64())
		var level float64
		data := simulate(seed, 4*(2+int(seed%6)), "group x y", func(i int, rng *rand.Rand) []float64 {
			if i%4 == 0 {
				level = base + spread*rng.NormFloat64()
			}
			x := rng.NormFloat64()
			return []float64{float64(i / 4), x, level + slope*x + noise*rng.NormFloat64()}
		})
		requireNoConflict(t, learn(t, source, data))
	}
}

func TestAnUnfinishedFitIsNoConflict(t *testing.T) {
	data := greenhouse(12, 1)
	m := declare(t, `observe("height", gaussian("base", 0, 50, start = -20), log_sd = gaussian("noise", 0, 2))`, data)
	e := must(engine.New(m.Graph, data, engine.Options{}))(t)
	if err := e.Start(rand.New(rand.NewPCG(1, 0))); err != nil {
		t.Fatal(err)
	}
	requireNoConflict(t, fits.Of(e))
}

func TestReferenceModelsHaveNoConflict(t *testing.T) {
	folder := shareddata.Case(t, "posteriors")
	for _, entry := range must(os.ReadDir(folder))(t) {
		t.Run(entry.Name(), func(t *testing.T) {
			path := must(filepath.Glob(filepath.Join(folder, entry.Name(), "data.*")))(t)[0]
			data := must(table.Load(path, table.Options{}))(t)
			m := declare(t, filepath.Join(folder, entry.Name(), "model.star"), data)
			requireNoConflict(t, must(m.Fit(t.Context(), data, vb.Options{Sweeps: 100}))(t)) // finished or not
		})
	}
}

func TestExamplesDoNotDependOnUnits(t *testing.T) {
	for _, name := range []string{"robust.star", "heteroscedastic.star"} {
		plain := marginal(t, learn(t, name, wave(1, plain, plain)), "beta")
		other := marginal(t, learn(t, name, wave(1, units{5, 2010}, units{1000, 2500})), "beta")
		within(t, name+": the slope", other.Mean[1]*5/1000, plain.Mean[1], 0.05*plain.SD[1])
	}
}
