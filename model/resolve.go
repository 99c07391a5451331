package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Shape returns v's shape. If that cannot be worked out, the graph records the fault and the shape is a scalar's.
func (v *Var) Shape() Shape {
	if v.shape != nil {
		return *v.shape
	}
	if v.Role == reference {
		if target := v.graph.byName[v.Name]; target != nil {
			return target.Shape()
		}
		v.graph.Fail(v.Errorf("its shape is needed before it is declared"))
		return Shape{}
	}
	if v.busy {
		v.graph.Fail(v.Errorf("it depends on its own past, so it needs a declared shape"))
		return Shape{}
	}
	v.busy = true
	shape := v.naturalShape()
	v.busy = false
	if v.graph.err == nil {
		v.shape = &shape
	}
	return shape
}

// InputShapes returns the shapes of v's inputs.
func (v *Var) InputShapes() []Shape {
	shapes := make([]Shape, len(v.Inputs))
	for i, in := range v.Inputs {
		shapes[i] = in.Shape()
	}
	return shapes
}

// naturalShape is the shape that v's node makes of its inputs.
func (v *Var) naturalShape() Shape {
	if v.graph.err != nil {
		return Shape{}
	}
	in := v.InputShapes()
	if v.graph.err != nil {
		return Shape{}
	}
	shape, err := v.Node.Shape(in)
	if err == nil {
		err = checkSize(shape)
	}
	if err != nil {
		v.graph.Fail(v.Errorf("%w", err))
		return Shape{}
	}
	return shape
}

func checkSize(s Shape) error {
	size := 1
	for _, d := range s.Dims {
		if d < 1 {
			return fmt.Errorf("the shape (%v) has no elements", s)
		}
		if d > MaxElements/size {
			return fmt.Errorf("the shape (%v) has more than %d elements", s, MaxElements)
		}
		size *= d
	}
	return nil
}

// Resolve finishes the graph and reports its first fault. It may be called again.
func (g *Graph) Resolve() error {
	if g.resolved {
		return g.err
	}
	steps := []func(){g.replaceReferences, g.checkCycles, g.checkVars, g.checkStages, g.adapt, g.fillDefaults}
	for _, step := range steps {
		if g.err != nil {
			return g.err
		}
		step()
	}
	g.resolved, g.data, g.children = true, nil, nil
	return g.err
}

func (g *Graph) replaceReferences() {
	for _, v := range g.vars {
		for i, in := range v.Inputs {
			if in.Role != reference {
				continue
			}
			if v.Inputs[i] = g.byName[in.Name]; v.Inputs[i] == nil {
				g.Fail(in.Errorf("no node has this name"))
				return
			}
		}
	}
	g.vars = slices.DeleteFunc(g.vars, func(v *Var) bool { return v.Role == reference })
	for id, v := range g.vars {
		v.id = id
	}
}

// checkCycles refuses a cycle without a delay, and one without a random variable, which would never end.
func (g *Graph) checkCycles() {
	g.findCycle("a cycle needs a delay", func(v *Var) bool { return v.Lag() > 0 })
	g.findCycle("a cycle needs a latent or observed node", (*Var).Random)
}

func (g *Graph) findCycle(fault string, breaks func(*Var) bool) {
	done, open := make([]bool, len(g.vars)), make([]bool, len(g.vars))
	var path []*Var
	var visit func(v *Var)
	visit = func(v *Var) {
		if done[v.id] || breaks(v) || g.err != nil {
			return
		}
		if open[v.id] {
			var names []string
			for _, step := range path[slices.Index(path, v):] {
				names = append(names, step.Name)
			}
			g.Fail(v.Errorf("%s: %s <- %s", fault, strings.Join(names, " <- "), v.Name))
			return
		}
		path, open[v.id] = append(path, v), true
		for _, in := range v.Inputs {
			visit(in)
		}
		path, done[v.id] = path[:len(path)-1], true
	}
	for _, named := range []bool{true, false} { // so that the message starts at a name the user knows
		for _, v := range g.vars {
			if v.Named == named {
				visit(v)
			}
		}
	}
}

