package separate_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/internal/shareddata"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/separate"
	"example.com/ensemble/models/simulate"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func problem(t testing.TB, kind string, seed uint64, rows int) simulate.Problem {
	t.Helper()
	p, err := simulate.Make(kind, seed, rows)
	check(t, err)
	return p
}

func fit(t testing.TB, method string, data *table.Table, options separate.Options) *separate.Separator {
	t.Helper()
	s, err := separate.Fit(t.Context(), method, data, options)
	check(t, err)
	return s
}

func snr(t testing.TB, truth, estimate *table.Table) float64 {
	t.Helper()
	score, err := simulate.SNR(truth, estimate)
	check(t, err)
	return score
}

func rowRange(data *table.Table, from, to int) *table.Table {
	rows := make([]int, to-from)
	for i := range rows {
		rows[i] = from + i
	}
	return data.Take(rows)
}

// mixed passes linear mixtures of the sources through one sensor each.
func mixed(sources *table.Table, mixing [][]float64, sensors ...func(float64) float64) *table.Table {
	data := &table.Table{}
	for c, weights := range mixing {
		values := make([]float64, sources.Rows())
		for i := range values {
			for s, w := range weights {
				values[i] += w * sources.Columns[s].Values[i]
			}
			if sensors != nil {
				values[i] = sensors[c](values[i])
			}
		}
		data.Columns = append(data.Columns, table.Column{Name: fmt.Sprint("x", c+1), Values: values})
	}
	return data
}

func TestMethodsBeatFastICAOnTheirProblems(t *testing.T) {
	for _, c := range []struct {
		method, kind string
		seeds        uint64
		meanGain     float64
	}{{"pnl-mi", "pnl-square", 10, 12}, {"pnl-mi", "som", 3, 10}, {"pnl-mi", "pnl", 2, 2}, {"som", "som", 6, 3}, {"gtm", "gtm", 4, 1}} {
		t.Run(c.method+" on "+c.kind, func(t *testing.T) {
			t.Parallel()
			var seen, unseen []float64
			for seed := range c.seeds {
				p := problem(t, c.kind, seed+1, 2000)
				options := separate.Options{Sources: len(p.Sources.Columns), Seed: seed}
				scores := func(method string) (training, fresh float64) {
					s := fit(t, method, rowRange(p.Data, 0, 1000), options)
					later, err := s.Apply(rowRange(p.Data, 1000, 2000))
					check(t, err)
					return snr(t, rowRange(p.Sources, 0, 1000), s.Sources()), snr(t, rowRange(p.Sources, 1000, 2000), later)
				}
				training, fresh := scores(c.method)
				linearTraining, linearFresh := scores("fastica")
				seen, unseen = append(seen, training-linearTraining), append(unseen, fresh-linearFresh)
			}
			if min(stat.Mean(seen, nil), stat.Mean(unseen, nil)) < c.meanGain {
				t.Errorf("gains in dB: %.1f on the training rows, %.1f on new ones", seen, unseen)
			}
		})
	}
}

func TestPostNonlinearUndoesSteepAndDecreasingSensors(t *testing.T) {
	for seed := range uint64(3) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var values []float64
		for i := range 1500 * (1 + int(seed)) {
			values = append(values, math.Sin(0.3*float64(i)), rng.ExpFloat64(), 3*rng.Float64())
		}
		sources := table.FromRows([]string{"a", "b", "c"}, values)
		data := mixed(sources, [][]float64{{1, 0.6, -0.5}, {-0.7, 1, -0.4}, {0.5, 0.6, 1}},
			math.Cbrt, func(z float64) float64 { return -math.Tanh(z) }, func(z float64) float64 { return math.Exp(2 * z) })
		if score := snr(t, sources, fit(t, "pnl-mi", data, separate.Options{Seed: seed}).Sources()); score < 18 {
			t.Errorf("seed %d: %.1f dB", seed, score)
		}
	}
}

