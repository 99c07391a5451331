package models

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// The names of the state-space models' further nodes.
const (
	dynamicsNode   = "dynamics"
	innovationNode = "innovation"
	directNode     = "direct"
)

// firstStateSD is the prior sd of a sequence's first state. The states start with unit variance.
const firstStateSD = 2

// dynamic is a state-space model. With the known inputs u, if there are any,
//
//	s(t) = s(t-1) + g(s(t-1), u(t), u(t-1)) + innovation
//	x(t) = f(s(t)) + u(t) D + noise
//
// where f and g are both linear, or both networks.
type dynamic struct{ nonlinear bool }

func (d dynamic) mixing() mixing {
	if d.nonlinear {
		return networkMixing{}
	}
	return linearMixing{}
}

// withDefaults fills in what is not set, but for the number of states.
func (d dynamic) withDefaults(s Settings) Settings {
	if d.nonlinear {
		s.Hidden, s.Activation = cmp.Or(s.Hidden, min(max(4*s.Sources, 20), s.Sources+30)), cmp.Or(s.Activation, "tanh")
		s.Shortcut = cmp.Or(s.Shortcut, new(false))
	}
	return s
}

// split tells the channels that are explained from the inputs.
func (dynamic) split(data *table.Table, s Settings) (outputs, inputs channels, err error) {
	except := []string{s.Sequence}
	for _, name := range s.Inputs {
		column, err := data.Column(name)
		switch {
		case err != nil:
			return outputs, inputs, err
		case slices.Contains(except, column.Name):
			return outputs, inputs, fmt.Errorf("column %q is named twice among the inputs and the sequence", name)
		}
		centre, scale, _ := moments(data, column.Values)
		except = append(except, column.Name)
		inputs.names, inputs.centre, inputs.scale = append(inputs.names, column.Name), append(inputs.centre, centre), append(inputs.scale, scale)
	}
	outputs, err = channelsOf(data, except...)
	return outputs, inputs, err
}

func (d dynamic) add(g *model.Graph, s Settings) error {
	if err := s.check(); err != nil {
		return err
	}
	c, inputs, err := d.split(g.Data(), s)
	if err != nil {
		return err
	}
	if s.Sources == 0 {
		if s.Sources, err = d.countStates(g.Data(), s); err != nil {
			return err
		}
	}
	s = d.withDefaults(s)
	var u *model.Var
	if m := len(inputs.names); m > 0 {
		centred := nodes.Sum(g.Columns(inputs.names...), g.Const(mapped(inputs.centre, func(x float64) float64 { return -x })...))
		u = nodes.Reshape(nodes.Product(centred, g.Const(mapped(inputs.scale, func(sd float64) float64 { return 1 / sd })...)), m)
	}
	sources := nodes.Part(g, sourcesNode, model.Rows(s.Sources), func() model.Law { return d.transition(g, u, s) })
	sources.First = cmp.Or(sources.First, &model.Normal{SD: firstStateSD})
	signal := d.mixing().signal(sources, c, s)
	if u != nil {
		signal = nodes.Sum(signal, nodes.Linear(u, nodes.Weights(g, directNode, len(inputs.names), len(c.names), c.scale)))
	}
	c.observe(signal)
	return nil
}

// transition is the law of a state given the one before and the standardised inputs u, which may be nil.
func (d dynamic) transition(g *model.Graph, u *model.Var, s Settings) model.Law {
	before := nodes.Delay(g.Ref(sourcesNode), 1)
	causes, n := before, nodes.Network{Inputs: s.Sources + 2*len(s.Inputs), Outputs: s.Sources}
	if u != nil {
		causes = nodes.Concat(before, u, nodes.Delay(u, 1))
	}
	if d.nonlinear {
		n.Hidden, n.Activation, n.Shortcut = []int{s.Hidden}, nodes.Activations()[s.Activation], true
	}
	change, innovation := nodes.MLP(dynamicsNode, causes, n), nodes.Family(g, innovationNode, s.Sources, nil, nil)
	nodes.Exp(innovation).As(innovationNode + "_sd")
	return nodes.Gaussian(nodes.Sum(before, change), innovation)
}
