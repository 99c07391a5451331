package nodes

import (
	"fmt"

	"example.com/ensemble/model"
)

// Network describes a multilayer perceptron.
type Network struct {
	// Inputs is the length of the input. It is needed only if the input is the past of a node not yet declared.
	Inputs int
	// Hidden holds the number of units in each hidden layer.
	Hidden  []int
	Outputs int
	// Activation is [Tanh] by default.
	Activation Activation
	// Shortcut adds a linear path from the input to the output.
	Shortcut bool
	// Centre and Scale are each output's typical value and sd, to which its priors are relative. If one is nil, it
	// is found from the observations that the output explains.
	Centre, Scale []float64
}

// MLP is a network of x, made of ordinary nodes. Layer i, counted from 1, has the parts name.weights<i> and
// name.biases<i>, and the shortcut is name.shortcut. The first weights are N(0, 1), which pins the scale of a latent
// input; the others are [Weights], and each layer's biases are a [Family].
//
// The network does not depend on the data's units. When the graph is resolved, the known elements of x are
// standardised and the last layer's priors are scaled, by constants that stay in the graph.
func MLP(name string, x *model.Var, n Network) *model.Var {
	g := x.Graph()
	if n.Inputs == 0 {
		n.Inputs = x.Shape().Last()
	}
	if n.Activation == nil {
		n.Activation = Tanh
	}
	end := networkOutput{name: name, centre: n.Centre, scale: n.Scale}
	weighted := func(layer, weights *model.Var) *model.Var {
		product := Linear(layer, weights)
		if layer == x {
			end.readers = append(end.readers, product)
		}
		return product
	}
	outputWeights := func(name string, inputs int) *model.Var {
		declared := g.Var(name) != nil
		weights := Weights(g, name, inputs, n.Outputs, n.Scale)
		if !declared {
			end.parts = append(end.parts, weights)
		}
		return weights
	}
	partName := func(part string, layer int) string { return fmt.Sprintf("%s.%s%d", name, part, layer+1) }

	layer, width := x, n.Inputs
	for i, units := range n.Hidden {
		var weights *model.Var
		if i == 0 {
			weights = Part(g, partName("weights", i), model.Global(width, units), Standard(g, 1))
		} else {
			weights = Weights(g, partName("weights", i), width, units, nil)
		}
		layer = n.Activation(Sum(weighted(layer, weights), Family(g, partName("biases", i), units, nil, nil)))
		width = units
	}
	last := len(n.Hidden)
	layer = weighted(layer, outputWeights(partName("weights", last), width))
	declared := g.Var(partName("biases", last)) != nil
	biases := Family(g, partName("biases", last), n.Outputs, n.Centre, n.Scale)
	if !declared {
		end.biases = biases
		end.parts = append(end.parts, biases)
	}
	if !n.Shortcut {
		return apply(end, layer, biases)
	}
	layer = Sum(layer, biases)
	shortcut := weighted(x, outputWeights(name+".shortcut", n.Inputs))
	return apply(end, layer, shortcut)
}
