package models

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/nodes"
)

// The names of the source models' nodes.
const (
	sourcesNode = "sources"
	centresNode = "sources.centres"
	widthsNode  = "sources.widths"
	logitsNode  = "sources.logits"
	mixingNode  = "mixing"
	signalNode  = "signal"
	noiseNode   = "noise"
	dataNode    = "data"

	firstWeights = mixingNode + ".weights1"
	firstBiases  = mixingNode + ".biases1"
	lastWeights  = mixingNode + ".weights2"
	lastBiases   = mixingNode + ".biases2"
	shortcut     = mixingNode + ".shortcut"
)

// Limits on a stock model's structure.
const (
	MaxSources    = 128
	MaxHidden     = 4096
	MaxComponents = 1024
)

// factors explains the channels as a mixing of independent sources, plus noise. Each source is Gaussian, or a
// mixture of Gaussians.
type factors struct {
	name    string
	mixing  mixing
	mixture bool
}

// mixing is one kind of map from the sources to the channels.
type mixing interface {
	// structures lists the complete settings that are worth racing, given the user's. The first is the plain default.
	structures(s Settings) []Settings
	signal(sources *model.Var, c channels, s Settings) *model.Var
	// guesses are starting sources for the standardised channels x. The first is the plain default.
	guesses(r *Run, x *mat.Dense) ([]*mat.Dense, error)
	// start fits the mixing to a guess of the sources, and returns what that explains of x.
	start(st *starter, c channels, x, sources *mat.Dense, s Settings, rng *rand.Rand) (*mat.Dense, error)
}

func (s Settings) check() error {
	for _, setting := range []struct {
		name        string
		value, most int
	}{{"sources", s.Sources, MaxSources}, {"hidden units", s.Hidden, MaxHidden}, {"components", s.Components, MaxComponents}} {
		if setting.value < 0 || setting.value > setting.most {
			return fmt.Errorf("the number of %s must be from 1 to %d, not %d", setting.name, setting.most, setting.value)
		}
	}
	if known := nodes.Activations(); s.Activation != "" && known[s.Activation] == nil {
		return fmt.Errorf("there is no activation %q (there are %s)", s.Activation, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return nil
}

func (f factors) structures(s Settings) []Settings {
	if f.mixture {
		s.Components = cmp.Or(s.Components, 3)
	}
	return f.mixing.structures(s)
}

func (f factors) add(g *model.Graph, s Settings) error {
	if err := s.check(); err != nil {
		return err
	}
	c, err := channelsOf(g.Data(), s.Sequence)
	if err != nil {
		return err
	}
	if s.Sources < 1 || s.Sources > len(c.names) {
		return fmt.Errorf("%s needs from 1 to %d sources, as many as the data have numeric columns, not %d", f.name, len(c.names), s.Sources)
	}
	s = f.structures(s)[0]
	sources := nodes.Part(g, sourcesNode, model.Rows(s.Sources), f.sourcePrior(g, s))
	c.observe(f.mixing.signal(sources, c, s))
	return nil
}

func (f factors) sourcePrior(g *model.Graph, s Settings) func() model.Law {
	if !f.mixture {
		return nodes.Standard(g, 1)
	}
	part := func(name string) *model.Var {
		return nodes.Part(g, name, model.Global(s.Sources, s.Components), nodes.Standard(g, 1))
	}
	return func() model.Law { return nodes.Mixture(part(centresNode), part(widthsNode), part(logitsNode)) }
}
