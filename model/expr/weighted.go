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
		return quadraticOverRows(e.quadratic[0].Mul(w.weight), e.quadratic[1])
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

// layer splits a k-row Jacobian into U B + C, where U alone is per-row. U is nil if it has no such form, and C is
// nil if there is none.
func (e *Expr) layer(k int) (u, b, c *Expr) {
	for i := 0; e.op == OpAdd && i < 2; i++ {
		if !e.args[i].perRow {
			c, e = e.args[i], e.args[1-i]
			break
		}
	}
	if e.op != OpMatMul || e.dims.Batch != 1 || e.dims.I != k || !e.args[0].perRow || e.args[1].perRow {
		return nil, nil, nil
	}
	return e.args[0], e.args[1], c
}

// quadraticOverRows is the sum over the rows of the diagonal of J' S J, for a Jacobian that is a layer.
func quadraticOverRows(packed, j *Expr) *Expr {
	k := order(packed.size)
	u, b, c := j.layer(k)
	h, n := u.size/k, j.size/k
	s := packed.Unpack()
	inner := h
	if c != nil {
		inner += k
	}
	// Multiplications for a row, over k, with the derivatives; those of two per-row factors cost half as much again.
	if throughJ, throughU := 3*h*n+3*k*n, 2*inner*inner+9*k*inner/2; throughU < throughJ {
		if c != nil { // U B + C = [U I] [B; C]
			u = Concat(u.Transpose(k, h), j.builder.identity(k)).Transpose(inner, k)
			b = Concat(b, c)
		}
		// Only the symmetric part of U' S U matters, so the derivative for U is twice that for its second use.
		su := WithDerivativeOf(s.MatMul(u, k), packed.Frozen().Times(2).Unpack().MatMul(u, k).Add(packed.folded().MatMul(u.Frozen(), k)))
		return b.Mul(transposedProductOverRows(u.Frozen(), su, k).MatMul(b, inner)).SumDown(n)
	}
	// The diagonal of B' (U' S J) + C' (S J), whose derivatives for U, B and C are likewise doubled.
	sj := s.MatMul(j.Frozen(), k)
	total := b.Mul(transposedProductOverRows(u, sj.Frozen(), k)).SumDown(n)
	if c != nil {
		total = total.Add(c.Mul(sj.Frozen().SumRows()).SumDown(n))
	}
	return WithDerivativeOf(total, total.Times(2).Add(j.Frozen().Mul(packed.folded().MatMul(j.Frozen(), k)).SumRows().SumDown(n)))
}

// transposedProductOverRows is the sum over the rows of x' y, for matrices of k rows.
func transposedProductOverRows(x, y *Expr, k int) *Expr {
	return product(OpMatMulRows, x.Transpose(k, x.size/k).Spread(), y.Spread(), Dims{1, x.size / k, k, y.size / k})
}

func (b *Builder) identity(n int) *Expr {
	values := make([]float64, n*n)
	for i := range n {
		values[i*n+i] = 1
	}
	return b.Const(values...)
}
