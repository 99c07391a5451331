package models

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/forecast"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func after(data *table.Table, rows int) *table.Table {
	return data.Take(expr.Table(data.Rows()-rows, func(row int) int { return rows + row }))
}

// rollingError is the mean squared error of rolling forecasts of the observed columns, but for those made in the
// first rows, and the share of values inside their 90% intervals.
func rollingError(t testing.TB, fit *vb.Fit, data *table.Table, horizon, skipped int) (squared, covered float64) {
	p := sure(sure(forecast.NewFilter(fit, vb.Options{})).Forecaster(forecast.Options{Horizon: horizon, Quantiles: []float64{0.05, 0.95}}))
	f, width := sure(p.Rolling(t.Context(), data, data)), len(p.Columns())
	count := float64((data.Rows() - horizon - skipped) * width)
	for j, name := range p.Columns() {
		for row, x := range sure(data.Column(name)).Values[skipped+horizon:] {
			at := func(t *table.Table) float64 { return t.Columns[j].Values[skipped+row] }
			squared += (x - at(f.Mean)) * (x - at(f.Mean)) / count
			covered += expr.Less(at(f.Quantiles[0]), x) * expr.Less(x, at(f.Quantiles[1])) / count
		}
	}
	return squared, covered
}

// Kernel ridge regression on ten lags has errors of about 0.03 and 0.66.
func TestNDFAForecastsLorenz(t *testing.T) {
	data := sure(simulate.Make("lorenz", 7, 1200)).Data
	fit := sure(Fit(t.Context(), "ndfa", leading(data, 1000), Settings{Sources: 9}, vb.Options{Sweeps: 450}))
	for horizon, most := range map[int]float64{1: 0.017, 10: 0.2} {
		squared, covered := rollingError(t, fit, after(data, 990), horizon, 10)
		if t.Logf("%d steps: error %.4f, coverage %.2f", horizon, squared, covered); !(squared < most && covered > 0.8 && covered < 0.96) {
			t.Fail()
		}
	}
}

// oscillator is one channel of a damped oscillator that an input drives a row late, in sequences of the given length.
func oscillator(rows, length int, unit, offset float64) *table.Table {
	rng := rand.New(rand.NewPCG(1, 1))
	var values []float64
	var now, before, u float64
	for row := range rows {
		if row%length == 0 {
			now, before, u = rng.NormFloat64(), 0, 0
		}
		now, before, u = 1.6*now-0.8*before+0.5*u+0.05*rng.NormFloat64(), now, rng.NormFloat64()
		values = append(values, float64(row/length), offset+unit*u, offset+unit*(now+0.05*rng.NormFloat64()))
	}
	return table.FromRows([]string{"run", "u", "y"}, values)
}

var driven = Settings{Sources: 3, Sequence: "run", Inputs: []string{"u"}}

// The best forecast has a squared error of about 0.013, and one that ignores the input 0.27.
func TestLDSLearnsHiddenStatesAndInputsInAnyUnits(t *testing.T) {
	for _, unit := range []float64{1, 1000} {
		offset := (unit - 1) * 1000
		fit := sure(Fit(t.Context(), "lds", oscillator(600, 150, unit, offset), driven, vb.Options{}))
		if squared, _ := rollingError(t, fit, oscillator(500, 500, unit, offset), 1, 10); !(squared < 0.018*unit*unit) {
			t.Errorf("in units of %v the squared error is %v", unit, squared/unit/unit)
		}
	}
}

func TestLongSeriesStartOnTheirFirstRows(t *testing.T) {
	data := oscillator(2*firstRows+500, 3000, 1, 0)
	fit := sure(Fit(t.Context(), "lds", data, driven, vb.Options{Sweeps: 400}))
	if squared, _ := rollingError(t, fit, leading(data, 500), 1, 10); fit.Data.Rows() != data.Rows() || !(squared < 0.018) {
		t.Errorf("the fit has %d rows and the squared error %v", fit.Data.Rows(), squared)
	}
}

func TestDynamicModelsResumeExactly(t *testing.T) {
	data := oscillator(200, 70, 1, 0)
	for _, name := range []string{"lds", "ndfa"} {
		for _, tolerance := range []float64{0, vb.Never} {
			whole := sure(Fit(t.Context(), name, data, driven, vb.Options{Sweeps: 330, Tolerance: tolerance}))
			if tolerance == vb.Never && whole.Sweeps() != 330 {
				t.Errorf("%s took %d sweeps", name, whole.Sweeps())
			}
			for _, first := range []int{30, 310} {
				var file bytes.Buffer
				if err := sure(Fit(t.Context(), name, data, driven, vb.Options{Sweeps: first, Tolerance: tolerance})).Write(&file); err != nil {
					t.Fatal(err)
				}
				part := sure(vb.Read(bytes.NewReader(file.Bytes()), int64(file.Len())))
				if part.Converged {
					continue
				}
				rest := sure(Resume(t.Context(), part, vb.Options{Sweeps: 330 - first, Tolerance: tolerance}))
				if len(part.Data.Columns) != 3 || !slices.Equal(rest.Trace, whole.Trace) {
					t.Errorf("%s, tolerance %v, stopped at %d: the cost is %v, not %v", name, tolerance, first, rest.Cost, whole.Cost)
				}
			}
		}
	}
}

func TestDynamicModelsOnDegenerateData(t *testing.T) {
	hole := math.NaN()
	for what, values := range map[string][]float64{
		"two rows":        {1, 2, 3, 5},
		"identical rows":  {1, 2, 1, 2, 1, 2, 1, 2},
		"an empty column": {1, hole, 2, hole, 4, hole, 3, hole},
		"empty rows":      {hole, hole, 1, 2, hole, hole, 3, 1, hole, hole},
	} {
		for _, name := range []string{"lds", "ndfa"} {
			data := table.FromRows([]string{"a", "b"}, values)
			fit, err := Fit(t.Context(), name, data, Settings{}, vb.Options{Sweeps: 400})
			if err != nil || math.IsNaN(fit.Cost) || math.IsInf(fit.Cost, 0) {
				t.Fatalf("%s on %s: %v", name, what, err)
			}
			p := sure(sure(forecast.NewFilter(fit, vb.Options{})).Forecaster(forecast.Options{Horizon: 3}))
			if f, err := p.Ahead(t.Context(), data, nil); err != nil || floats.HasNaN(f.SD.Columns[0].Values) || floats.HasNaN(f.SD.Columns[1].Values) {
				t.Errorf("%s on %s: the forecast is %v: %v", name, what, f, err)
			}
		}
	}
	_, err := Fit(t.Context(), "lds", table.FromRows([]string{"a"}, []float64{1}), Settings{}, vb.Options{})
	if err == nil || !strings.Contains(err.Error(), "longest sequence has only 1") {
		t.Errorf("on one row the error is %v", err)
	}
}

func TestBridgingStaysInsideSequences(t *testing.T) {
	hole := math.NaN()
	x := mat.NewDense(9, 1, []float64{hole, 1, hole, hole, 4, hole, hole, 7, hole})
	bridge(x, []int{0, 1, 2, 3, 4, 5, 0, 1, 0})
	if want := []float64{1, 1, 2, 3, 4, 4, 7, 7, 0}; !floats.EqualApprox(x.RawMatrix().Data, want, 1e-12) {
		t.Errorf("the bridged channel is %v", x.RawMatrix().Data)
	}
}
