package models

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/shareddata"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// BenchmarkDynamicSweep compares a sweep of ndfa with one of nfa, and a long series with a short one.
func BenchmarkDynamicSweep(b *testing.B) {
	for _, rows := range []int{1000, 10_000, 100_000} {
		for _, name := range []string{"nfa", "ndfa"} {
			b.Run(fmt.Sprint(name, "/", rows), func(b *testing.B) {
				const warm = 25 // sweeps, in which the optimiser's history fills
				data, s := sure(simulate.Make("lorenz", 1, rows)).Data, Settings{Sources: 9, Hidden: 30, Activation: "tanh", Shortcut: new(false)}
				fit := sure(Fit(b.Context(), name, data, s, vb.Options{Sweeps: 1, Tolerance: vb.Never}))
				e := sure(fits.Restore(fits.Afresh(fit), vb.Options{Sweeps: warm + b.N, Tolerance: vb.Never, Report: func(p vb.Progress) {
					if p.Sweeps == warm {
						b.ResetTimer()
					}
				}}))
				sure(e.Run(b.Context(), engine.Stage{Name: "timed"}))
			})
		}
	}
}

// The benchmarks below measure accuracy. Run each once, with -benchtime 1x.

var horizons = []int{1, 10, 30}

func BenchmarkAccuracyLorenz(b *testing.B) {
	for seed := uint64(1); seed <= 5; seed++ {
		b.Run(fmt.Sprint(seed), func(b *testing.B) {
			data := sure(simulate.Make("lorenz", seed, 2000)).Data
			fit := sure(Fit(b.Context(), "ndfa", leading(data, 1000), Settings{Sources: 9}, vb.Options{}))
			b.ReportMetric(float64(fit.Sweeps()), "sweeps")
			for _, horizon := range horizons {
				squared, covered := rollingError(b, fit, after(data, 900), horizon, 99)
				b.ReportMetric(squared, fmt.Sprint("error-", horizon))
				b.ReportMetric(covered, fmt.Sprint("covered-", horizon))
			}
		})
	}
}

func BenchmarkAccuracyAgainstAutoregression(b *testing.B) {
	for _, c := range []struct {
		file, model         string
		fitted, order, runs int
		penalty             float64
	}{{"santafe_laser/santafe.dat", "ndfa", 1000, 25, 3, 0}, {"tennessee_eastman/d00_te.dat", "lds", 640, 2, 1, 10}} {
		for seed := range uint64(c.runs) {
			b.Run(fmt.Sprint(c.file, "/", seed), func(b *testing.B) {
				raw := leading(sure(table.Load(shareddata.Path(b, c.file), table.Options{})), 2000)
				x := sure(sure(channelsOf(leading(raw, c.fitted))).standardised(raw))
				data := table.FromRows(raw.NumericNames(), x.RawMatrix().Data)
				fit := sure(Fit(b.Context(), c.model, leading(data, c.fitted), Settings{}, vb.Options{Seed: seed}))
				for _, horizon := range horizons {
					squared, covered := rollingError(b, fit, after(data, c.fitted-100), horizon, 99)
					b.ReportMetric(squared, fmt.Sprint("error-", horizon))
					b.ReportMetric(covered, fmt.Sprint("covered-", horizon))
					b.ReportMetric(autoregressionError(x, c.fitted, c.order, horizon, c.penalty), fmt.Sprint("linear-", horizon))
				}
			})
		}
	}
}

// autoregressionError fits a ridge regression on the latest rows to the first rows, and iterates it on the rest.
func autoregressionError(x *mat.Dense, fitted, order, horizon int, penalty float64) (squared float64) {
	rows, width := x.Dims()
	upTo := func(row int) []float64 { return x.RawMatrix().Data[(row+1-order)*width : (row+1)*width] }
	past := mat.NewDense(fitted-order, order*width, nil)
	for n := range fitted - order {
		past.SetRow(n, upTo(n+order-1))
	}
	weights, bias, err := decompose.Ridge(past, mat.DenseCopyOf(x.Slice(order, fitted, 0, width)), penalty)
	if err != nil {
		panic(err)
	}
	for row := fitted - 1; row+horizon < rows; row++ {
		path := slices.Clone(upTo(row))
		for n := range horizon * width {
			path = append(path, bias[n%width]+floats.Dot(weights.RawRowView(n%width), path[n/width*width:][:order*width]))
		}
		miss := floats.Distance(path[len(path)-width:], x.RawRowView(row+horizon), 2)
		squared += miss * miss / float64((rows-horizon-fitted+1)*width)
	}
	return squared
}

// BenchmarkAccuracyPlantHoles hides a tenth of the cells, and reports the error of filling them in standard deviations.
func BenchmarkAccuracyPlantHoles(b *testing.B) {
	for seed := range uint64(2) {
		b.Run(fmt.Sprint(seed), func(b *testing.B) {
			path, rng := shareddata.Path(b, "tennessee_eastman/d00_te.dat"), rand.New(rand.NewPCG(seed, 0))
			truth, data := sure(table.Load(path, table.Options{})), sure(table.Load(path, table.Options{}))
			for _, c := range data.Columns {
				for row := range c.Values {
					if rng.Float64() < 0.1 {
						c.Values[row] = math.NaN()
					}
				}
			}
			fit := sure(Fit(b.Context(), "lds", data, Settings{}, vb.Options{}))
			filled, squares, holes := sure(infer.Impute(b.Context(), fit, data, infer.Options{})).Mean, 0.0, 0.0
			for j, c := range truth.Columns {
				_, sd, _ := moments(truth, c.Values)
				for row, x := range c.Values {
					if miss := (filled.Columns[j].Values[row] - x) / sd; math.IsNaN(data.Columns[j].Values[row]) {
						squares, holes = squares+miss*miss, holes+1
					}
				}
			}
			b.ReportMetric(math.Sqrt(squares/holes), "error")
			b.ReportMetric(float64(fit.Sweeps()), "sweeps")
		})
	}
}
