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
	// Centre and Scale are each output's typical value and sd, to which its priors are relative. They may be nil.
	Centre, Scale []float64
}

// MLP is a network of x, made of ordinary nodes. Layer i, counted from 1, has the parts name.weights<i> and
// name.biases<i>, and the shortcut is name.shortcut. The first weights are N(0, 1), which pins the scale of a latent
// input; the others are [Weights], and each layer's biases are a [Family].
func MLP(name string, x *model.Var, n Network) *model.Var {
	g := x.Graph()
	if n.Inputs == 0 {
		n.Inputs = x.Shape().Last()
	}
	if n.Activation == nil {
		n.Activation = Tanh
	}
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
		layer, width = Sum(Linear(layer, weights), Family(g, fmt.Sprintf("%s.biases%d", name, i+1), next, centre, scale)), next
		if !last {
			layer = n.Activation(layer)
		}
	}
	if n.Shortcut {
		layer = Sum(layer, Linear(x, Weights(g, name+".shortcut", n.Inputs, n.Outputs, n.Scale)))
	}
	return layer
}
