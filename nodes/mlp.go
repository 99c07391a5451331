package nodes

import (
	"fmt"
	"slices"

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
// standardised and the outputs are scaled, by constants that stay in the graph.
func MLP(name string, x *model.Var, n Network) *model.Var {
	g := x.Graph()
	if n.Inputs == 0 {
		n.Inputs = x.Shape().Last()
	}
	if n.Activation == nil {
		n.Activation = Tanh
	}
	end := networkOutput{name: name, centre: n.Centre, scale: n.Scale}
	layer, width := x, n.Inputs
	for i, next := range append(slices.Clip(n.Hidden), n.Outputs) {
		var centre, scale []float64
		last := i == len(n.Hidden)
		if last {
			centre, scale = n.Centre, n.Scale
		}
		var weights *model.Var
		if weightsName := fmt.Sprintf("%s.weights%d", name, i+1); i == 0 && !last {
			weights = Part(g, weightsName, model.Global(width, next), Standard(g, 1))
		} else {
			weights = Weights(g, weightsName, width, next, scale)
		}
		weighted := Linear(layer, weights)
		if i == 0 {
			end.readers = append(end.readers, weighted)
		}
		biases := Family(g, fmt.Sprintf("%s.biases%d", name, i+1), next, centre, scale)
		if last && !n.Shortcut {
			return apply(end, weighted, biases)
		}
		layer = Sum(weighted, biases)
		width = next
		if !last {
			layer = n.Activation(layer)
		}
	}
	shortcut := Linear(x, Weights(g, name+".shortcut", n.Inputs, n.Outputs, n.Scale))
	end.readers = append(end.readers, shortcut)
	return apply(end, layer, shortcut)
}
