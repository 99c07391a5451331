package model

import "example.com/ensemble/model/expr"

// Adapter is a node that has more to declare once the whole graph is known, such as constants that depend on how its
// value is used. It is optional.
type Adapter interface {
	Node
	// Adapt is called by [Graph.Resolve] while the graph still has its data. It may add constants and derived values,
	// and make them the inputs of existing variables, whose shapes must stay as they are.
	Adapt(v *Var)
}

// adapt runs the adapters, and then moves each variable that they added to just before its first reader.
func (g *Graph) adapt() {
	if g.data == nil {
		return
	}
	declared := len(g.vars)
	for _, v := range g.vars[:declared] {
		if adapter, ok := v.Node.(Adapter); ok && g.err == nil {
			g.runAdapter(adapter, v)
		}
	}
	if len(g.vars) == declared || g.err != nil {
		return
	}
	var ordered []*Var
	placed := map[*Var]bool{}
	var place func(v *Var)
	place = func(v *Var) {
		placed[v] = true
		for _, in := range v.Inputs {
			if in.id >= declared && !placed[in] {
				place(in)
			}
		}
		ordered = append(ordered, v)
	}
	for _, v := range g.vars[:declared] {
		place(v)
	}
	g.vars = ordered
	for id, v := range g.vars {
		v.id = id
	}
	g.checkVars()
}

// runAdapter reports a misfit of sizes in any node's maths, which an adapter may run, as the graph's fault.
func (g *Graph) runAdapter(adapter Adapter, v *Var) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case expr.SizeError:
			g.Fail(v.Errorf("%w", fault))
		default:
			panic(fault)
		}
	}()
	g.Where = v.Where
	adapter.Adapt(v)
	g.Where = ""
}
