package models_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/shareddata"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/vb"
)

func problem(t *testing.T, kind string, seed uint64, rows int) simulate.Problem {
	t.Helper()
	p, err := simulate.Make(kind, seed, rows)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func fitStock(t *testing.T, name string, data *table.Table, s models.Settings, o vb.Options) *vb.Fit {
	t.Helper()
	fit, err := models.Fit(t.Context(), name, data, s, o)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return fit
}

func means(t *testing.T, fit *vb.Fit, node string) []float64 {
	t.Helper()
	marginals, err := fit.Marginals(node)
	if err != nil {
		t.Fatal(err)
	}
	return marginals[0].Mean
}

func sourceTable(t *testing.T, fit *vb.Fit) *table.Table {
	t.Helper()
	return table.FromRows(fit.Graph.Var("sources").ElementNames(), means(t, fit, "sources"))
}

func TestSourcesAreSeparated(t *testing.T) {
	for _, c := range []struct {
		model, kind string
		least       float64 // dB, about the lowest over ten other seeds; a failed optimum of pnl has 7
	}{{"nifa", "mild", 17.3}, {"pnl", "pnl", 13.5}, {"ifa", "linear", 19.3}} {
		p := problem(t, c.kind, 101, 1000)
		fit := fitStock(t, c.model, p.Data, models.Settings{Sources: len(p.Sources.Columns)}, vb.Options{})
		if snr, err := simulate.SNR(p.Sources, sourceTable(t, fit)); err != nil || snr < c.least || !fit.Converged {
			t.Errorf("%s on %s: %.1f dB, converged: %v (%v)", c.model, c.kind, snr, fit.Converged, err)
		}
	}
}

func TestTheNoiseOfAHelixIsFound(t *testing.T) {
	for seed := range uint64(6) {
		name := []string{"nfa", "nifa"}[seed%2]
		fit := fitStock(t, name, problem(t, "helix", 101+seed, 1000).Data, models.Settings{Sources: 1}, vb.Options{})
		for _, sd := range means(t, fit, "noise_sd") {
			if math.Abs(sd/0.05-1) > 0.15 {
				t.Errorf("%s, seed %d: a noise sd is %v, want 0.05", name, 101+seed, sd)
			}
		}
	}
}

func publicTable(t *testing.T, name string, columns ...string) *table.Table {
	t.Helper()
	data, err := table.Load(shareddata.Path(t, name), table.Options{Columns: columns})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestOneSourceCarriesTheFoetalBeats(t *testing.T) {
	beats := []int{87, 202, 316, 430, 542, 656, 768, 880, 993, 1105, 1216, 1328, 1438, 1549, 1661, 1772, 1883, 1994, 2106, 2218, 2330, 2442}
	fit := fitStock(t, "nifa", publicTable(t, "foetal_ecg/foetal_ecg.dat", "2-9"), models.Settings{Sources: 7}, vb.Options{})
	most := 0
	for _, source := range sourceTable(t, fit).Columns {
		for _, sign := range []float64{1, -1} { // count the beats among the 22 highest peaks, to 32 ms
			height, found := slices.Clone(source.Values), 0
			floats.AddConst(-stat.Mean(height, nil), height)
			floats.Scale(sign, height)
			for range beats {
				peak := floats.MaxIdx(height)
				clear(height[max(peak-30, 0):min(peak+30, len(height))])
				if slices.ContainsFunc(beats, func(beat int) bool { return beat >= peak-8 && beat <= peak+8 }) {
					found++
				}
			}
			most = max(most, found)
		}
	}
	if most < len(beats) {
		t.Errorf("the best source has %d of the %d beats", most, len(beats))
	}
}

func TestNetworkDoesAsWellAsTheLinearModelOnAPlant(t *testing.T) {
	data, s := publicTable(t, "tennessee_eastman/d00_te.dat"), models.Settings{Sources: 6, Hidden: 12}
	linear := fitStock(t, "fa", data, models.Settings{Sources: s.Sources}, vb.Options{})
	if network := fitStock(t, "nfa", data, s, vb.Options{}); network.Cost > linear.Cost+100 {
		t.Errorf("nfa costs %v, and fa %v", network.Cost, linear.Cost)
	}
}

func TestPlantDataConverge(t *testing.T) {
	for name, sources := range map[string]int{"gas_turbine/gt_2015.csv": 2, "tennessee_eastman/d00_te.dat": 4} {
		if fit := fitStock(t, "nfa", publicTable(t, name), models.Settings{Sources: sources}, vb.Options{}); !fit.Converged {
			t.Errorf("%s has not converged after %d sweeps", name, fit.Sweeps())
		}
	}
}

func TestARareSourceIsKept(t *testing.T) {
	rng := rand.New(rand.NewPCG(103, 0))
	var sources, channels []float64
	for range 1000 {
		steady, rare := 2*rng.Float64()-1, 0.0
		if rng.Float64() < 0.015 {
			rare = 3 + rng.NormFloat64()
		}
		sources = append(sources, steady, rare)
		for j := range 6 {
			channels = append(channels, math.Asinh(steady*math.Cos(float64(j))+rare*math.Sin(float64(j)))+0.05*rng.NormFloat64())
		}
	}
	fit := fitStock(t, "nifa", table.FromRows(strings.Fields("a b c d e f"), channels), models.Settings{Sources: 2}, vb.Options{})
	if snr, err := simulate.SNR(table.FromRows([]string{"steady", "rare"}, sources), sourceTable(t, fit)); err != nil || snr < 16 {
		t.Errorf("the SNR is %.1f dB (%v)", snr, err)
	}
}

func smallMixture(t *testing.T, rows int) *table.Table {
	t.Helper()
	p, err := simulate.Mixture{Sources: 2, Hidden: 6, Channels: 6, WeightSD: 1, BiasSD: 1, NoiseSD: 0.1}.Make(102, rows)
	if err != nil {
		t.Fatal(err)
	}
	return p.Data
}

func changed(data *table.Table, f func(row, column int, x float64) float64) *table.Table {
	out := &table.Table{}
	for j, c := range data.Columns {
		values := make([]float64, len(c.Values))
		for i, x := range c.Values {
			values[i] = f(i, j, x)
		}
		out.Columns = append(out.Columns, table.Column{Name: c.Name, Values: values})
	}
	return out
}

func TestUnitsDoNotMatter(t *testing.T) {
	data := smallMixture(t, 400)
	scaled := changed(data, func(_, _ int, x float64) float64 { return 1000*x + 1e6 })
	for _, name := range []string{"fa", "nifa"} {
		a, b := fitStock(t, name, data, models.Settings{Sources: 2}, vb.Options{}), fitStock(t, name, scaled, models.Settings{Sources: 2}, vb.Options{})
		for j, source := range sourceTable(t, a).Columns {
			if r := stat.Correlation(source.Values, sourceTable(t, b).Columns[j].Values, nil); r < 0.999 {
				t.Errorf("%s: source %d correlates by %v", name, j, r)
			}
		}
		if gap := b.Cost - a.Cost - 400*6*math.Log(1000); math.Abs(gap) > 30 {
			t.Errorf("%s: the costs differ by %v more than the units", name, gap)
		}
		if ratio := means(t, b, "noise_sd")[0] / means(t, a, "noise_sd")[0]; math.Abs(ratio/1000-1) > 0.02 {
			t.Errorf("%s: the noise sds have the ratio %v", name, ratio)
		}
	}
}

func TestDegenerateDataGiveAFiniteFit(t *testing.T) {
	data := smallMixture(t, 60)
	replace := func(where func(row, column int) bool, value func(row, column int) float64) *table.Table {
		return changed(data, func(i, j int, x float64) float64 {
			if where(i, j) {
				return value(i, j)
			}
			return x
		})
	}
	hole := func(_, _ int) float64 { return math.NaN() }
	for fault, data := range map[string]*table.Table{
		"identical rows":    data.Take(make([]int, 40)),
		"one row":           data.Take([]int{0}),
		"a constant column": replace(func(_, j int) bool { return j == 2 }, func(_, _ int) float64 { return 7 }),
		"rank one":          replace(func(_, j int) bool { return j > 0 }, func(i, _ int) float64 { return data.Columns[0].Values[i] }),
		"an empty column":   replace(func(_, j int) bool { return j == 1 }, hole),
		"an empty row":      replace(func(i, _ int) bool { return i == 5 }, hole),
	} {
		for _, name := range []string{"fa", "ifa", "nifa", "pnl"} {
			fit, err := models.Fit(t.Context(), name, data, models.Settings{Sources: 3}, vb.Options{Sweeps: 800})
			if err != nil {
				t.Errorf("%s on %s: %v", name, fault, err)
				continue
			}
			if floor := -12 * float64(data.Rows()*6); !(fit.Cost > floor) || floats.HasNaN(means(t, fit, "sources")) {
				t.Errorf("%s on %s: the cost is %v", name, fault, fit.Cost)
			}
		}
	}
	if _, err := models.Fit(t.Context(), "nfa", data, models.Settings{Sources: 7}, vb.Options{}); err == nil || !strings.Contains(err.Error(), "from 1 to 6 sources") {
		t.Errorf("with more sources than channels the error is %v", err)
	}
}

func TestAStockFitResumesExactly(t *testing.T) {
	data, s := smallMixture(t, 200), models.Settings{Sources: 2, Hidden: 8}
	for _, c := range []struct {
		model       string
		first, more int
		tolerance   float64
	}{{"fa", 10, 10, vb.Never}, {"nifa", 10, 10, vb.Never}, {"nifa", 500, 40, vb.Never}, {"nfa", 150, 400, 0}} {
		if s.Hidden = 8; c.model == "fa" {
			s.Hidden = 0
		}
		var file bytes.Buffer
		if err := fitStock(t, c.model, data, s, vb.Options{Sweeps: c.first, Tolerance: c.tolerance}).Write(&file); err != nil {
			t.Fatal(err)
		}
		fit, err := vb.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err == nil {
			fit, err = models.Resume(t.Context(), fit, vb.Options{Sweeps: c.more, Tolerance: c.tolerance})
		}
		if err != nil {
			t.Fatal(err)
		}
		whole := fitStock(t, c.model, data, s, vb.Options{Sweeps: c.first + c.more, Tolerance: c.tolerance})
		if !reflect.DeepEqual(fit.Posterior, whole.Posterior) || c.tolerance == vb.Never && fit.Sweeps() != c.first+c.more {
			t.Errorf("%+v: resumed it costs %v after %d sweeps, and unbroken %v", c, fit.Cost, fit.Sweeps(), whole.Cost)
		}
	}
}

func TestSelectFindsTheNumberOfSources(t *testing.T) {
	selection, err := models.Select(t.Context(), "nifa", smallMixture(t, 300), models.Settings{Activation: "asinh"}, vb.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, chosen, err := models.Describe(selection.Best); err != nil || chosen.Sources != 2 {
		t.Errorf("it chose %d sources, of %+v (%v)", chosen.Sources, selection.Tried, err)
	}
}

func TestAFitIsResumedOnMoreRows(t *testing.T) {
	few := fitStock(t, "nfa", smallMixture(t, 200), models.Settings{Sources: 2}, vb.Options{})
	more, err := models.Resume(t.Context(), few, vb.Options{}, models.WithData(smallMixture(t, 800)))
	if err != nil {
		t.Fatal(err)
	}
	if sd := means(t, more, "noise_sd")[0]; !more.Converged || more.Data.Rows() != 800 || math.Abs(sd-0.1) > 0.015 {
		t.Errorf("converged: %v, on %d rows, with a noise sd of %v", more.Converged, more.Data.Rows(), sd)
	}
}

func ExampleFit() {
	p, err := simulate.Make("helix", 1, 500)
	if err != nil {
		log.Fatal(err)
	}
	fit, err := models.Fit(context.Background(), "nfa", p.Data, models.Settings{Sources: 1}, vb.Options{})
	if err != nil {
		log.Fatal(err)
	}
	noise, err := fit.Marginals("noise_sd")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("noise sd %.2f\n", noise[0].Mean[2])
	// Output: noise sd 0.05
}
