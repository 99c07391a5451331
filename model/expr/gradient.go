package expr

import "slices"

// Gradient returns the derivatives of a global scalar with respect to the given inputs. The derivative for a
// per-row input is per-row. Only the derivatives that lead to those inputs are formed.
func Gradient(scalar *Expr, inputs ...*Expr) []*Expr {
	b := scalar.builder
	defer func(scope string) { b.Scope = scope }(b.Scope)
	forward := reach([]*Expr{scalar}, differentiableArgs)
	t := tape{wanted: map[*Expr]bool{}, adjoint: map[*Expr]*Expr{scalar: b.Const(1)}}
	for _, in := range inputs {
		t.wanted[in] = true
	}
	for _, e := range forward {
		if slices.ContainsFunc(differentiableArgs(e), func(a *Expr) bool { return t.wanted[a] }) {
			t.wanted[e] = true
		}
	}
	for _, e := range slices.Backward(forward) {
		if g := t.adjoint[e]; g != nil && t.wanted[e] && !g.IsZero() {
			b.Scope = e.scope
			t.pass(e, g)
		}
	}
	gradients := make([]*Expr, len(inputs))
	for i, in := range inputs {
		if gradients[i] = t.adjoint[in]; gradients[i] == nil {
			gradients[i] = in.Zero()
		}
		if in.perRow {
			gradients[i] = gradients[i].Spread()
		}
	}
	return gradients
}

func differentiableArgs(e *Expr) []*Expr {
	switch e.op {
	case opProxy, OpSelect:
		return e.args[1:]
	case OpLess:
		return nil
	case OpLookup, OpScatterRows:
		return e.args[:1]
	default:
		return e.args
	}
}

// tape holds the derivative of the scalar with respect to each expression, as far as it is summed.
type tape struct {
	wanted  map[*Expr]bool
	adjoint map[*Expr]*Expr
}

func (t tape) add(to, g *Expr) {
	if old := t.adjoint[to]; old != nil {
		g = old.Add(g)
	}
	t.adjoint[to] = g
}

// pass hands g, the derivative for e, on to e's arguments.
func (t tape) pass(e, g *Expr) {
	if e.op == OpTake {
		t.passView(e, g)
		return
	}
	for i, arg := range e.args {
		if !t.wanted[arg] || i == 0 && (e.op == opProxy || e.op == OpSelect) {
			continue
		}
		switch {
		case e.op == OpLookup:
			t.add(arg, g.scatterRows(e.args[1], arg.size))
			return
		case e.op == OpScatterRows:
			t.add(arg, g.Lookup(e.args[1], arg.size))
			return
		case e.op == OpMatMul || e.op == OpMatMulRows:
			t.add(arg, productDerivative(e, i, g))
		case !e.perRow || arg.perRow:
			t.add(arg, derivative(e, i, g))
		case arg.op == OpTake && len(arg.args) == 1: // undo the broadcast first, so that fewer sums cross the rows
			t.add(arg.args[0], derivative(e, i, g).Scatter(arg.index, arg.args[0].size).SumRows())
		default:
			t.add(arg, derivative(e, i, g).SumRows())
		}
	}
}

func (t tape) passView(e, g *Expr) {
	start := 0
	for _, arg := range e.args {
		if t.wanted[arg] {
			var from, to []int
			for i, at := range e.index {
				if at >= start && at < start+arg.size {
					from, to = append(from, i), append(to, at-start)
				}
			}
			t.add(arg, g.Take(from).Scatter(to, arg.size))
		}
		start += arg.size
	}
}

func productDerivative(e *Expr, arg int, g *Expr) *Expr {
	d := e.dims
	x, y := g, e.args[1].Transpose(d.K, d.J)
	dims := Dims{d.Batch, d.I, d.J, d.K}
	if arg == 1 {
		x, y, dims = e.args[0].Transpose(d.I, d.K), g, Dims{d.Batch, d.K, d.I, d.J}
	}
	if e.perRow && !e.args[arg].perRow {
		return product(OpMatMulRows, x.Spread(), y.Spread(), dims)
	}
	return product(OpMatMul, x, y, dims)
}

// derivative is g times the derivative of e with respect to one of its arguments.
func derivative(e *Expr, arg int, g *Expr) *Expr {
	x, other := e.args[0], e.args[len(e.args)-1-arg]
	switch e.op {
	case OpAdd, OpSumRows, OpSpread, opProxy:
		return g
	case OpScatter:
		return g.Take(e.index)
	case OpSub:
		return g.Times(float64(1 - 2*arg))
	case OpMul:
		return g.Mul(other)
	case OpDiv:
		// A reciprocal is shared by all the derivatives that divide by it.
		if g = g.Mul(e.args[1].Reciprocal()); arg == 0 {
			return g
		}
		return g.Mul(e).Neg()
	case OpMax:
		return chosen(x.Less(e.args[1]), arg == 1, g)
	case OpSelect:
		return chosen(x, arg == 1, g)
	case OpNeg:
		return g.Neg()
	case OpSqrt:
		return g.Times(0.5).Mul(e.Reciprocal())
	case OpExp:
		return g.Mul(e)
	case OpLog:
		return g.Div(x)
	case OpTanh:
		return g.Sub(g.Mul(e.Square()))
	case OpAsinh:
		return g.Div(x.Square().Plus(1).Sqrt())
	case OpSoftplus:
		return g.Mul(x.Sub(e).Exp())
	case OpNormalCDF:
		return g.Mul(x.NormalDensity())
	case OpLogGamma:
		return g.Mul(elementwise(OpDigamma, x))
	default:
		panic("expr: " + e.op.String() + " has no derivative")
	}
}

// chosen is g where the condition is as wanted, else 0.
func chosen(condition *Expr, wanted bool, g *Expr) *Expr {
	if wanted {
		return condition.Select(g, g.Zero())
	}
	return condition.Select(g.Zero(), g)
}
