package model

import "fmt"

// Role says where a variable's value comes from.
type Role string

// The roles.
const (
	Latent    Role = "latent"   // learned, under a distribution
	Observed  Role = "observed" // columns of data, under a distribution; holes are allowed
	Input     Role = "input"    // columns of data that are taken as given
	Constant  Role = "constant"
	Derived   Role = "derived" // a function of other variables
	reference Role = "reference"
)

// Normal is a fixed Gaussian.
type Normal struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

// Var is one variable of a graph. Its fields may be set until the graph is resolved.
type Var struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Named tells a name that the user chose from one that was made up.
	Named bool `json:"named,omitempty"`
	// Where is the place in a model file, for messages.
	Where string `json:"-"`

	Node   Node   `json:"-"`
	Inputs []*Var `json:"-"`
	// Columns are the data columns of an observation or an input.
	Columns []string `json:"columns,omitempty"`
	// Levels are the labels of a column that is read as numbers from 0.
	Levels []string `json:"levels,omitempty"`
	// Labels name the entries of the first dimension in results.
	Labels []string `json:"labels,omitempty"`
	// Purpose may declare what a named variable with a value for each row means to the user.
	Purpose Purpose `json:"purpose,omitempty"`
	// Values are a constant's elements.
	Values []float64 `json:"values,omitempty"`

	// Start holds a latent's starting means: one for all elements, or one for each. Nil leaves it to the engine.
	Start []float64 `json:"start,omitempty"`
	// Diagonal keeps a latent's elements independent in the posterior.
	Diagonal bool `json:"diagonal,omitempty"`
	// First is the prior in the first rows of a sequence, where a delayed input does not exist yet. By default it is
	// centred on 0 and ten times as wide as the data.
	First *Normal `json:"first,omitempty"`
	// Resolution is the sd to which each observed column is known. It keeps the noise from shrinking to zero on
	// data that a model fits exactly. By default it is 1e-12 of the column's size.
	Resolution []float64 `json:"resolution,omitempty"`

	graph *Graph
	id    int
	shape *Shape // declared, or worked out
	busy  bool   // its shape is being worked out
}

// Graph returns the graph that holds v.
func (v *Var) Graph() *Graph { return v.graph }

// ID is v's place in [Graph.Vars].
func (v *Var) ID() int { return v.id }

// Random reports whether v has a distribution.
func (v *Var) Random() bool { return v.Role == Latent || v.Role == Observed }

// Lag is the number of rows by which v looks back at its inputs.
func (v *Var) Lag() int {
	if lagged, ok := v.Node.(Lagged); ok {
		return lagged.Lag()
	}
	return 0
}

// As names a derived value, so that results report it.
func (v *Var) As(name string) *Var {
	if v.Named {
		v.graph.Fail(v.Errorf("it cannot also be called %q", name))
		return v
	}
	v.graph.name(v, name)
	return v
}

// StartAt sets [Var.Start].
func (v *Var) StartAt(means ...float64) *Var {
	v.Start = means
	return v
}

// Independent sets [Var.Diagonal].
func (v *Var) Independent() *Var {
	v.Diagonal = true
	return v
}

// Errorf makes an error that names v and its place.
func (v *Var) Errorf(format string, args ...any) error {
	err := fmt.Errorf("node %q: %w", v.Name, fmt.Errorf(format, args...))
	if v.Where != "" {
		return fmt.Errorf("%s: %w", v.Where, err)
	}
	return err
}
