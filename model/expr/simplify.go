package expr

import "slices"

// Each simplification returns an expression equal to op(args), or nil if it does not apply.

func foldConstants(op Op, args []*Expr) *Expr {
	length := 1
	for _, a := range args {
		if a.op != OpConst {
			return nil
		}
		length = max(length, len(a.values))
	}
	values := make([]float64, length)
	for i := range values {
		var x [3]float64
		for j, a := range args {
			x[j] = a.values[i%len(a.values)]
		}
		values[i] = op.Apply(x[0], x[1], x[2])
	}
	return args[0].builder.Const(values...).Tile(args[0].size / length)
}

func dropIdentity(op Op, args []*Expr) *Expr {
	x, y := args[0], args[len(args)-1]
	switch {
	case op == OpAdd && x.is(0), op == OpMul && (x.is(1) || y.is(0)), op == OpSelect && x.is(0):
		return y
	case (op == OpAdd || op == OpSub) && y.is(0), (op == OpMul || op == OpDiv) && (y.is(1) || x.is(0)):
		return x
	case op == OpSelect && x.is(1):
		return args[1]
	case op == OpSub && x.is(0), op == OpMul && x.is(-1):
		return y.Neg()
	case op == OpMul && y.is(-1):
		return x.Neg()
	case op == OpNeg && x.op == OpNeg:
		return x.args[0]
	case op == OpAdd && x.op == OpNeg:
		return y.Sub(x.args[0])
	case op == OpAdd && y.op == OpNeg:
		return x.Sub(y.args[0])
	case op == OpSub && y.op == OpNeg:
		return x.Add(y.args[0])
	}
	return nil
}

// beforeBroadcast computes f(Take(x)) as Take(f(x)) where x is the smaller.
func beforeBroadcast(op Op, args []*Expr) *Expr {
	var view *Expr
	for _, a := range args {
		if _, uniform := a.Uniform(); uniform {
			continue
		}
		if a.op != OpTake || len(a.args) != 1 || a.args[0].size >= a.size {
			return nil
		}
		if view != nil && (a.args[0].size != view.args[0].size || !slices.Equal(a.index, view.index)) {
			return nil
		}
		view = a
	}
	if view == nil {
		return nil
	}
	small := make([]*Expr, len(args))
	for i, a := range args {
		if value, uniform := a.Uniform(); uniform {
			small[i] = a.builder.Const(value)
		} else {
			small[i] = a.args[0]
		}
	}
	return elementwise(op, small...).Take(view.index)
}

// factor splits a product with a uniform constant, or a negation, into the constant and the rest.
func (e *Expr) factor() (c float64, rest *Expr, ok bool) {
	if e.op == OpNeg {
		return -1, e.args[0], true
	}
	for i := 0; e.op == OpMul && i < 2; i++ {
		if c, uniform := e.args[i].Uniform(); uniform {
			return c, e.args[1-i], true
		}
	}
	return 1, e, false
}

// joinFactors computes c (d x) as (c d) x.
func joinFactors(op Op, args []*Expr) *Expr {
	outer := Expr{op: op, args: args}
	if c, inner, ok := outer.factor(); ok {
		if d, rest, ok := inner.factor(); ok {
			return rest.Times(c * d)
		}
	}
	return nil
}

// joinDisjoint makes a view of the sum of two views, where each element is zero in one or the other. The derivative
// for a vector that is read in slices is such a sum.
func joinDisjoint(op Op, args []*Expr) *Expr {
	zero := func(e *Expr) bool { return e.IsZero() || e.op == OpSpread && e.args[0].IsZero() }
	padded := func(e *Expr) bool { return e.op == OpTake && slices.ContainsFunc(e.args, zero) }
	if op != OpAdd || !padded(args[0]) || !padded(args[1]) {
		return nil
	}
	n := args[0].size
	index := make([]int, n)
	for i := range index {
		switch {
		case zero(locate(args, n+i).of):
			index[i] = i
		case zero(locate(args, i).of):
			index[i] = n + i
		default:
			return nil
		}
	}
	return take(args, index)
}