func (g *Graph) checkVars() {
	for _, v := range g.vars {
		if v.shape != nil {
			if err := checkSize(*v.shape); err != nil {
				g.Fail(v.Errorf("%w", err))
			}
		}
	}
	for _, v := range g.vars {
		if err := v.check(); err != nil {
			g.Fail(v.Errorf("%w", err))
		}
	}
}

func (v *Var) check() error {
	shape := v.Shape()
	size := shape.Size()
	_, discrete := v.Node.(Discrete)
	notFinite := func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
	switch {
	case v.graph.err != nil:
		return v.graph.err
	case slices.ContainsFunc(v.Values, notFinite) || slices.ContainsFunc(v.Start, notFinite):
		return fmt.Errorf("it holds a value that is not a finite number")
	case v.Role == Constant && len(v.Values) != size:
		return fmt.Errorf("%d values do not fill the shape (%v)", len(v.Values), shape)
	case (v.Role == Input || v.Role == Observed) && (len(v.Columns) != size || !shape.PerRow):
		return fmt.Errorf("%d columns do not fill the shape (%v)", len(v.Columns), shape)
	case v.Role == Observed && len(v.Resolution) != size:
		return fmt.Errorf("%d resolutions do not fit %d columns", len(v.Resolution), size)
	case len(v.Start) > 1 && len(v.Start) != size:
		return fmt.Errorf("%d starting values do not fit the shape (%v)", len(v.Start), shape)
	case v.Labels != nil && (len(shape.Dims) == 0 || len(v.Labels) != shape.Dims[0]):
		return fmt.Errorf("%d labels do not fit the shape (%v)", len(v.Labels), shape)
	case v.First != nil && !(v.First.SD > 0):
		return fmt.Errorf("the sd of its first steps must be positive")
	case v.Lag() < 0 || v.Lag() > MaxLag:
		return fmt.Errorf("the lag must be from 1 to %d, not %d", MaxLag, v.Lag())
	case v.Role == Latent && discrete:
		return fmt.Errorf("a %s node can be observed but not latent", v.Node.Kind())
	case v.Random():
		natural := v.naturalShape()
		if common, err := Common(shape, natural); err != nil || common.Size() != size || common.PerRow != shape.PerRow {
			return fmt.Errorf("its shape is (%v), but its inputs give (%v)", shape, natural)
		}
	}
	if _, grouped := v.Node.(Grouped); grouped {
		return v.checkGroups()
	}
	return nil
}

func (v *Var) checkGroups() error {
	source, index := v.Inputs[0], v.Inputs[1]
	if index.Role != Input || index.Levels == nil {
		return fmt.Errorf("node %q is not an index of groups", index.Name)
	}
	if dims := source.Shape().Dims; len(dims) == 0 || dims[0] != len(index.Levels) {
		return fmt.Errorf("node %q has the shape (%v), but column %q has %d groups",
			source.Name, source.Shape(), index.Columns[0], len(index.Levels))
	}
	source.label(index.Levels)
	return nil
}

// label gives group labels to v and to the variables of the same length from which it is derived.
func (v *Var) label(levels []string) {
	if shape := v.Shape(); v.Labels != nil || shape.PerRow || len(shape.Dims) == 0 || shape.Dims[0] != len(levels) {
		return
	}
	v.Labels = levels
	if v.Role == Derived {
		for _, in := range v.Inputs {
			in.label(levels)
		}
	}
}

func (g *Graph) checkStages() {
	for i, stage := range g.Stages {
		if stage.Sweeps < 1 {
			g.Fail(fmt.Errorf("stage %d must have at least one sweep", i+1))
		}
		for _, name := range stage.Hold {
			if v := g.byName[name]; v == nil || v.Role != Latent {
				g.Fail(fmt.Errorf("stage %d holds %q, which is not a latent node", i+1, name))
			}
		}
	}
}

func (g *Graph) fillDefaults() {
	if !g.HasDelays() {
		return
	}
	width := 1.0
	for _, v := range g.vars {
		if v.Role == Observed && g.data != nil {
			for _, name := range v.Columns {
				if c, err := g.data.Column(name); err == nil {
					width = max(width, magnitude(g.data, c))
				}
			}
		}
	}
	for _, v := range g.vars {
		if v.Random() && v.Shape().PerRow && v.First == nil {
			v.First = &Normal{SD: 10 * width}
		}
	}
}
