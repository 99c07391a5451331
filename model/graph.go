package model

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"example.com/ensemble/model/frame"
)

// Limits on a graph. Anything larger is refused before it is built.
const (
	MaxVars     = 100_000
	MaxElements = 1 << 24 // in one variable, or in one row of it
	MaxLag      = 100_000
)

// Stage is a spell of learning in which some latents' means stay where they are.
type Stage struct {
	Hold   []string `json:"hold,omitempty"`
	Sweeps int      `json:"sweeps"`
}

// Graph is a model: variables and how they depend on one another.
type Graph struct {
	// Stages run in order before everything is learned together.
	Stages []Stage
	// Sequence names the column whose changes of value start a new sequence; "" makes all rows one sequence.
	Sequence string
	// Where is the place in a model file that variables made from now on report.
	Where string

	vars     []*Var
	byName   map[string]*Var
	children map[*Var][]*Var // the derived values that have a variable as their first input
	data     *frame.Table
	err      error
	resolved bool
}

// New starts a graph for the given data, which supplies its columns' names, labels and sizes. The resolved graph
// holds no data, and can be learned on or applied to any table that has those columns.
func New(data *frame.Table) *Graph {
	return &Graph{byName: map[string]*Var{}, children: map[*Var][]*Var{}, data: data}
}

// Vars lists the variables in the order of their making.
func (g *Graph) Vars() []*Var { return g.vars }

// Var finds a variable by name, or returns nil.
func (g *Graph) Var(name string) *Var { return g.byName[name] }

// Fail records a fault, unless there is an earlier one.
func (g *Graph) Fail(err error) {
	if g.err == nil {
		g.err = err
	}
}

// Err is the first fault so far.
func (g *Graph) Err() error { return g.err }

func (g *Graph) add(kind string, v *Var) *Var {
	v.graph, v.id, v.Where = g, len(g.vars), g.Where
	v.Name = fmt.Sprintf("%s#%d", kind, v.id)
	switch {
	case g.resolved:
		g.Fail(errors.New("a resolved graph cannot take more nodes"))
	case len(g.vars) >= MaxVars:
		g.Fail(fmt.Errorf("the model has more than %d nodes", MaxVars))
	default:
		g.vars = append(g.vars, v)
	}
	return v
}

func (g *Graph) name(v *Var, name string) {
	v.Name, v.Named = name, true
	switch {
	case name == "":
		g.Fail(v.Errorf("a name cannot be empty"))
	case g.byName[name] != nil:
		g.Fail(v.Errorf("another node has this name"))
	default:
		g.byName[name] = v
	}
}

// link gives v its node and inputs.
func (g *Graph) link(v *Var, node Node, inputs []*Var) *Var {
	if node == nil || slices.ContainsFunc(inputs, func(in *Var) bool { return in == nil || in.graph != g }) {
		g.Fail(v.Errorf("its type or an input is missing, or belongs to another graph"))
		return v
	}
	v.Node, v.Inputs = node, slices.Clone(inputs)
	return v
}

// Const is a known scalar, or a vector if it is given several values.
func (g *Graph) Const(values ...float64) *Var {
	if len(values) == 1 {
		return g.Array(values)
	}
	return g.Array(values, len(values))
}

// Array is a known array of the given dimensions, in row-major order.
func (g *Graph) Array(values []float64, dims ...int) *Var {
	return g.add("constant", &Var{Role: Constant, Values: slices.Clone(values), shape: &Shape{Dims: dims}})
}

// SD is the known log standard deviation of the given standard deviations.
func (g *Graph) SD(sds ...float64) *Var {
	v := g.Const(sds...)
	for i, sd := range sds {
		if v.Values[i] = math.Log(sd); !(sd > 0) {
			g.Fail(v.Errorf("a standard deviation must be positive, not %v", sd))
		}
	}
	return v
}

// Latent adds an unknown with the given prior. Its shape is that of the law unless one is given.
func (g *Graph) Latent(name string, prior Law, shape ...Shape) *Var {
	v := g.add(name, &Var{Role: Latent})
	g.name(v, name)
	if len(shape) > 0 {
		v.shape = &Shape{PerRow: shape[0].PerRow, Dims: slices.Clone(shape[0].Dims)}
	}
	return g.link(v, prior.Distribution, prior.Inputs)
}

// Apply adds the value of a function. The same function of the same inputs is one variable, so that its uncertainty
// is not mistaken for two independent ones.
func (g *Graph) Apply(f Function, inputs ...*Var) *Var {
	if f == nil || len(inputs) == 0 {
		return g.link(g.add("function", &Var{Role: Derived}), nil, nil)
	}
	for _, old := range g.children[inputs[0]] {
		if slices.Equal(old.Inputs, inputs) && reflect.DeepEqual(old.Node, f) {
			return old
		}
	}
	v := g.link(g.add(f.Kind(), &Var{Role: Derived}), f, inputs)
	g.children[inputs[0]] = append(g.children[inputs[0]], v)
	return v
}

// Ref stands for the variable of that name, which may be declared later. A cycle made with it must hold a delay.
func (g *Graph) Ref(name string) *Var {
	if v := g.byName[name]; v != nil {
		return v
	}
	for _, v := range g.vars {
		if v.Role == reference && v.Name == name {
			return v
		}
	}
	v := g.add(name, &Var{Role: reference})
	v.Name = name
	return v
}
