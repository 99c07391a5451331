package vb_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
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
	all, err := fit.Summarise(0.95)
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
	// exp(x) for x ~ N(0, 1) has the median 1.
	lognormal := vb.Marginal{Mean: []float64{math.Sqrt(math.E)}, SD: []float64{math.Sqrt(math.E * (math.E - 1))}}
	if median := vb.Quantile(g.Var("sd"), lognormal, 0.5)[0]; math.Abs(median-1) > 1e-12 {
		t.Errorf("the median is %v", median)
	}
	weight := nodes.Softmax(model.New(nil).Const(0, 0))
	if low := vb.Quantile(weight, vb.Marginal{Mean: []float64{0.001}, SD: []float64{0.002}}, 0.05)[0]; !(low > 0 && low < 0.001) {
		t.Errorf("a small weight's lower end is %v", low)
	}
	if text, err := json.Marshal(vb.Figures{1, math.Inf(1)}); string(text) != "[1,null]" {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestOutlineKeepsNamesAsText(t *testing.T) {
	g := model.New(nil)
	g.Latent("a\"];\x1b", nodes.Gaussian(g.Const(0), g.SD(1)))
	if err := g.Resolve(); err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := (vb.Outline{Graph: g}).WriteDOT(&text); err != nil {
		t.Fatal(err)
	}
	if want := `label="\"a\\\"];\\x1b\" (scalar)\n~ gaussian(0, log(1))"];`; !strings.Contains(text.String(), want) {
		t.Errorf("got %s, want %s", &text, want)
	}
}
