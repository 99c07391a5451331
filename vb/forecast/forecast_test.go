package forecast_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/kalman"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/forecast"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func firstRows(t *table.Table, from, to int) *table.Table {
	return t.Take(expr.Table(to-from, func(i int) int { return from + i }))
}

func forecaster(fit *vb.Fit, o forecast.Options) *forecast.Forecaster {
	return must(must(forecast.NewFilter(fit, vb.Options{})).Forecaster(o))
}

func step(t *testing.T, f *forecast.Filter, data *table.Table, row int) {
	t.Helper()
	if err := f.Step(data, row); err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, row int, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("row %d: %s is %v, not %v", row, what, got, want)
	}
}

func TestFilterEqualsKalmanFilter(t *testing.T) {
	for lag := 1; lag <= 2; lag++ {
		s := kalman.Random(rand.New(rand.NewPCG(1, 1)), lag, 40, 1, 30)
		data, want := s.Table(), s.Solve()
		f := must(forecast.NewFilter(must(vb.Learn(t.Context(), s.Graph(), data, vb.Options{})), vb.Options{}))
		for row, state := range want.Filtered {
			step(t, f, data, row)
			near(t, "the cost", row, f.Cost(), want.Costs[row], 1e-8)
			got, filled := must(f.Marginal("state")), must(f.Marginal("y"))
			for i := range kalman.States {
				near(t, "a mean", row, got.Mean[i], state.Mean.AtVec(i), 1e-8)
				near(t, "a variance", row, got.SD[i]*got.SD[i], state.Covariance.At(i, i), 1e-8)
			}
			for j, y := range s.Y[row] {
				if math.IsNaN(y) {
					y, _ = s.Observe(state, j)
				}
				near(t, "a cell", row, filled.Mean[j], y, 1e-8)
			}
		}
	}
}

func TestForecastEqualsKalmanPrediction(t *testing.T) {
	const rows, horizon = 30, 5
	for lag := 1; lag <= 2; lag++ {
		s := kalman.Random(rand.New(rand.NewPCG(2, 2)), lag, 9, rows-9+horizon)
		for _, row := range s.Y[rows:] {
			floats.AddConst(math.NaN(), row)
		}
		all, want := s.Table(), s.Solve()
		fit, o := must(vb.Learn(t.Context(), s.Graph(), all, vb.Options{})), forecast.Options{Horizon: horizon, Quantiles: []float64{0.05}}
		got := flat(must(forecaster(fit, o).Ahead(t.Context(), firstRows(all, 0, rows), firstRows(all, rows, rows+horizon))))
		rolled := flat(must(forecaster(fit, o).Rolling(t.Context(), firstRows(all, 0, rows), all)))
		for n := range horizon * kalman.Channels {
			row := rows + n/kalman.Channels
			mean, variance := s.Observe(want.Predicted[row], n%kalman.Channels)
			sd := math.Sqrt(variance)
			near(t, "the mean", row, got.Mean[n], mean, 1e-8)
			near(t, "the sd", row, got.SD[n], sd, 1e-8)
			near(t, "the quantile", row, got.Quantiles[0][n], distuv.Normal{Mu: mean, Sigma: sd}.Quantile(0.05), 0.1*sd)
			if at := n + (rows-horizon)*kalman.Channels; row == rows+horizon-1 {
				near(t, "the rolling mean", row, rolled.Mean[at], mean, 1e-8)
				near(t, "the rolling sd", row, rolled.SD[at], sd, 0.03*sd)
			}
		}
		if _, err := forecaster(fit, o).Ahead(t.Context(), all, nil); err == nil || !strings.Contains(err.Error(), `inputs ["u"]`) {
			t.Errorf("without future inputs the error is %v", err)
		}
	}
}

func wave(rows int, holes float64) *table.Table {
	rng, y := rand.New(rand.NewPCG(3, 3)), make([]float64, 2*rows)
	for row := range rows {
		y[2*row], y[2*row+1] = math.Sin(float64(row)/2)+0.1*rng.NormFloat64(), rng.NormFloat64()
		if row > 8 && rng.Float64() < holes {
			y[2*row] = math.NaN()
		}
	}
	return table.FromRows([]string{"y", "u"}, y)
}

