package models

import (
	"cmp"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/nodes"
)

// networkMixing is x = f(s A + a) B + b, and with a shortcut + s C.
type networkMixing struct{}

// fewSources is the most sources for which a neighbour-graph start is tried. With more, neighbours are too far apart.
const fewSources = 6

func defaultHidden(sources int) int { return min(max(6*sources, 24), 2*sources+40) }

// activations lists settings with each activation that the user left open.
func activations(s Settings) []Settings {
	if s.Activation != "" {
		return []Settings{s}
	}
	all := []Settings{s, s, s}
	all[0].Activation, all[1].Activation, all[2].Activation = "tanh", "asinh", "softplus"
	return all
}

func (networkMixing) structures(s Settings) (all []Settings) {
	s.Hidden = cmp.Or(s.Hidden, defaultHidden(s.Sources))
	for _, one := range activations(s) {
		if s.Shortcut != nil {
			all = append(all, one)
			continue
		}
		for _, shortcut := range []bool{false, true} {
			one.Shortcut = &shortcut
			all = append(all, one)
		}
	}
	return all
}

func (networkMixing) signal(sources *model.Var, c channels, s Settings) *model.Var {
	return nodes.MLP(mixingNode, sources, nodes.Network{
		Hidden: []int{s.Hidden}, Outputs: len(c.names), Activation: nodes.Activations()[s.Activation],
		Shortcut: *s.Shortcut, Centre: c.centre, Scale: c.scale,
	})
}

func (networkMixing) guesses(r *Run, x *mat.Dense) ([]*mat.Dense, error) {
	guesses, err := linearMixing{}.guesses(r, x)
	if err == nil && r.Settings.Sources <= fewSources {
		if embedded, failed := r.limits().Isomap(x, r.Settings.Sources, r.Rand); failed == nil {
			guesses = append(guesses, embedded)
		}
	}
	return guesses, err
}

func (networkMixing) start(st *starter, c channels, x, sources *mat.Dense, s Settings, rng *rand.Rand) (*mat.Dense, error) {
	st.weights(shortcut, mat.NewDense(s.Sources, len(c.names), nil), c.scale) // started any better, it kills units
	return st.lastLayer(lastWeights, lastBiases, c, st.hiddenLayer(sources, s, rng), x)
}
