package models

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/ensemble/model"
	"example.com/ensemble/nodes"
)

func init() {
	for _, f := range []factors{{"fa", false, false}, {"ifa", false, true}, {"nfa", true, false}, {"nifa", true, true}} {
		stocks[f.name] = f
	}
}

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

// factors explains the channels as a linear or MLP mixing of independent sources, plus noise. Each source is
// Gaussian, or a mixture of Gaussians.
type factors struct {
	name               string
	nonlinear, mixture bool
}

// gaussian is the model of the first stage.
func (f factors) gaussian() factors {
	f.mixture = false
	return f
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

// withDefaults fills in the structure that is used when nothing is raced.
func (f factors) withDefaults(s Settings) Settings {
	if f.mixture {
		s.Components = cmp.Or(s.Components, 3)
	}
	if f.nonlinear {
		s.Hidden, s.Activation = cmp.Or(s.Hidden, defaultHidden(s.Sources)), cmp.Or(s.Activation, "tanh")
		s.Shortcut = cmp.Or(s.Shortcut, new(false))
	}
	return s
}

func defaultHidden(sources int) int { return min(max(6*sources, 24), 2*sources+40) }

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
	s = f.withDefaults(s)
	sources := nodes.Part(g, sourcesNode, model.Rows(s.Sources), f.sourcePrior(g, s))
	c.observe(nodes.MLP(mixingNode, sources, f.network(c, s)))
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

func (f factors) network(c channels, s Settings) nodes.Network {
	n := nodes.Network{Outputs: len(c.names), Centre: c.centre, Scale: c.scale}
	if f.nonlinear {
		n.Hidden, n.Activation, n.Shortcut = []int{s.Hidden}, nodes.Activations()[s.Activation], *s.Shortcut
	}
	return n
}