// The costs of rows given earlier ones add up to that of all, also where the lags leave rows out.
func TestRowCostsAddUpWithSparseLagsAndHoles(t *testing.T) {
	for _, latent := range []bool{false, true} {
		data := wave(80, 0.2)
		g := model.New(data)
		own := func(name string) model.Law {
			past := func(lag int, by float64) *model.Var { return nodes.Product(nodes.Delay(g.Ref(name), lag), g.Const(by)) }
			return nodes.Gaussian(nodes.Sum(past(2, 0.5), past(7, -0.3)), g.SD(0.5))
		}
		if latent {
			g.Observe("y", nodes.Gaussian(g.Latent("s", own("s"), model.Rows()), g.SD(0.3)))
		} else {
			g.Observe("y", own("y"))
		}
		fit := must(vb.Learn(t.Context(), g, data, vb.Options{}))
		f, total := must(forecast.NewFilter(fit, vb.Options{})), 0.0
		for row := range data.Rows() {
			step(t, f, data, row)
			total += f.Cost()
		}
		near(t, "the total", data.Rows(), total, fit.Cost, 1e-8)
	}
}

func nonlinearFit(t *testing.T, data *table.Table) *vb.Fit {
	g := model.New(data)
	past := nodes.Concat(nodes.Delay(g.Ref("s"), 1), g.Columns("u"))
	mean := nodes.MLP("dynamics", past, nodes.Network{Inputs: 3, Hidden: []int{4}, Outputs: 2})
	s := g.Latent("s", nodes.Gaussian(mean, nodes.Family(g, "step", 2, nil, nil)), model.Rows(2))
	g.Observe("y", nodes.Gaussian(nodes.Tanh(nodes.At(s, 0)), nodes.Family(g, "noise", 1, nil, nil)))
	return must(vb.Learn(t.Context(), g, data, vb.Options{Sweeps: 60}))
}

func TestRollingNeverUsesALaterRow(t *testing.T) {
	data, o := wave(60, 0.1), forecast.Options{Horizon: 4, Quantiles: []float64{0.9}}
	fit := nonlinearFit(t, data)
	whole := flat(must(forecaster(fit, o).Rolling(t.Context(), data, nil)))
	changed := wave(60, 0.1)
	for _, c := range changed.Columns {
		floats.AddConst(3, c.Values[35:])
	}
	for name, other := range map[string]*table.Table{"cut": firstRows(data, 0, 35), "changed": changed} {
		got := flat(must(must(must(forecast.NewFilter(fit, vb.Options{Threads: 1})).Forecaster(o)).Rolling(t.Context(), other, nil)))
		if !slices.Equal(got.Mean[:35], whole.Mean[:35]) || !slices.Equal(got.SD[:35], whole.SD[:35]) || !slices.Equal(got.Quantiles[0][:35], whole.Quantiles[0][:35]) {
			t.Errorf("forecasts differ when later rows are %s", name)
		}
		if len(got.Mean) > 35 && got.Mean[35] == whole.Mean[35] {
			t.Error("a forecast ignores its own row")
		}
	}
}

