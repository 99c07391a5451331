package engine

import (
	"slices"

	"example.com/ensemble/model"
)

// instance is a variable as it was lag rows earlier. A global variable has only lag 0.
type instance struct {
	v   *model.Var
	lag int
}

// input is the instance that i reads as its nth input.
func (i instance) input(n int) instance {
	in := i.v.Inputs[n]
	if !in.Shape().PerRow {
		return instance{in, 0}
	}
	return instance{in, i.lag + i.v.Lag()}
}

// upstream visits i and what it is derived from, as far as variables that are not derived. Each is entered once;
// again says that the visit is by a further path.
func upstream(i instance, seen map[instance]bool, visit func(i instance, again bool)) {
	again := seen[i]
	seen[i] = true
	visit(i, again)
	if !again && i.v.Role == model.Derived {
		upstreamOfInputs(i, seen, visit)
	}
}

func upstreamOfInputs(i instance, seen map[instance]bool, visit func(i instance, again bool)) {
	for n := range i.v.Inputs {
		upstream(i.input(n), seen, visit)
	}
}

// paths says how the variables of a graph reach the nodes that read them.
type paths struct {
	// several holds the instances that reach one node by more than one path.
	several map[instance]bool
	// lags holds each variable's longest lag, if any node reads it.
	lags map[*model.Var]int
	// reach is the number of earlier rows that each node needs.
	reach map[*model.Var]int
}

// tracePaths follows the inputs of the random variables and, if results are wanted, of every other final value.
func tracePaths(g *model.Graph, results bool) paths {
	p := paths{map[instance]bool{}, map[*model.Var]int{}, map[*model.Var]int{}}
	read := map[*model.Var]bool{}
	for _, v := range g.Vars() {
		for _, in := range v.Inputs {
			read[in] = true
		}
	}
	for _, root := range g.Vars() {
		if root.Random() || results && !read[root] {
			upstreamOfInputs(instance{root, 0}, map[instance]bool{}, func(i instance, again bool) {
				p.several[i] = p.several[i] || again
				p.lags[i.v], p.reach[root] = max(p.lags[i.v], i.lag), max(p.reach[root], i.lag)
			})
		}
	}
	return p
}

// lagsOf lists in order the lags at which a block is read, within its posterior's reach. The first is 0.
func (p paths) lagsOf(b *block) []int {
	lags := []int{0}
	for i := range p.several {
		if i.lag <= b.lag && slices.Contains(b.vars, i.v) {
			lags = append(lags, i.lag)
		}
	}
	slices.Sort(lags)
	return slices.Compact(lags)
}
