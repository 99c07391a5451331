package model

import "slices"

// Widen gives a shape to a scalar latent that nothing uses yet, so that its prior applies to every element. It leaves
// any other variable as it is.
func (v *Var) Widen(shape Shape) {
	used := slices.ContainsFunc(v.graph.vars, func(other *Var) bool { return slices.Contains(other.Inputs, v) })
	if have := v.Shape(); v.Role == Latent && !used && !have.PerRow && len(have.Dims) == 0 {
		v.shape = &Shape{PerRow: shape.PerRow, Dims: slices.Clone(shape.Dims)}
	}
}
