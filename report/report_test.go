package report

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/models/separate"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

var brief = vb.Options{Sweeps: 60, Tolerance: vb.Never, Threads: 1}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// render checks a report's figures by name, and returns its page.
func render(t *testing.T, r *Report, figures string) string {
	t.Helper()
	var names []string
	for _, f := range r.Figures {
		names = append(names, f.Name)
		var svg bytes.Buffer
		if err := f.Write(&svg, "svg"); err != nil || strings.Contains(svg.String(), "NaN") || strings.Contains(svg.String(), "Inf") {
			t.Errorf("%s holds a number that is not finite, or failed: %v", f.Name, err)
		}
		for d, err := xml.NewDecoder(&svg), error(nil); !errors.Is(err, io.EOF); _, err = d.Token() {
			if err != nil {
				t.Fatalf("%s: %v", f.Name, err)
			}
		}
	}
	if got := strings.Join(names, " "); got != figures {
		t.Errorf("the figures are %q, not %q", got, figures)
	}
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func learn(t testing.TB, g *model.Graph, data *table.Table) *vb.Fit {
	return must(vb.Learn(t.Context(), g, data, vb.Options{Threads: 1}))
}

func TestSourceModelWithAwkwardChannels(t *testing.T) {
	data := must(simulate.Make("helix", 1, 200)).Data
	data.Columns[0].Name, data.Columns[1].Name = `</text><script>alert(1)</script>`, "a\x00\n\xff"+strings.Repeat("long", 500)
	for row := 20; row < 60; row++ {
		data.Columns[2].Values[row] = math.NaN()
	}
	data.Columns = append(data.Columns, table.Column{Name: "stuck", Values: slices.Repeat([]float64{0.1}, 200)},
		table.Column{Name: "empty", Values: slices.Repeat([]float64{math.NaN()}, 200)})
	r := must(New(t.Context(), must(models.Fit(t.Context(), "nfa", data, models.Settings{Sources: 2}, brief)), brief))
	r.Title = "<b>"
	page := render(t, r, "energy sources pairs reconstruction noise cost graph")
	for _, absent := range []string{"<script", "<b>", "src=", "url(", "<?xml"} {
		if strings.Contains(page, absent) {
			t.Errorf("the page holds %q", absent)
		}
	}
	for _, present := range []string{"&lt;/text&gt;", "stuck", "Learning stopped"} {
		if !strings.Contains(page, present) {
			t.Errorf("the page lacks %q", present)
		}
	}
	folder := filepath.Join(t.TempDir(), "new")
	r.Figures = r.Figures[:1]
	if err := r.SaveFigures(folder, "png"); err != nil {
		t.Fatal(err)
	}
	if picture := must(png.DecodeConfig(bytes.NewReader(must(os.ReadFile(filepath.Join(folder, "energy.png")))))); picture.Width != 1680 {
		t.Error("width", picture.Width)
	}
	if err := r.SaveFigures(folder, "gif"); err == nil {
		t.Error("a figure was saved as a GIF")
	}
}

// groups has y = the effect of one of n groups + noise of sd 0.5.
func groups(rows, n int) (*model.Graph, *table.Table) {
	rng := rand.New(rand.NewPCG(1, 2))
	label, y := table.Column{Name: "site"}, table.Column{Name: "y"}
	for row := range rows {
		label.Text, y.Values = append(label.Text, fmt.Sprint("site ", row%n)), append(y.Values, math.Sin(float64(row%n))+0.5*rng.NormFloat64())
	}
	data := &table.Table{Columns: []table.Column{label, y}}
	g := model.New(data)
	site := g.Index("site")
	effect := g.Latent("effect", nodes.Gaussian(g.Const(0), g.Latent("spread", nodes.Gaussian(g.Const(0), g.SD(2)))), model.Global(n))
	effect.Labels = site.Levels
	g.Observe("y", nodes.Gaussian(nodes.Gather(effect, site), g.Latent("noise", nodes.Gaussian(g.Const(0), g.SD(2)))))
	return g, data
}

func TestHierarchicalModel(t *testing.T) {
	g, data := groups(4000, 200)
	f := learn(t, g, data)
	page := render(t, must(New(t.Context(), f, brief)), "intervals reconstruction noise cost graph")
	for _, present := range []string{">site 10<", "exp(noise)", "leave out all or part of effect"} {
		if !strings.Contains(page, present) {
			t.Errorf("the page lacks %q", present)
		}
	}
	channels, _, err := predict(must(fits.Restore(f, brief)), data)
	if err != nil {
		t.Fatal(err)
	}
	// Fitting a mean to each group of 20 takes about a twentieth of the noise's variance out of the residual.
	if c := channels[0]; math.Abs(c.noise-0.5) > 0.02 || math.Abs(c.residual/c.noise-math.Sqrt(0.95)) > 0.005 {
		t.Errorf("noise %v, residual %v", c.noise, c.residual)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(ended, f, brief); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestSizeDoesNotGrowWithRows(t *testing.T) {
	size := func(rows int) int {
		g, data := groups(rows, 4)
		return len(render(t, must(New(t.Context(), learn(t, g, data), brief)), "intervals reconstruction noise cost graph"))
	}
	if small, large := size(2000), size(100_000); large > small*12/10 {
		t.Errorf("the page grew from %d to %d bytes", small, large)
	}
}

func TestDynamicModels(t *testing.T) {
	rng, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 100)
	for row := 1; row < len(y); row++ {
		y[row] = y[row-1] + rng.NormFloat64()
	}
	data := table.FromRows([]string{"y"}, y)
	g := model.New(data)
	g.Observe("y", nodes.Gaussian(g.Latent("state", nodes.Gaussian(nodes.Delay(g.Ref("state"), 1), g.SD(1)), model.Rows()), g.SD(0.3)))
	if page := render(t, must(New(t.Context(), learn(t, g, data), brief)), "rows reconstruction noise cost graph"); !strings.Contains(page, "stroke-dasharray") {
		t.Error("the graph has no dashed arrow")
	}
	g = model.New(data)
	g.Observe("y", nodes.Gaussian(nodes.Delay(g.Ref("y"), 2), g.Latent("noise", nodes.Gaussian(g.Const(0), g.SD(2)))))
	channels, _, err := predict(must(fits.Restore(learn(t, g, data), brief)), data)
	if err != nil || !math.IsNaN(channels[0].fitted[1]) || !slices.Equal(channels[0].fitted[2:], y[:98]) {
		t.Errorf("the predictions are not the values two rows earlier: %v, %v", channels, err)
	}
}

func TestDistortions(t *testing.T) {
	data := must(simulate.Make("pnl", 1, 100)).Data
	g := model.New(data)
	sources := g.Latent("sources", nodes.Gaussian(g.Const(0), g.SD(1)), model.Rows(1))
	mixed := nodes.Linear(sources, g.Latent("mixing", nodes.Gaussian(g.Const(0), g.SD(1)), model.Global(1, 8))).As("mixed")
	g.Observe("data", nodes.Gaussian(nodes.Tanh(mixed).As("signal"), g.SD(0.5)), data.NumericNames()...)
	render(t, must(New(t.Context(), learn(t, g, data), brief)), "energy sources distortions intervals reconstruction noise cost graph")
}

func TestMixtureIsReconstructedByItsClusters(t *testing.T) {
	rng, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 200)
	for row := range y {
		y[row] = 20*float64(row%2) + rng.NormFloat64()
	}
	f := must(models.Fit(t.Context(), "mixture", table.FromRows([]string{"y"}, y), models.Settings{Components: 2}, vb.Options{Threads: 1}))
	render(t, must(New(t.Context(), f, brief)), "rows intervals reconstruction noise cost graph")
	channels, _, err := predict(must(fits.Restore(f, brief)), f.Data)
	if err != nil || math.Abs(channels[0].residual-1) > 0.2 || math.Abs(channels[0].noise-1) > 0.2 {
		t.Error(channels, err)
	}
}

func TestClasses(t *testing.T) {
	data := &table.Table{Columns: []table.Column{{Name: "state", Text: []string{"on", "off", "", "idle", "on", "on"}}}}
	g := model.New(data)
	g.Observe("state", nodes.Categorical(g.Latent("logits", nodes.Gaussian(g.Const(0), g.SD(1)), model.Global(3))))
	render(t, must(New(t.Context(), learn(t, g, data), brief)), "intervals reconstruction cost graph")
}

func TestSeparator(t *testing.T) {
	data := must(simulate.Make("som", 1, 200)).Data
	data.Columns[0].Values[3] = math.NaN()
	render(t, OfSeparator(must(separate.Fit(t.Context(), "fastica", data, separate.Options{}))), "sources pairs")
}

func TestEnergyOfACurve(t *testing.T) {
	// Two columns of correlation r have the principal variances 1 + r and 1 - r.
	pair := table.FromRows([]string{"a", "b"}, []float64{1, 10, 2, 30, 3, 20, 4, 40})
	if got := must(linearEnergy(pair, 5)); len(got) != 1 || math.Abs(got[0]-(1-0.8)/2) > 1e-12 {
		t.Error(got)
	}
	var parabola []float64
	for i := range 200 {
		x := float64(i)/100 - 0.7
		parabola = append(parabola, x, x*x)
	}
	o := brief
	o.Sweeps = refitSweeps
	c := must(energyCurves(t.Context(), table.FromRows([]string{"a", "b"}, parabola), []int{1}, models.Settings{}, o))
	if c.nonlinear[0] > c.linear[0]/4 {
		t.Errorf("a network leaves %v of a parabola, and a line %v", c.nonlinear, c.linear)
	}
}

func TestChapter(t *testing.T) {
	o := ChapterOptions{Options: brief, Rows: 300, Plant: must(simulate.Make("pnl", 1, 100)).Data, PlantSources: 2}
	o.Sweeps = 150
	r, results, err := Chapter(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	render(t, r, "som gtm fastica rotated final cost energy sources reconstruction")
	find := func(problem, method string, sources int) Result {
		return results[slices.IndexFunc(results, func(r Result) bool { return r.Problem == problem && r.Method == method && r.Sources == sources })]
	}
	if !(find("som", "som", 2).SNR > find("som", "fastica", 2).SNR && find("mild", "nfa", 8).Cost < find("mild", "nfa", 5).Cost &&
		find("plant", "nfa", 1).RemainingEnergy < find("plant", "pca", 1).RemainingEnergy) {
		t.Error(results)
	}
	for _, bad := range []ChapterOptions{{Rows: 5}, {Problem: "som"}, {PlantSources: 2}, {Plant: o.Plant, PlantSources: 8}, {Plant: &table.Table{}}} {
		if _, _, err := Chapter(t.Context(), bad); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func BenchmarkMillionRows(b *testing.B) {
	o := vb.Options{Sweeps: 1, Tolerance: vb.Never}
	f := must(models.Fit(b.Context(), "nfa", must(simulate.Make("mild", 1, 1_000_000)).Data, models.Settings{Sources: 8}, o))
	var page bytes.Buffer
	for b.Loop() {
		page.Reset()
		if err := must(New(b.Context(), f, vb.Options{})).WriteHTML(&page); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(page.Len())/1e6, "MB/page")
}