func TestFilterMemoryIsConstant(t *testing.T) {
	data := wave(200, 0.2)
	f := must(forecast.NewFilter(nonlinearFit(t, data), vb.Options{}))
	heldAfter := func(passes int) int64 {
		for row := range passes * data.Rows() {
			step(t, f, data, row%data.Rows())
		}
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	if early, late := heldAfter(1), heldAfter(20); late-early > 16<<10 {
		t.Errorf("the heap grew from %d to %d bytes", early, late)
	}
	runtime.KeepAlive(f)
}

// exp of a random walk is lognormal. One Gaussian would put its lower quantile below zero.
func TestPathsFollowASkewedFuture(t *testing.T) {
	data := table.FromRows([]string{"y"}, []float64{1, 1, 1})
	g := model.New(data)
	s := g.Latent("s", nodes.Gaussian(nodes.Delay(g.Ref("s"), 1), g.SD(0.25)), model.Rows()).StartAt(0)
	g.Observe("y", nodes.Gaussian(nodes.Exp(s), g.SD(1e-3)))
	o := forecast.Options{Horizon: 16, Quantiles: []float64{0.05, 0.95}}
	got := flat(must(forecaster(must(vb.Learn(t.Context(), g, data, vb.Options{})), o).Ahead(t.Context(), data, nil)))
	want := distuv.LogNormal{Sigma: 1}
	near(t, "the mean", 16, got.Mean[15], want.Mean(), 0.05)
	for i, p := range o.Quantiles {
		near(t, "a quantile's ratio", 16, got.Quantiles[i][15]/want.Quantile(p), 1, 0.1)
	}
}

// An uncertain drift makes the same error at every step, so its variance grows with the square of the horizon.
func TestPathsKeepTheirParameters(t *testing.T) {
	data := table.FromRows([]string{"y"}, []float64{0, 1, 3, 2, 4})
	g := model.New(data)
	drift := g.Latent("drift", nodes.Gaussian(g.Const(0), g.SD(1e4)))
	g.Observe("y", nodes.Gaussian(nodes.Sum(nodes.Delay(g.Ref("y"), 1), drift), g.SD(1)))
	got := flat(must(forecaster(must(vb.Learn(t.Context(), g, data, vb.Options{})), forecast.Options{Horizon: 20}).Ahead(t.Context(), data, nil)))
	near(t, "the mean", 20, got.Mean[19], 24, 1e-4)
	near(t, "the variance", 20, got.SD[19]*got.SD[19], 20+400.0/4, 1e-2)
}

func TestFilterOfAStaticModelGivesTheFitsRows(t *testing.T) {
	data := wave(100, 0.1)
	g := model.New(data)
	s := g.Latent("s", nodes.Gaussian(g.Const(0), g.SD(1)), model.Rows())
	signal := nodes.Product(nodes.Asinh(s), g.Latent("w", nodes.Gaussian(g.Const(1), g.SD(1)), model.Global(2)))
	g.Observe("data", nodes.Gaussian(signal, g.SD(0.3, 1)), "y", "u")
	fit := must(vb.Learn(t.Context(), g, data, vb.Options{}))
	f, want := must(forecast.NewFilter(fit, vb.Options{})), must(must(fits.Restore(fit, vb.Options{})).Marginals("s"))[0]
	for row := range data.Rows() {
		step(t, f, data, row)
		got := must(f.Marginal("s"))
		near(t, "the mean", row, got.Mean[0], want.Mean[row], 0.01)
		near(t, "the sd", row, got.SD[0], want.SD[row], 0.01)
	}
}

func TestFaultyRowsAreRefused(t *testing.T) {
	data := wave(40, 0)
	f := must(forecast.NewFilter(nonlinearFit(t, data), vb.Options{}))
	step(t, f, data, 0)
	for want, row := range map[string]*table.Table{
		`row 2: column "y": the value is infinite`:       table.FromRows([]string{"y", "u"}, []float64{math.Inf(1), 0}),
		`row 2: column "u": an input cannot have a hole`: table.FromRows([]string{"y", "u"}, []float64{0, math.NaN()}),
		`"u"`: table.FromRows([]string{"y"}, []float64{0}),
	} {
		if err := f.Step(row, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, not %s", err, want)
		}
	}
	step(t, f, data, 1)
	for _, o := range []forecast.Options{{}, {Horizon: 1, Paths: -1}, {Horizon: 1, Quantiles: []float64{1}}, {Horizon: 1e6, Paths: 1e6}} {
		p, err := f.Forecaster(o)
		if err == nil {
			_, err = p.Last(nil)
		}
		if err == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}

// The state's sign shows only weakly, and hardly any noise lets it cross zero: one Gaussian would stay on its side.
func TestFilterRegainsALostTrack(t *testing.T) {
	var values []float64
	for row := range 60 {
		s := 2.0 - 4*float64(row/30)
		values = append(values, float64(row/30), s*s, s)
	}
	data := table.FromRows([]string{"run", "square", "plain"}, values)
	g := model.New(data)
	g.Sequence = "run"
	s := g.Latent("s", nodes.Gaussian(nodes.Delay(g.Ref("s"), 1), g.SD(0.01)), model.Rows())
	g.Observe("square", nodes.Gaussian(nodes.Product(s, s), g.SD(0.1)))
	g.Observe("plain", nodes.Gaussian(s, g.SD(0.5)))
	e := must(engine.New(g, data, engine.Options{}))
	if err := e.Set("s", data.Columns[2].Values, nil); err != nil {
		t.Fatal(err)
	}
	f := must(forecast.NewFilter(must(fits.From(e.Complete(t.Context(), engine.Stage{Name: "learning"}))), vb.Options{}))
	unannounced := &table.Table{Columns: data.Columns[1:]} // the change of sign comes with no change of sequence
	for row, want := range data.Columns[2].Values {
		if step(t, f, unannounced, row); row < 30 || row > 32 {
			near(t, "the state", row, must(f.Marginal("s")).Mean[0], want, 0.05)
		}
	}
}

// rowMajor holds a table's numbers one row after another.
func rowMajor(t *table.Table) (values []float64) {
	for row := range t.Rows() {
		for _, c := range t.Columns {
			values = append(values, c.Values[row])
		}
	}
	return values
}

type flatForecast struct {
	Mean, SD  []float64
	Quantiles [][]float64
}

func flat(e vb.Estimate) flatForecast {
	f := flatForecast{Mean: rowMajor(e.Mean), SD: rowMajor(e.SD)}
	for _, t := range e.Quantiles {
		f.Quantiles = append(f.Quantiles, rowMajor(t))
	}
	return f
}
