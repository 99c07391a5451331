package vb

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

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
	marginals, err := f.Marginals(names...)
	if err != nil {
		return nil, err
	}
	uncorrected := marginals
	if plain := *f; f.Response != nil {
		plain.Response = nil
		if uncorrected, err = plain.Marginals(names...); err != nil {
			return nil, err
		}
	}
	scales, tail := logSDs(f.Graph), (1-probability)/2
	summaries := make([]Summary, len(names))
	for i, m := range marginals {
		v := f.Graph.Var(names[i])
		s := Summary{Name: v.Name, Shape: append([]int{}, v.Shape().Dims...), Labels: v.Labels}
		if s.Spread = (Spread{m.Mean, m.SD, Quantile(v, m, tail), Quantile(v, m, 1-tail)}); scales[v] {
			s.Scale = s.exp(uncorrected[i])
		}
		summaries[i] = s
	}
	return summaries, nil
}

// exp is the spread of exp(x). With v the variance of x under q and V its corrected one, linear response keeps the
// lognormal mean exp(m + v/2), and adds (V - v) (2 exp(v) - 1) to the relative variance exp(v) - 1.
func (s Spread) exp(uncorrected Marginal) *Spread {
	var out Spread
	for i, sd := range uncorrected.SD {
		v := sd * sd
		mean, relative := math.Exp(s.Mean[i]+v/2), math.Expm1(v)+(s.SD[i]*s.SD[i]-v)*(2*math.Exp(v)-1)
		out.Mean, out.SD = append(out.Mean, mean), append(out.SD, mean*math.Sqrt(max(relative, 0)))
		out.Lower, out.Upper = append(out.Lower, math.Exp(s.Lower[i])), append(out.Upper, math.Exp(s.Upper[i]))
	}
	return &out
}

// Quantile gives a quantile of each element of a node's posterior. That is lognormal for an exponential,
// logit-normal for a softmax, and otherwise taken as Gaussian.
func Quantile(v *model.Var, m Marginal, p float64) []float64 {
	z, values := distuv.UnitNormal.Quantile(p), slices.Clone(m.Mean)
	for i, sd := range m.SD {
		switch mean := values[i]; {
		case sd > 0 && isKind(v, "exp"):
			logVariance := math.Log1p(sd / mean * sd / mean)
			values[i] *= math.Exp(z*math.Sqrt(logVariance) - logVariance/2)
		case sd > 0 && isKind(v, "softmax") && mean > 0 && mean < 1:
			values[i] = 1 / (1 + (1-mean)/mean*math.Exp(-z*sd/(mean*(1-mean))))
		default:
			values[i] += z * sd
		}
	}
	return values
}

func isKind(v *model.Var, kinds ...string) bool {
	return v.Node != nil && slices.Contains(kinds, v.Node.Kind())
}

// logSDOf is the second input of a continuous distribution, or nil.
func logSDOf(v *model.Var) *model.Var {
	if _, discrete := v.Node.(model.Discrete); !v.Random() || discrete || len(v.Inputs) < 2 {
		return nil
	}
	return v.Inputs[1]
}

// logSDs finds the variables that serve as a log sd, whole or rearranged.
func logSDs(g *model.Graph) map[*model.Var]bool {
	found := map[*model.Var]bool{}
	for _, v := range g.Vars() {
		scale := logSDOf(v)
		for found[scale] = true; scale != nil && isKind(scale, "reshape", "gather"); found[scale] = true {
			scale = scale.Inputs[0]
		}
	}
	return found
}
