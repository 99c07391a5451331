package sampling

import (
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Options say how draws are made. Their results depend on the seed alone.
type Options struct {
	Seed    uint64
	Threads int
	// Path and Bare choose the instructions, as they do for the engine.
	Path string
	Bare bool
}

// Lagged is a variable as it was Lag rows earlier.
type Lagged struct {
	*model.Var
	Lag int
}

// Point holds exact values of a graph's variables, as expressions.
type Point struct {
	builder *expr.Builder
	given   func(Lagged) *expr.Expr
	values  map[Lagged]*expr.Expr
}

// NewPoint takes the function that supplies the values of all variables but the constants. It is asked once for
// each, and returns nil for a derived value that is to be computed from its inputs.
func NewPoint(b *expr.Builder, given func(Lagged) *expr.Expr) *Point {
	return &Point{builder: b, given: given, values: map[Lagged]*expr.Expr{}}
}

// Value is a variable's value at the point.
func (p *Point) Value(v Lagged) *expr.Expr {
	if !v.Shape().PerRow {
		v.Lag = 0
	}
	value := p.values[v]
	switch {
	case value != nil:
		return value
	case v.Role == model.Constant:
		value = p.builder.Const(v.Values...)
	default:
		value = p.given(v)
	}
	if value == nil {
		value = v.Node.(model.Function).Moments(p.Inputs(v)).Mean
	}
	p.values[v] = value
	return value
}

// Inputs are the values of a variable's inputs.
func (p *Point) Inputs(v Lagged) []model.Moments {
	in := make([]model.Moments, len(v.Inputs))
	for n, input := range v.Inputs {
		in[n] = Known(p.Value(Lagged{input, v.Lag + v.Var.Lag()}), input.Shape().Dims)
	}
	return in
}

// Draw is a new value of a random variable, given its inputs.
func (p *Point) Draw(v Lagged, noise model.Noise) *expr.Expr {
	return v.Node.(model.Distribution).Draw(v.Shape().Dims, p.Inputs(v), noise)
}

// Known is a value of the given dimensions that has no uncertainty.
func Known(value *expr.Expr, dims []int) model.Moments {
	m := model.Known(value)
	m.Dims = dims
	return m
}

// Reach is the number of earlier rows that a variable's inputs need.
func Reach(v *model.Var) int {
	known := map[*model.Var]int{}
	var ofInputs func(v *model.Var) int
	ofInputs = func(v *model.Var) int {
		rows, done := known[v]
		if done {
			return rows
		}
		for _, in := range v.Inputs {
			if in.Role == model.Derived {
				rows = max(rows, in.Lag()+ofInputs(in))
			}
		}
		known[v] = rows
		return rows
	}
	return ofInputs(v)
}

// Sources lists the latents and data from which the given variables are derived, or which they are.
func Sources(of ...*model.Var) (found []*model.Var) {
	visited := map[*model.Var]bool{}
	var visit func(v *model.Var)
	visit = func(v *model.Var) {
		switch {
		case visited[v] || v.Role == model.Constant:
		case v.Role == model.Derived:
			visited[v] = true
			for _, in := range v.Inputs {
				visit(in)
			}
		default:
			visited[v] = true
			found = append(found, v)
		}
	}
	for _, v := range of {
		visit(v)
	}
	return found
}

// FollowsGlobals reports whether a variable depends on global latents and inputs alone.
func FollowsGlobals(v *model.Var) bool {
	return !slices.ContainsFunc(Sources(v), func(v *model.Var) bool { return v.Random() && v.Shape().PerRow })
}
