package vb_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

func TestSummaryOfAConjugateMeanAndOfScales(t *testing.T) {
	data := table.FromRows([]string{"y", "z"}, []float64{1, 3, 2, -1, 6, 0.5, 3, 2})
	g := model.New(data)
	g.Observe("y", nodes.Gaussian(g.Latent("mu", nodes.Gaussian(g.Const(0), g.SD(1))), g.SD(1)))
	noise := g.Latent("noise", nodes.Gaussian(g.Const(0), g.SD(1)))
	g.Observe("z", nodes.Gaussian(g.Latent("centre", nodes.Gaussian(g.Const(0), g.SD(5))), noise))
	nodes.Exp(noise).As("sd")
	fit, err := vb.Learn(t.Context(), g, data, vb.Options{})
	if err != nil {
		t.Fatal(err)
	}
	all, err := fit.Summarise(0.95, vb.Options{})
	if err != nil || len(all) != 4 {
		t.Fatal(all, err)
	}
	mu, scale, sd := all[0], all[1].Scale, all[3]
	if mu.Scale != nil || scale == nil {
		t.Fatal("only the log sd should also be given as an sd")
	}
	for what, pair := range map[string][2]float64{
		"the mean":         {mu.Mean[0], 12.0 / 5},
		"the upper end":    {mu.Upper[0], 12.0/5 + 1.959964/math.Sqrt(5)},
		"the scale's mean": {scale.Mean[0], sd.Mean[0]},
		"the scale's sd":   {scale.SD[0], sd.SD[0]},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-5 {
			t.Errorf("%s is %v, want %v", what, pair[0], pair[1])
		}
	}
	if text, err := json.Marshal(vb.Spread{Mean: []float64{1, math.Inf(1)}}.Mean); string(text) != "[1,null]" {
		t.Errorf("got %s, %v", text, err)
	}
}

// The data fix only a + b, so q alone is far too sure of each: a is 0 ± 2 and b is its opposite.
func TestDerivedValuesOfACorrectedLatent(t *testing.T) {
	data := table.FromRows([]string{"y"}, []float64{0})
	g := model.New(data)
	prior := nodes.Gaussian(g.Const(0), g.SD(math.Sqrt(8)))
	a, b := g.Latent("a", prior), g.Latent("b", prior)
	g.Observe("y", nodes.Gaussian(nodes.Sum(a, b), g.SD(0.01)))
	nodes.Exp(a).As("exp")
	nodes.Reciprocal(nodes.Exp(a)).As("falling")
	nodes.Tanh(a).As("tanh")
	nodes.Product(a, b).As("product")
	nodes.At(nodes.Softmax(nodes.Concat(a, g.Const(1))), 0).As("softmax")
	fit, err := vb.Learn(t.Context(), g, data, vb.Options{Family: vb.Diagonal})
	if err != nil {
		t.Fatal(err)
	}
	summaries, err := fit.Summarise(0.9, vb.Options{})
	if err != nil {
		t.Fatal(err)
	}
	functions := map[string]func(float64) float64{
		"exp":     math.Exp,
		"falling": func(a float64) float64 { return math.Exp(-a) },
		"tanh":    math.Tanh,
		"product": func(a float64) float64 { return -a * a },
		"softmax": func(a float64) float64 { return 1 / (1 + math.Exp(1-a)) },
	}
	for _, s := range summaries[2:] {
		values := make([]float64, 100_000)
		for i := range values {
			values[i] = functions[s.Name](2 * distuv.UnitNormal.Quantile((float64(i)+0.5)/float64(len(values))))
		}
		slices.Sort(values)
		mean, sd := stat.MeanStdDev(values, nil)
		if s.Name == "exp" || s.Name == "falling" { // whose tail no sample reaches
			mean, sd = math.Exp(2), math.Sqrt(math.Exp(8)-math.Exp(4))
		}
		if s.Name != "falling" && (math.Abs(s.Mean[0]-mean) > 0.01*sd || math.Abs(s.SD[0]/sd-1) > 0.01) {
			t.Errorf("%s is %v ± %v, want %v ± %v", s.Name, s.Mean[0], s.SD[0], mean, sd)
		}
		for p, end := range map[float64]float64{0.05: s.Lower[0], 0.95: s.Upper[0]} {
			if below := stat.CDF(end, stat.Empirical, values, nil); math.Abs(below-p) > 0.004 {
				t.Errorf("%s: the quantile at %v is %v, which has %v below it", s.Name, p, end, below)
			}
		}
		e, err := infer.Export(t.Context(), fit, s.Name, infer.Options{Quantiles: []float64{0.95}})
		if err != nil {
			t.Fatal(err)
		}
		only := func(t *table.Table) float64 { return t.Columns[0].Values[0] }
		if only(e.Mean) != s.Mean[0] || only(e.SD) != s.SD[0] || math.Abs(only(e.Quantiles[0])-s.Upper[0]) > 1e-9 {
			t.Errorf("%s is exported as %v ± %v up to %v", s.Name, only(e.Mean), only(e.SD), only(e.Quantiles[0]))
		}
	}
}

func TestOutlineKeepsNamesAsText(t *testing.T) {
	g := model.New(nil)
	g.Latent("a\"];\x1b", nodes.Gaussian(g.Const(0), g.SD(1)))
	if err := g.Resolve(); err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := (engine.Outline{Graph: g}).WriteDOT(&text); err != nil {
		t.Fatal(err)
	}
	if want := `label="\"a\\\"];\\x1b\" (scalar)\n~ gaussian(0, log(1))"];`; !strings.Contains(text.String(), want) {
		t.Errorf("got %s, want %s", &text, want)
	}
}
