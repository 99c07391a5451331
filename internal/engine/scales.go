package engine

import "example.com/ensemble/model"

// logSDOf is the input that a random variable takes as a log sd, or nil.
func logSDOf(v *model.Var) *model.Var {
	if !v.Random() || !model.TraitsOf(v.Node).LogSD {
		return nil
	}
	return v.Inputs[1]
}

// LogSDs finds the variables that serve as a log sd, whole or rearranged.
func LogSDs(g *model.Graph) map[*model.Var]bool {
	found := map[*model.Var]bool{}
	for _, v := range g.Vars() {
		for scale := logSDOf(v); scale != nil && !found[scale]; scale = rearrangedWhole(scale) {
			found[scale] = true
		}
	}
	return found
}

// rearrangedWhole is the input that a value copies whole, or picks from by group. It is nil if there is none.
func rearrangedWhole(v *model.Var) *model.Var {
	_, grouped := v.Node.(model.Grouped)
	if model.TraitsOf(v.Node).Rearranges && (grouped || v.Shape().Size() == v.Inputs[0].Shape().Size()) {
		return v.Inputs[0]
	}
	return nil
}
