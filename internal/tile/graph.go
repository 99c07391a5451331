package tile

import (
	"context"
	"fmt"
	"slices"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/simd/loop"
	"example.com/ensemble/model/expr"
)

// phase is when something is computed.
type phase uint8

const (
	before phase = iota
	during
	after
	phases
)

// node is an expression with what the compiler knows of it.
type node struct {
	*expr.Expr
	args  []*node
	uses  int // as an argument or an output
	phase phase
	// targets holds, for a sum that a loop accumulates, the element to which each term is added.
	targets []int
	// unread marks the elements of a product that no view takes. It is nil unless views alone read the product.
	unread []bool
	group  *group
	places []place // where each element lies, once it is lowered
	packed []place // the same for a contiguous copy
}

// graph holds what the outputs need, each node after its arguments.
type graph struct {
	nodes, outputs []*node
	ctx            context.Context // when it has ended, the passes over the graph leave their work undone
}

// CheckSize returns the error with which [Compile] would refuse the outputs for the number of their elements.
func CheckSize(outputs []*expr.Expr) error {
	_, err := measure(expr.Order(outputs...))
	return err
}

// measure returns the number of elements in the expressions, or an error if they are too many to compile.
func measure(order []*expr.Expr) (elements int, err error) {
	for _, e := range order {
		elements += e.Size()
		if elements > maxElements || e.PerRow() && e.Op() != expr.OpTake && e.Size()*Lanes > maxArena {
			return 0, errTooLarge
		}
	}
	if err := memory.Check(bytesPerElement * float64(elements)); err != nil {
		return 0, fmt.Errorf("compiling the model %w", err)
	}
	return elements, nil
}

func newGraph(ctx context.Context, outputs []*expr.Expr) (*graph, error) {
	order := expr.Order(outputs...)
	elements, err := measure(order)
	if err != nil {
		return nil, err
	}
	if elements+elementsPerNode*len(order) <= briefElements {
		ctx = context.Background()
	}
	g := &graph{ctx: ctx}
	nodes, known := make([]node, len(order)), make(map[*expr.Expr]*node, len(order))
	for i, e := range order {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		n := &nodes[i]
		n.Expr, known[e] = e, n
		for _, a := range e.Args() {
			arg := known[a]
			arg.uses++
			n.args = append(n.args, arg)
			if arg.phase == after || arg.crossesRows() {
				n.phase = after
			}
		}
		if e.PerRow() || n.crossesRows() {
			if n.phase == after {
				return nil, fmt.Errorf("%s: a value for each row depends on a sum over the rows", e.Scope())
			}
			n.phase = during
		}
		g.nodes = append(g.nodes, n)
	}
	for _, e := range outputs {
		n := known[e.Value()]
		n.uses++
		g.outputs = append(g.outputs, n)
	}
	for _, n := range g.nodes {
		n.findTargets()
	}
	g.findUnread()
	return g, nil
}

func (n *node) crossesRows() bool {
	return n.Op() == expr.OpSumRows || n.Op() == expr.OpMatMulRows || n.Op() == expr.OpScatterRows
}

// findTargets marks the sums that loops accumulate. A sum over rows takes over a scatter that nothing else reads.
func (n *node) findTargets() {
	switch {
	case n.Op() == expr.OpScatter && n.PerRow():
		n.targets = n.Index()
	case n.Op() == expr.OpSumRows:
		if terms := n.args[0]; terms.Op() == expr.OpScatter && terms.uses == 1 {
			n.args, n.targets, terms.uses = terms.args, terms.targets, 0
		} else {
			n.targets = expr.Table(n.Size(), func(i int) int { return i })
		}
	}
}

func (g *graph) findUnread() {
	views := map[*node][]*node{}
	for _, n := range g.nodes {
		for _, a := range n.args {
			if n.Op() == expr.OpTake && a.Op() == expr.OpMatMul && a.Dims().Batch == 1 {
				views[a] = append(views[a], n)
			}
		}
	}
	for product, readers := range views {
		if len(readers) < product.uses {
			continue
		}
		product.unread = slices.Repeat([]bool{true}, product.Size())
		for _, view := range readers {
			start := 0
			for _, a := range view.args {
				for _, at := range view.Index() {
					if a == product && at >= start && at < start+a.Size() {
						product.unread[at-start] = false
					}
				}
				start += a.Size()
			}
		}
	}
}

// computed reports whether n takes work, unlike an input, a constant or a view.
func (n *node) computed() bool {
	switch n.Op() {
	case expr.OpInput, expr.OpConst, expr.OpTake, expr.OpSpread:
		return false
	default:
		return n.uses > 0
	}
}

// looped reports whether n is computed by an elementwise loop.
func (n *node) looped() bool { return n.targets != nil || loop.Supports(n.Op()) }

// length is the number of elements over which n's loop runs.
func (n *node) length() int { return n.args[0].Size() }

// kindIn tells how a loop of the given phase reads n.
func (n *node) kindIn(p phase) loop.Kind {
	_, scalar := n.Uniform()
	if p == during {
		scalar = !n.PerRow() || n.Op() == expr.OpSpread
	} else if n.Op() == expr.OpTake {
		scalar = len(n.args) == 1 && n.args[0].Size() == 1
	}
	if scalar {
		return loop.Scalar
	}
	return loop.Vector
}
