package model

import (
	"slices"
	"strings"
)

// Purpose is what a variable means to the user. It decides what results show by default, and never affects learning.
type Purpose string

// The purposes.
const (
	// AsSources marks the hidden causes of each row. They are what apply writes, and a report draws them first.
	AsSources Purpose = "sources"
	// AsMembership marks the probability of each cluster in each row.
	AsMembership Purpose = "membership"
	// AsMixed marks a linear mixing of the sources, before each channel's distortion.
	AsMixed Purpose = "mixed"
	// AsSignal marks the observed channels without their noise.
	AsSignal Purpose = "signal"
)

// Purposes lists them all.
func Purposes() []Purpose { return []Purpose{AsSources, AsMembership, AsMixed, AsSignal} }

// Serving finds the variable that has a value for each row and declares a purpose. If none does, it is the one that is
// named after the purpose, or else nil.
func (g *Graph) Serving(purpose Purpose) *Var {
	v := g.Var(string(purpose))
	if i := slices.IndexFunc(g.vars, func(v *Var) bool { return v.Purpose == purpose }); i >= 0 {
		v = g.vars[i]
	}
	if v == nil || !v.Shape().PerRow {
		return nil
	}
	return v
}

// Whole is the name of what v is a part of, as the weights of a network or the spread of a family are, or else "".
// A part is named after its whole, as in f.weights.
func (v *Var) Whole() string {
	whole, _, found := strings.CutLast(v.Name, ".")
	if !found {
		return ""
	}
	return whole
}

// HasNamedExp reports whether a named value is the exponential of v, as a plain sd is of its logarithm.
func (v *Var) HasNamedExp() bool {
	return slices.ContainsFunc(v.graph.vars, func(other *Var) bool {
		return other.Named && TraitsOf(other.Node).Exponential && other.Inputs[0] == v
	})
}
