package star

import (
	"fmt"
	"math"
	"slices"

	"go.starlark.net/starlark"

	"example.com/ensemble/model"
	"example.com/ensemble/nodes"
)

// sign is what a variable's making tells of its values.
type sign int

const (
	known    sign = iota // it depends on no latent
	positive             // whatever the latents are, if the known values in it are
	unsigned
)

func (r *run) signOf(v *model.Var) sign {
	if s, seen := r.signs[v]; seen {
		return s
	}
	s := known
	switch v.Role {
	case model.Constant, model.Input, model.Observed:
	case model.Derived:
		for _, in := range v.Inputs {
			s = max(s, r.signOf(in))
		}
		traits := model.TraitsOf(v.Node)
		switch {
		case s == known:
		case traits.Positive:
			s = positive
		case !traits.KeepsSign && !traits.Rearranges || slices.ContainsFunc(v.Inputs, isNegative):
			s = unsigned
		}
	default:
		s = unsigned
	}
	r.signs[v] = s
	return s
}

func isNegative(v *model.Var) bool {
	return slices.ContainsFunc(v.Values, func(x float64) bool { return x < 0 })
}

func (r *run) checkPositive(v *model.Var, what string) error {
	if r.signOf(v) == unsigned {
		return fmt.Errorf("%s must be known or always positive, and %q is learned and may be negative; learn its logarithm, and use exp or log_sd", what, v.Name)
	}
	return nil
}

// toLog is the logarithm of a value as a variable.
func (r *run) toLog(v starlark.Value) (*model.Var, error) {
	logarithm, err := r.log(v)
	if err != nil {
		return r.graph.Const(0), err
	}
	return r.toVar(logarithm)
}

// log is the logarithm of a number, of data or of a node.
func (r *run) log(v starlark.Value) (starlark.Value, error) {
	if x, number := starlark.AsFloat(v); number {
		if !(x > 0) {
			return nil, fmt.Errorf("it must be positive, not %v", x)
		}
		return starlark.Float(math.Log(x)), nil
	}
	if n, ok := v.(*node); ok && n.transformable() {
		return n.then(model.Step{Log: true}), n.checkDataPositive()
	}
	x, err := r.toVar(v)
	if err == nil && slices.ContainsFunc(x.Values, func(x float64) bool { return !(x > 0) }) {
		err = fmt.Errorf("it must be positive, not %v", slices.Min(x.Values))
	}
	if err == nil {
		err = r.checkPositive(x, "it")
	}
	if err != nil {
		return nil, err
	}
	return r.node(r.logOf(x, logDepth)), nil
}

// logDepth is the most functions through which a logarithm is taken; each can double the work.
const logDepth = 5

// logOf undoes exponentials, also among the factors of a product down to the given depth, which keeps them exact.
func (r *run) logOf(x *model.Var, depth int) *model.Var {
	if x.Role == model.Constant {
		return r.graph.Array(mapped(x.Values, math.Log), x.Shape().Dims...)
	}
	f, ok := x.Node.(model.Logarithmic)
	if !ok || depth == 0 {
		return nodes.Log(x)
	}
	// Two known factors may both be negative. An index of groups is no factor.
	isFactor := func(in *model.Var) bool { return in.Levels == nil }
	if r.signOf(x) == known && slices.ContainsFunc(x.Inputs[1:], isFactor) {
		return nodes.Log(x)
	}
	return f.Log(x.Inputs, func(in *model.Var) *model.Var { return r.logOf(in, depth-1) })
}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, x := range values {
		out[i] = f(x)
	}
	return out
}

// checkDataPositive names the first cell whose transformed value has no logarithm.
func (n *node) checkDataPositive() error {
	for _, name := range n.columns {
		column, err := n.run.graph.Data().Column(name)
		if err != nil {
			return err
		}
		for row, x := range column.Values {
			for _, s := range n.steps {
				x = s.Apply(x)
			}
			if x <= 0 {
				return fmt.Errorf("it must be positive, and column %q, row %d gives %v", name, n.run.graph.Data().Place(row)+1, x)
			}
		}
	}
	return nil
}
