package vb

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"example.com/ensemble/model"
)

// Summary is the posterior of one global node, element by element in row-major order.
type Summary struct {
	Name  string `json:"-"`
	Shape []int  `json:"shape"`
	// Labels name the entries of the first dimension.
	Labels []string `json:"labels,omitempty"`
	Spread
	// Scale is the posterior of exp(node), for a node that serves as a log standard deviation.
	Scale *Spread `json:"as_sd,omitempty"`
}

// Spread holds the means, sds and central intervals of some values.
type Spread struct {
	Mean  Figures `json:"mean"`
	SD    Figures `json:"sd"`
	Lower Figures `json:"lower"`
	Upper Figures `json:"upper"`
}

// Figures are written to JSON with null for any that is not finite, as the scale under a vague prior can be.
type Figures []float64

// MarshalJSON implements [json.Marshaler].
func (n Figures) MarshalJSON() ([]byte, error) {
	finite := make([]*float64, len(n))
	for i := range n {
		if isFinite(n[i]) {
			finite[i] = &n[i]
		}
	}
	return json.Marshal(finite)
}

// Summarise describes each named node that has one value for the whole data set, with intervals that hold the given
// probability.
func (f *Fit) Summarise(probability float64) ([]Summary, error) {
	if !(probability > 0 && probability < 1) {
		return nil, fmt.Errorf("an interval's probability lies between 0 and 1, and %v does not", probability)
	}
	var names []string
	for _, v := range f.Graph.Vars() {
		if v.Named && !v.Shape().PerRow {
			names = append(names, v.Name)
		}
	}
	if names == nil {
		return nil, nil
	}
	tail := (1 - probability) / 2
	found, err := f.describe(context.Background(), names, []float64{tail, min(1-tail, math.Nextafter(1, 0))})
	if err != nil {
		return nil, err
	}
	scales := logSDs(f.Graph)
	summaries := make([]Summary, len(names))
	for i, d := range found {
		v := f.Graph.Var(names[i])
		summaries[i] = Summary{
			Name:   v.Name,
			Shape:  append([]int{}, v.Shape().Dims...),
			Labels: v.Labels,
			Spread: Spread{d.Mean, d.SD, d.quantiles[0], d.quantiles[1]},
		}
		if scales[v] {
			summaries[i].Scale = d.exp()
		}
	}
	return summaries, nil
}

// exp is the spread of exp(x), given the two ends of x's interval. It is lognormal unless x was drawn.
func (d description) exp() *Spread {
	out := &Spread{Lower: exps(d.quantiles[0]), Upper: exps(d.quantiles[1])}
	if d.draws != nil {
		drawn := describeSample(exps(d.draws), len(d.Mean), nil)
		out.Mean = drawn.Mean
		out.SD = drawn.SD
		return out
	}
	for i, sd := range d.SD {
		mean := math.Exp(d.Mean[i] + sd*sd/2)
		out.Mean = append(out.Mean, mean)
		out.SD = append(out.SD, mean*math.Sqrt(math.Expm1(sd*sd)))
	}
	return out
}

func exps(logs []float64) []float64 {
	values := make([]float64, len(logs))
	for i, x := range logs {
		values[i] = math.Exp(x)
	}
	return values
}

// logSDOf is the input that a random variable takes as a log sd, or nil.
func logSDOf(v *model.Var) *model.Var {
	if !v.Random() || !model.TraitsOf(v.Node).LogSD {
		return nil
	}
	return v.Inputs[1]
}

// logSDs finds the variables that serve as a log sd, whole or rearranged.
func logSDs(g *model.Graph) map[*model.Var]bool {
	found := map[*model.Var]bool{}
	for _, v := range g.Vars() {
		for scale := logSDOf(v); scale != nil && !found[scale]; scale = rearrangedWhole(scale) {
			found[scale] = true
		}
	}
	return found
}

// rearrangedWhole is the input that a value copies whole, or picks from by group. It is nil if there is none.
func rearrangedWhole(v *model.Var) *model.Var {
	_, grouped := v.Node.(model.Grouped)
	if model.TraitsOf(v.Node).Rearranges && (grouped || v.Shape().Size() == v.Inputs[0].Shape().Size()) {
		return v.Inputs[0]
	}
	return nil
}
