package expr

import "slices"

// WeightedSumRows is the sum over the rows of e times a weight, which is one number for each row. Where e is linear
// in per-row values, with coefficients that are the same in all rows, it sums first and applies the coefficients
// once; the derivative then also loses its per-row products.
func (e *Expr) WeightedSumRows(weight *Expr) *Expr {
	require(weight.size == 1, OpSumRows, e.size, weight.size)
	return weighted{weight.Spread(), map[*Expr]*Expr{}, map[*Expr]bool{}}.sum(e)
}

type weighted struct {
	weight *Expr
	sums   map[*Expr]*Expr
	gains  map[*Expr]bool
}

// linear reports whether e is linear in its per-row arguments.
func (e *Expr) linear() bool {
	switch e.op {
	case OpAdd, OpSub, OpNeg, OpTake, OpScatter, OpSpread:
		return true
	case OpMul, OpMatMul:
		return !e.args[0].perRow || !e.args[1].perRow
	default:
		return false
	}
}

// gain reports whether summing e's parts saves work: whether a global variable enters it linearly.
func (w weighted) gain(e *Expr) bool {
	if !e.perRow {
		return e.op != OpConst
	}
	gain, known := w.gains[e]
	if !known {
		gain = e.quadratic != nil || e.linear() && slices.ContainsFunc(e.args, w.gain)
		w.gains[e] = gain
	}
	return gain
}

func (w weighted) sum(e *Expr) *Expr {
	if w.sums[e] == nil {
		b := e.builder
		defer func(scope string) { b.Scope = scope }(b.Scope)
		if e.perRow && e.op != OpInput {
			b.Scope = e.scope
		}
		w.sums[e] = w.build(e)
	}
	return w.sums[e]
}

func (w weighted) build(e *Expr) *Expr {
	switch {
	case !e.perRow:
		return e.Mul(w.weight.SumRows())
	case !w.gain(e):
		return e.Mul(w.weight).SumRows()
	case e.quadratic != nil:
		return e.quadratic.overRows(w.weight)
	}
	args := slices.Clone(e.args)
	for i, a := range args {
		if coefficient := !a.perRow && (e.op == OpMul || e.op == OpMatMul); !coefficient {
			args[i] = w.sum(a)
		}
	}
	switch e.op {
	case OpSpread:
		return args[0]
	case OpTake:
		return take(args, e.index)
	case OpScatter:
		return args[0].Scatter(e.index, e.size)
	case OpMatMul:
		return product(OpMatMul, args[0], args[1], e.dims)
	default:
		return elementwise(e.op, args...)
	}
}
