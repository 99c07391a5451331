package engine

import (
	"fmt"
	"slices"

	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// newGroups marks the rows whose group is not among an index's levels. The index itself is 0 there.
type newGroups struct {
	field
	// first describes the first such row, for a message.
	first string
}

// InNewGroup is 1 in the rows that belong to a group which the model has not seen.
func (v *View) InNewGroup() *expr.Expr {
	marked := v.Builder().Const(0)
	if v.engine == nil {
		return marked
	}
	for _, index := range v.graph.Vars() {
		if groups, found := v.engine.data.newGroups[index]; found {
			marked = marked.Max(groups.read(v.program, index.Name+" is new"))
		}
	}
	return marked
}

// Forget makes the view describe a random variable by its prior, given its inputs, in place of its posterior or its
// data. Call it before anything that depends on the variable is asked for.
func (v *View) Forget(node *model.Var) {
	v.known[instance{node, 0}] = priorMoments(node, v.Inputs(node))
}

// priorMoments describes a new draw of a variable. If that is its location plus noise, it stays correlated with
// whatever the location is correlated with.
func priorMoments(node *model.Var, in []model.Moments) model.Moments {
	dims := node.Shape().Dims
	mean, variance := node.Node.(model.Distribution).Predict(dims, in)
	m := model.Independent(mean, variance)
	if len(in) > 0 {
		if location := in[0].Stretch(dims); location.Mean == mean {
			m = location.Add(model.Independent(mean.Zero(), variance.Sub(location.Var())))
		}
	}
	m.Dims = dims
	return m.Shared()
}

// withNewGroups gives a gathered value m its prior in the rows whose group the model has not seen.
func (v *View) withNewGroups(i instance, m model.Moments) model.Moments {
	if _, grouped := i.v.Node.(model.Grouped); !grouped || v.engine == nil {
		return m
	}
	source, index := i.input(0), i.input(1)
	groups, found := v.engine.data.newGroups[index.v]
	if !found {
		return m
	}
	if !v.engine.options.HoldGlobals {
		panic(expr.SizeError(groups.first))
	}
	prior := i.v.Node.(model.Function).Moments([]model.Moments{v.ofNewGroup(source.v, groups), v.moments(index)})
	isNew := v.readLagged(index.v.Name+" is new", groups.field, index.lag)
	return m.Scale(isNew.Neg().Plus(1)).Add(prior.Scale(isNew))
}

// newGroupLag is the lag under which a view remembers a variable as it is for a new group.
const newGroupLag = -1

// ofNewGroup describes a variable that has an entry for each group as if no group had any data.
func (v *View) ofNewGroup(node *model.Var, groups newGroups) model.Moments {
	if m, ok := v.known[instance{node, newGroupLag}]; ok {
		return m
	}
	if node.Role == model.Constant {
		panic(expr.SizeError(fmt.Sprintf("%s, and it needs a known value for each group", groups.first)))
	}
	dims, in := node.Shape().Dims, make([]model.Moments, len(node.Inputs))
	byGroup := func(input *model.Var) bool {
		own := input.Shape().Dims
		return len(own) >= len(dims) && own[0] == dims[0]
	}
	if !node.Random() && !slices.ContainsFunc(node.Inputs, byGroup) && sampling.Sources(node) != nil {
		panic(expr.SizeError(fmt.Sprintf("%s, and its groups are not drawn from one prior", groups.first)))
	}
	for n, input := range node.Inputs {
		if byGroup(input) && !isUniform(input) {
			in[n] = v.ofNewGroup(input, groups)
		} else {
			in[n] = v.Moments(input)
		}
	}
	var m model.Moments
	v.enter(node)
	if node.Random() {
		m = priorMoments(node, in)
	} else {
		m = node.Node.(model.Function).Moments(in)
		m.Dims = dims
	}
	v.known[instance{node, newGroupLag}] = m
	return m
}

// isUniform reports whether a variable is a constant whose elements are all the same.
func isUniform(v *model.Var) bool {
	for _, x := range v.Values {
		if x != v.Values[0] {
			return false
		}
	}
	return v.Role == model.Constant
}
