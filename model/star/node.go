package star

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"example.com/ensemble/model"
	"example.com/ensemble/nodes"
)

// node is a variable of the graph as a Starlark value.
type node struct {
	run *run
	// made is nil for data that has not been used as an input yet. It may never be: it may be observed instead.
	made    *model.Var
	columns []string
	steps   []model.Step
}

func (r *run) node(v *model.Var) *node { return &node{run: r, made: v} }

// variable returns the node's variable, which it adds to the graph if need be.
func (n *node) variable() *model.Var {
	if g := n.run.graph; n.made == nil {
		n.made = n.run.input(n.columns)
		for _, s := range n.steps {
			if s.Log {
				n.made = nodes.Log(n.made)
			}
			if !s.Log && s.Scale != 1 {
				n.made = nodes.Product(n.made, g.Const(s.Scale))
			}
			if s.Shift != 0 {
				n.made = nodes.Sum(n.made, g.Const(s.Shift))
			}
		}
	}
	return n.made
}

// then is data with one more step applied to it.
func (n *node) then(s model.Step) *node {
	return &node{run: n.run, columns: n.columns, steps: append(slices.Clip(n.steps), s)}
}

// transformable is true of data, and of data that have been through fewer steps than anyone would write.
func (n *node) transformable() bool { return n.columns != nil && len(n.steps) < 16 }

func (n *node) String() string {
	if n.made == nil {
		return fmt.Sprintf("<columns %q>", n.columns[0])
	}
	return fmt.Sprintf("<node %.40q>", n.made.Name)
}

func (*node) Type() string { return "node" }
func (*node) Freeze()      {}

// toVar makes a variable of a node, a number, or a list of either. With an error the variable is a stand-in.
func (r *run) toVar(v starlark.Value) (*model.Var, error) {
	if n, ok := v.(*node); ok {
		made := n.variable()
		if made.Role == model.Input && made.Levels != nil {
			return made, fmt.Errorf("an index of groups only picks entries, as in alpha[%s]", made.Columns[0])
		}
		return made, nil
	}
	if list := items(v); slices.ContainsFunc(list, isNode) {
		return r.combine(list, nodes.Concat)
	}
	values, dims, err := toArray(v)
	if err != nil {
		return r.graph.Const(0), err
	}
	return r.graph.Array(values, dims...), nil
}

// combine joins values into one variable.
func (r *run) combine(values []starlark.Value, join func(*model.Var, ...*model.Var) *model.Var) (_ *model.Var, err error) {
	vars := make([]*model.Var, len(values))
	for i, v := range values {
		if vars[i], err = r.toVar(v); err != nil {
			return vars[i], err
		}
	}
	if len(vars) == 0 {
		return r.graph.Const(0), nil
	}
	return join(vars[0], vars[1:]...), nil
}

// Unary implements + and -.
func (n *node) Unary(op syntax.Token) (starlark.Value, error) {
	switch op {
	case syntax.PLUS:
		return n, nil
	case syntax.MINUS:
		return n.Binary(syntax.STAR, starlark.Float(-1), starlark.Left)
	}
	return nil, nil
}

// Binary implements + - * and /, element by element.
func (n *node) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if !slices.Contains([]syntax.Token{syntax.PLUS, syntax.MINUS, syntax.STAR, syntax.SLASH}, op) {
		return nil, nil
	}
	r := n.run
	r.locate()
	if c, number := starlark.AsFloat(other); number && op == syntax.SLASH && side == starlark.Left {
		if c == 0 {
			return nil, errors.New("division by zero")
		}
		op, other = syntax.STAR, starlark.Float(1/c)
	}
	if c, number := starlark.AsFloat(other); number && n.transformable() && op != syntax.SLASH {
		return n.then(affine(op, c, side)), nil
	}
	x, errX := r.toVar(n)
	y, errY := r.toVar(other)
	if err := errors.Join(errX, errY); err != nil {
		return nil, err
	}
	if side == starlark.Right {
		x, y = y, x
	}
	switch op {
	case syntax.PLUS:
		return r.node(nodes.Sum(x, y)), nil
	case syntax.MINUS:
		return r.node(nodes.Sum(x, nodes.Product(y, r.graph.Const(-1)))), nil
	case syntax.STAR:
		return r.node(nodes.Product(x, y)), nil
	}
	return r.node(nodes.Product(x, nodes.Reciprocal(y))), r.checkPositive(y, "a divisor")
}

// affine is the step that takes x to x op c, or to c op x if x is on the right.
func affine(op syntax.Token, c float64, side starlark.Side) model.Step {
	switch {
	case op == syntax.STAR:
		return model.Step{Scale: c}
	case op == syntax.PLUS:
		return model.Step{Scale: 1, Shift: c}
	case side == starlark.Left:
		return model.Step{Scale: 1, Shift: -c}
	default:
		return model.Step{Scale: -1, Shift: c}
	}
}

// Get implements x[i], x[i, j] and x[groups].
func (n *node) Get(key starlark.Value) (starlark.Value, bool, error) {
	n.run.locate()
	v, err := n.run.toVar(n)
	if err != nil {
		return nil, false, err
	}
	keys, several := key.(starlark.Tuple)
	if !several {
		keys = starlark.Tuple{key}
	}
	for _, key := range keys {
		if groups, ok := key.(*node); ok && groups.made != nil && groups.made.Levels != nil {
			v = nodes.Gather(v, groups.made)
			continue
		}
		i, err := starlark.AsInt32(key)
		if err != nil {
			return nil, false, wrongType(key, "a whole number or an index(column)")
		}
		if i < 0 {
			i += length(v)
		}
		v = nodes.At(v, i)
	}
	return n.run.node(v), true, nil
}

func length(v *model.Var) int {
	if dims := v.Shape().Dims; len(dims) > 0 {
		return dims[0]
	}
	return 0
}

// Len is the first dimension, the rows of data apart.
func (n *node) Len() int { return length(n.variable()) }

// Index completes [starlark.Sliceable]; indexing goes through Get.
func (n *node) Index(i int) starlark.Value { return n.run.node(nodes.At(n.variable(), i)) }

// Slice implements x[from:to].
func (n *node) Slice(from, to, step int) starlark.Value {
	n.run.locate()
	part := nodes.Slice(n.variable(), from, to)
	if step != 1 {
		n.run.graph.Fail(part.Errorf("a slice of a node cannot have a step"))
	}
	return n.run.node(part)
}

// AttrNames lists the attributes: an index has the number of its groups, and their labels.
func (n *node) AttrNames() []string {
	if n.made == nil || n.made.Levels == nil {
		return nil
	}
	return []string{"labels", "levels"}
}

// Attr implements the attributes.
func (n *node) Attr(name string) (starlark.Value, error) {
	switch {
	case !slices.Contains(n.AttrNames(), name):
		return nil, nil
	case name == "levels":
		return starlark.MakeInt(len(n.made.Levels)), nil
	default:
		return stringList(n.made.Levels), n.run.spend(len(n.made.Levels), 1)
	}
}

func stringList(texts []string) *starlark.List {
	values := make([]starlark.Value, len(texts))
	for i, text := range texts {
		values[i] = starlark.String(text)
	}
	return starlark.NewList(values)
}
