package vb

import (
	"encoding/json"
	"fmt"
	"math"

	"example.com/ensemble/internal/engine"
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
	Mean  figures `json:"mean"`
	SD    figures `json:"sd"`
	Lower figures `json:"lower"`
	Upper figures `json:"upper"`
}

// figures are written to JSON with null for any that is not finite, as the scale under a vague prior can be.
type figures []float64

// MarshalJSON implements [json.Marshaler].
func (n figures) MarshalJSON() ([]byte, error) {
	finite := make([]*float64, len(n))
	for i, x := range n {
		if !math.IsNaN(x) && !math.IsInf(x, 0) {
			finite[i] = &n[i]
		}
	}
	return json.Marshal(finite)
}

// Summarise describes each named node that has one value for the whole data set, with intervals that hold the given
// probability.
func (f *Fit) Summarise(probability float64, o Options) ([]Summary, error) {
	if !(probability > 0 && probability < 1) {
		return nil, fmt.Errorf("an interval's probability lies between 0 and 1, and %v does not", probability)
	}
	if f.Separator != nil {
		return nil, nil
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
	found, err := engine.Describe(&f.Snapshot, names, []float64{tail, min(1-tail, math.Nextafter(1, 0))}, o.ForEngine())
	if err != nil {
		return nil, err
	}
	scales := engine.LogSDs(f.Graph)
	summaries := make([]Summary, len(names))
	for i, d := range found {
		v := f.Graph.Var(names[i])
		summaries[i] = Summary{
			Name:   v.Name,
			Shape:  append([]int{}, v.Shape().Dims...),
			Labels: v.Labels,
			Spread: Spread{d.Mean, d.SD, d.Quantiles[0], d.Quantiles[1]},
		}
		if scales[v] {
			plain := d.Exp()
			summaries[i].Scale = &Spread{plain.Mean, plain.SD, exps(d.Quantiles[0]), exps(d.Quantiles[1])}
		}
	}
	return summaries, nil
}

func exps(logs []float64) []float64 {
	values := make([]float64, len(logs))
	for i, x := range logs {
		values[i] = math.Exp(x)
	}
	return values
}
