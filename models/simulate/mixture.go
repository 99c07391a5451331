package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
)

const maxWidth = 10_000

var activations = map[string]func(float64) float64{
	"asinh":    math.Asinh,
	"tanh":     math.Tanh,
	"sin":      math.Sin,
	"softplus": func(v float64) float64 { return max(v, 0) + math.Log1p(math.Exp(-math.Abs(v))) },
	"cubic":    func(v float64) float64 { return v + v*v*v },
	"linear":   func(v float64) float64 { return v },
}

// Mixture describes a random network x = B f(A s + a) + noise. Half of the sources, rounded up, are super-Gaussian and
// the rest sub-Gaussian. Sources and noiseless channels have about unit variance.
type Mixture struct {
	Sources, Hidden, Channels int
	// Activation is f: asinh (the default), tanh, softplus, sin, cubic or linear.
	Activation string
	// WeightSD and BiasSD are the standard deviations of A and a, which set how nonlinear the mixing is.
	WeightSD, BiasSD float64
	NoiseSD          float64
}

// Make draws the network from the seed and passes the given number of rows through it.
func (m Mixture) Make(seed uint64, rows int) (Problem, error) {
	if min(m.Sources, m.Hidden, m.Channels) < 1 || m.recipe().width > maxWidth {
		return Problem{}, fmt.Errorf("a mixture needs 1 to %d each of sources, hidden units and channels, not %d, %d and %d",
			maxWidth, m.Sources, m.Hidden, m.Channels)
	}
	if m.activation() == nil {
		return Problem{}, fmt.Errorf("unknown activation %q (choose from %s)",
			m.Activation, strings.Join(slices.Sorted(maps.Keys(activations)), ", "))
	}
	if valid := m.WeightSD > 0 && min(m.BiasSD, m.NoiseSD) >= 0 && max(m.WeightSD, m.BiasSD, m.NoiseSD) <= 1e6; !valid {
		return Problem{}, fmt.Errorf("a mixture's weight, bias and noise sds must lie between 0 and 1e6, the first above 0, not %g, %g and %g",
			m.WeightSD, m.BiasSD, m.NoiseSD)
	}
	return m.recipe().run("mixture", seed, rows)
}

func (m Mixture) activation() func(float64) float64 {
	return activations[cmp.Or(m.Activation, "asinh")]
}

func (m Mixture) recipe() recipe {
	return recipe{max(m.Sources, m.Hidden, m.Channels), func(g generator) (data, sources *mat.Dense) {
		sources = g.sources(m.Sources)
		return m.observe(g, sources), sources
	}}
}

func (m Mixture) observe(g generator, sources *mat.Dense) *mat.Dense {
	weights, biases, f := g.weights(m.Hidden, m.Sources, m.WeightSD), g.weights(m.Hidden, 1, m.BiasSD), m.activation()
	hidden := transform(g.mix(sources, weights), func(_, j int, v float64) float64 { return f(v + biases.At(j, 0)) })
	return g.addNoise(g.mixRandomly(hidden, m.Channels), m.NoiseSD)
}
