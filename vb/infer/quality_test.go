package infer_test

import (
	"flag"
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/shareddata"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

var full = flag.Bool("full", false, "measure with default fits and five seeds, as the documentation reports")

func seeds() []uint64 {
	if *full {
		return []uint64{1, 2, 3, 4, 5}
	}
	return []uint64{1}
}

// stockFit is a fit with defaults under -full, and otherwise a short one of a single structure.
func stockFit(t testing.TB, name string, data *table.Table, sources, sweeps int) *vb.Fit {
	s, o := models.Settings{Sources: sources}, vb.Options{}
	if !*full {
		s.Activation, s.Shortcut, o.Sweeps = "tanh", new(false), sweeps
	}
	return must(models.Fit(t.Context(), name, data, s, o))
}

func shared(t *testing.T, path string, o table.Options) *table.Table {
	return must(table.Load(shareddata.Path(t, path), o))
}

func TestFillingHoles(t *testing.T) {
	for _, c := range []struct {
		name, path     string
		every, sources int
		most, mostSoon float64
	}{
		{"oil", "oil_flow/DataTrn.txt", 1, 8, 0.85 * 0.246, 0.246},
		{"gas", "gas_turbine/gt_2015.csv", 3, 7, 0.362, 0.415},
	} {
		t.Run(c.name, func(t *testing.T) {
			all := shared(t, c.path, table.Options{})
			truth := all.Take(expr.Table((all.Rows()+c.every-1)/c.every, func(i int) int { return i * c.every }))
			var errors, coverages []float64
			for _, seed := range seeds() {
				data := masked(truth, 0.1, seed)
				filled := must(infer.Impute(t.Context(), stockFit(t, "nfa", data, c.sources, 400), data, defaults))
				var squares, covered, holes float64
				for j, column := range truth.Columns {
					scale := stat.PopStdDev(column.Values, nil)
					for row, x := range column.Values {
						if gap := math.Abs(filled.Mean.Columns[j].Values[row] - x); math.IsNaN(data.Columns[j].Values[row]) {
							squares, holes = squares+gap*gap/(scale*scale), holes+1
							covered += expr.Less(gap, 1.645*filled.SD.Columns[j].Values[row])
						}
					}
				}
				errors, coverages = append(errors, math.Sqrt(squares/holes)), append(coverages, covered/holes)
			}
			t.Logf("RMSE %.3f %.3f, coverage %.3f %.3f", stat.Mean(errors, nil), errors, stat.Mean(coverages, nil), coverages)
			if !*full {
				c.most = c.mostSoon
			}
			near(t, "the RMSE", stat.Mean(errors, nil), 0, c.most)
			near(t, "the coverage of 90% intervals", stat.Mean(coverages, nil), 0.9, 0.05)
		})
	}
}

func snr(truth *table.Table, sources vb.Marginal) float64 {
	return must(simulate.SNR(truth, table.FromRows(truth.NumericNames(), sources.Mean)))
}

var mild struct {
	sync.Once
	simulate.Problem
	fit *vb.Fit
}

// mildFit is a fit of the first 1000 rows of a nonlinear mixture, and 3000 more rows.
func mildFit(t testing.TB) (*vb.Fit, *table.Table) {
	mild.Do(func() {
		mild.Problem = must(simulate.Make("mild", 1, 4000))
		mild.fit = stockFit(t, "nifa", rowsOf(mild.Data, 0, 1000), 8, 800)
	})
	return mild.fit, rowsOf(mild.Data, 1000, 4000)
}

func TestNewRowsSeparateAsWellAsTrainingRows(t *testing.T) {
	for _, seed := range seeds() {
		fit, _ := mildFit(t)
		p := must(simulate.Make("mild", seed, 2000))
		if seed > 1 {
			fit = stockFit(t, "nifa", rowsOf(p.Data, 0, 1000), 8, 0)
		}
		trained := snr(rowsOf(p.Sources, 0, 1000), must(fit.Marginals("sources"))[0])
		applied := snr(rowsOf(p.Sources, 1000, 2000), flat(must(infer.Apply(t.Context(), fit, rowsOf(p.Data, 1000, 2000), defaults))))
		t.Logf("seed %d: %.2f dB on the training rows, %.2f dB on new ones", seed, trained, applied)
		if applied < trained-0.75 || applied < 12 {
			t.Errorf("new rows have %.2f dB, and the training rows %.2f dB", applied, trained)
		}
	}
}

func alarmRate(s infer.Scores, threshold infer.Threshold, from int) float64 {
	return stat.Mean(values(s.Table(threshold), "alarm")[from:], nil)
}

func TestPlantFaults(t *testing.T) {
	load := func(name string) *table.Table {
		return shared(t, "tennessee_eastman/"+name+".dat", table.Options{Transpose: name == "d00"})
	}
	stocks := []string{"fa"}
	if *full {
		stocks = append(stocks, "nfa")
	}
	for _, stock := range stocks {
		fit := must(models.Fit(t.Context(), stock, load("d00"), models.Settings{Sources: 11}, vb.Options{}))
		threshold := must(infer.Calibrate(t.Context(), fit, load("d00_te"), 0.01, defaults))
		normal := slices.Sorted(slices.Values(must(infer.Score(t.Context(), fit, load("d00_te"), defaults)).Cost))
		costAlone := infer.Threshold{Cost: normal[len(normal)-10], Share: math.Inf(1)}
		for _, c := range []struct {
			name      string
			pcaMisses float64 // of 800 rows
		}{{"d01_te", 2}, {"d04_te", 27}, {"d11_te", 277}} {
			s := must(infer.Score(t.Context(), fit, load(c.name), defaults))
			misses := math.Round(800 * (1 - alarmRate(s, threshold, 160)))
			t.Logf("%s on %s: %v of 800 rows missed, and %.0f by the cost alone", stock, c.name, misses, 800*(1-alarmRate(s, costAlone, 160)))
			near(t, stock+"'s misses on "+c.name, misses, 0, c.pcaMisses)
			var totals []float64
			for _, share := range s.Shares {
				totals = append(totals, floats.Sum(share.Values[160:]))
			}
			if worst := s.Shares[floats.MaxIdx(totals)].Name; c.name != "d01_te" && worst != "x51" {
				t.Errorf("%s blames %s, not the reactor's cooling water", c.name, worst)
			}
		}
	}
}

func TestFalseAlarmsWithoutCalibration(t *testing.T) {
	fit, fresh := mildFit(t)
	threshold := must(infer.Calibrate(t.Context(), fit, nil, 0.05, defaults))
	rate := alarmRate(must(infer.Score(t.Context(), fit, fresh, defaults)), threshold, 0)
	withHoles := alarmRate(must(infer.Score(t.Context(), fit, masked(fresh, 0.1, 1), defaults)), threshold, 0)
	naive := must(infer.Calibrate(t.Context(), fit, fit.Data, 0.05, defaults))
	t.Logf("asked 0.05: %.3f, with holes %.3f, if set on the training rows %.3f", rate, withHoles,
		alarmRate(must(infer.Score(t.Context(), fit, fresh, defaults)), naive, 0))
	near(t, "the rate of false alarms", rate, 0.05, 0.025)
	near(t, "the rate with holes", withHoles, 0.03, 0.03)
}

func TestARowDoesNotDependOnItsCompanions(t *testing.T) {
	fit, fresh := mildFit(t)
	calm, wild := rowsOf(fresh, 0, 200), rowsOf(fresh, 0, 200)
	for j, c := range wild.Columns {
		c.Values[0], c.Values[1], c.Values[2] = nan, 1e12, 30*float64(j%3-1)
	}
	wild.Columns[4].Values[3] += 5
	want := flat(must(infer.Apply(t.Context(), fit, calm, defaults)))
	got := flat(must(infer.Apply(t.Context(), fit, reversed(wild), infer.Options{Threads: 1})))
	near(t, "the change of other rows", floats.Distance(got.Mean[4*8:], want.Mean[4*8:], math.Inf(1)), 0, 1e-9)
	alone := flat(must(infer.Apply(t.Context(), fit, rowsOf(calm, 77, 78), defaults)))
	near(t, "the change of a row on its own", floats.Distance(alone.Mean, want.Mean[77*8:][:8], math.Inf(1)), 0, 1e-9)
	if floats.HasNaN(got.Mean) || floats.HasNaN(got.SD) {
		t.Error("a wild row has no finite posterior")
	}
	s := must(infer.Score(t.Context(), fit, wild, defaults))
	if alarms := values(s.Table(infer.Threshold{Cost: slices.Max(s.Cost[4:]), Share: math.Inf(1)}), "alarm"); !slices.Equal(alarms[:4], []float64{0, 1, 1, 1}) {
		t.Errorf("the alarms of an empty row and three wild ones are %v", alarms[:4])
	}
	wild.Columns[0].Values[9] = 1e200
	_, err := infer.Apply(t.Context(), fit, wild, defaults)
	refused(t, err, "row 10: its cost is not finite")
}

func TestEachEffortGainsOnTheOneBefore(t *testing.T) {
	fit, fresh := mildFit(t)
	data, costs := masked(fresh, 0.3, 1), []float64(nil)
	for _, effort := range []infer.Effort{infer.StartOnly, infer.Quick, infer.Thorough} {
		e := must(infer.AttachWith(t.Context(), fit, data, infer.Options{Effort: effort}))
		costs = append(costs, must(e.Evaluate()))
		must(e.Run(t.Context(), engine.Stage{Name: "more", Sweeps: 20}))
		if effort == infer.Thorough {
			near(t, "what further sweeps gain", costs[2]-e.Progress().Cost, 0, 0.05)
		}
	}
	t.Logf("costs %.1f", costs)
	if !(costs[0] > costs[1] && costs[1] > costs[2]) {
		t.Errorf("the costs are %v", costs)
	}
}

func BenchmarkApply(b *testing.B) {
	fit, _ := mildFit(b)
	for _, c := range []struct {
		name   string
		rows   int
		effort infer.Effort
	}{{"thorough/10k", 10_000, infer.Thorough}, {"thorough/100k", 100_000, infer.Thorough}, {"quick/100k", 100_000, infer.Quick}} {
		b.Run(c.name, func(b *testing.B) {
			data := must(simulate.Make("mild", 1, c.rows)).Data
			b.ReportAllocs()
			for b.Loop() {
				must(infer.Apply(b.Context(), fit, data, infer.Options{Effort: c.effort}))
			}
		})
	}
}