func TestGTMGivesEachSourceItsDensity(t *testing.T) {
	p := problem(t, "som", 1, 1000)
	for first, densities := range [][]string{{"sine", "uniform"}, {"uniform", "sine"}} {
		pairs, err := simulate.Match(p.Sources, fit(t, "gtm", p.Data, separate.Options{Densities: densities}).Sources())
		check(t, err)
		if sinusoid := pairs[0]; sinusoid.Estimate != fmt.Sprint("s", first+1) || math.Abs(sinusoid.Correlation) < 0.97 {
			t.Errorf("%v: %v", densities, pairs)
		}
	}
}

func TestSOMInterpolatesBetweenUnits(t *testing.T) {
	values := fit(t, "som", problem(t, "som", 1, 1000).Data, separate.Options{Grid: 8}).Sources().Columns[0].Values
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(values)))); distinct < 700 {
		t.Errorf("%d distinct values", distinct)
	}
}

func TestFastICASeparatesSpeech(t *testing.T) {
	sources := &table.Table{}
	for _, clip := range []string{"aew_a0001", "aew_a0002", "axb_a0004", "axb_a0006"} {
		recording, err := table.Load(shareddata.Path(t, "speech_arctic/cmu_arctic_us_"+clip+".wav"), table.Options{})
		check(t, err)
		sources.Columns = append(sources.Columns, table.Column{Name: clip, Values: recording.Columns[0].Values[:44000]})
	}
	data := mixed(sources, [][]float64{{1, 0.5, 0.3, -0.8}, {0.4, 1, -0.6, 0.2}, {-0.7, 0.3, 1, 0.5}, {0.2, -0.9, 0.4, 1}})
	for _, options := range []separate.Options{{}, {Contrast: "exp"}, {Deflate: true}} {
		if score := snr(t, sources, fit(t, "fastica", data, options).Sources()); score < 25 {
			t.Errorf("%+v: %.1f dB", options, score)
		}
	}
}

// uniformSquare is the p-value of Pearson's test that (a, b) falls evenly in the 5 by 5 cells of the unit square,
// which holds only if both are uniform and they are independent.
func uniformSquare(a, b []float64) float64 {
	const side = 5
	var counts [side * side]float64
	for i := range a {
		counts[min(int(a[i]*side), side-1)*side+min(int(b[i]*side), side-1)]++
	}
	expected := slices.Repeat([]float64{float64(len(a)) / (side * side)}, side*side)
	return distuv.ChiSquared{K: side*side - 1}.Survival(stat.ChiSquare(counts[:], expected))
}

func TestDarmoisGivesIndependentUniformsButNotTheSources(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		p := problem(t, []string{"som", "pnl-square"}[seed%2], seed, 3500)
		s := fit(t, "darmois", rowRange(p.Data, 0, 3000), separate.Options{Seed: seed})
		fresh, err := s.Apply(rowRange(p.Data, 3000, 3500))
		check(t, err)
		for _, outputs := range []*table.Table{s.Sources(), fresh} {
			for a, first := range outputs.Columns {
				for _, second := range outputs.Columns[:a] {
					if value := uniformSquare(first.Values, second.Values); value < 1e-3 {
						t.Errorf("seed %d: %s and %s of %d rows have p = %g", seed, first.Name, second.Name, outputs.Rows(), value)
					}
				}
			}
		}
		if score := snr(t, rowRange(p.Sources, 0, 3000), s.Sources()); score > 10 {
			t.Errorf("seed %d: %.1f dB", seed, score)
		}
	}
}

func ExampleFit() {
	p, err := simulate.Make("pnl-square", 1, 1000)
	if err != nil {
		panic(err)
	}
	for _, method := range []string{"fastica", "pnl-mi"} {
		s, err := separate.Fit(context.Background(), method, p.Data, separate.Options{})
		if err != nil {
			panic(err)
		}
		score, err := simulate.SNR(p.Sources, s.Sources())
		if err != nil {
			panic(err)
		}
		fmt.Println(method, "passes 10 dB:", score > 10)
	}
	// Output:
	// fastica passes 10 dB: false
	// pnl-mi passes 10 dB: true
}
