package model

import (
	"encoding/json"
	"fmt"
	"sync"

	"example.com/ensemble/model/expr"
)

// Node is a type of node together with its settings, which are its exported fields. A node is a [Function] or a
// [Distribution], and its type is given to [Register] so that fits that use it can be opened.
type Node interface {
	// Kind names the type in saved fits and messages.
	Kind() string
	// Shape checks the inputs' shapes and returns the shape of the value.
	Shape(in []Shape) (Shape, error)
}

// Function is a node whose value follows from its inputs.
type Function interface {
	Node
	// Moments carries the inputs' means and uncertainty to the output.
	Moments(in []Moments) Moments
}

// Distribution is a node that gives a density to a latent or an observation. Its first input is the location, if it
// has one. The variable may be larger than Shape says, and the inputs then stretch to it.
type Distribution interface {
	Node
	// Cost is E[-log p(x | in)], or an upper bound of it that is exact when nothing is uncertain. It has one element
	// for each of x's; or it has a single one, and has then left out the holes that x.Seen marks.
	Cost(x Moments, in []Moments) *expr.Expr
	// Predict gives the mean and variance of a new value of the given dimensions.
	Predict(dims []int, in []Moments) (mean, variance *expr.Expr)
	// Draw makes a random value of the given dimensions from inputs that are known exactly.
	Draw(dims []int, in []Moments, noise Noise) *expr.Expr
}

// Noise supplies fresh, independent random numbers.
type Noise interface {
	Normal(size int) *expr.Expr
	// Uniform numbers lie strictly between 0 and 1.
	Uniform(size int) *expr.Expr
}

// Discrete is a distribution over separate values. It can be observed, but cannot be latent.
type Discrete interface {
	Distribution
	// Check says why an observed value is impossible.
	Check(value float64, in []Shape) error
}

// Lagged is a function that receives its inputs as they were Lag rows earlier. A cycle may pass through it.
type Lagged interface {
	Function
	Lag() int
}

// Grouped is a function whose first input has one entry for each group, and whose second is a group number.
type Grouped interface {
	Function
	Grouped()
}

// Law is a distribution with its inputs, ready to be given to a latent or an observation.
type Law struct {
	Distribution Distribution
	Inputs       []*Var
}

var registry sync.Map // kind to func(json.RawMessage) (Node, error)

// Register lets saved graphs hold nodes of type T. Call it from an init function.
func Register[T Node]() {
	var zero T
	registry.Store(zero.Kind(), func(settings json.RawMessage) (Node, error) {
		var node T
		err := json.Unmarshal(settings, &node)
		return node, err
	})
}

func decodeNode(kind string, settings json.RawMessage) (Node, error) {
	decode, _ := registry.Load(kind)
	if decode, ok := decode.(func(json.RawMessage) (Node, error)); ok {
		return decode(settings)
	}
	return nil, fmt.Errorf("this program has no node type %q: import the package that calls model.Register for it", kind)
}
