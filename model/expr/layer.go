package expr

// largestOuter is the most products A[k,h] B[h,n] that are worth making once for all rows.
const largestOuter = 8192

// layer is the diagonal of J' S J where J = U B + C, and of those three U alone is per-row: the variance of a linear
// layer's outputs. U is k x h, B is h x n, and C may be nil.
//
// Its sum over rows has three forms. In each, the derivative for one use of J is dropped and that for the other is
// doubled, as in [Quadratic].
type layer struct {
	s, j, u, b, c *Expr
	k, h, n       int
}

// findLayer returns nil unless j has the form of a layer's Jacobian.
func findLayer(s, j *Expr) *layer {
	l, scaled := &layer{s: s, j: j, k: order(s.size)}, j
	if global, perRow := j.globalAndPerRow(OpAdd); global != nil {
		l.c, scaled = global, perRow
	}
	if scaled.op != OpMatMul || scaled.dims.Batch != 1 || scaled.dims.I != l.k || !scaled.args[0].perRow || scaled.args[1].perRow {
		return nil
	}
	l.u, l.b, l.h, l.n = scaled.args[0], scaled.args[1], scaled.dims.K, scaled.dims.J
	return l
}

// globalAndPerRow returns the arguments of e if it is the given operation on one of each kind.
func (e *Expr) globalAndPerRow(op Op) (global, perRow *Expr) {
	for i := 0; e.op == op && e.perRow && i < 2; i++ {
		if !e.args[i].perRow {
			return e.args[i], e.args[1-i]
		}
	}
	return nil, nil
}

func (l layer) overRows(weight *Expr) *Expr {
	l.s = l.s.Mul(weight)
	inner := l.h
	if l.c != nil {
		inner += l.k
	}
	// Multiplications for a row, over k, with the derivatives; those of two per-row factors cost half as much again.
	if throughJ, throughU := 3*l.h*l.n+3*l.k*l.n, 2*inner*inner+9*l.k*inner/2; throughU < throughJ {
		return l.throughInputs()
	}
	a, slopes := l.u.globalAndPerRow(OpMul)
	if a != nil && slopes.op == OpTake && repeats(slopes.index, l.h) && l.k*l.h*l.n <= largestOuter {
		return l.throughSlopes(a, slopes.Slice(0, l.h))
	}
	return l.throughOutputs()
}

// throughInputs sums U' S U over the rows, and applies B once. It suits a layer with many outputs.
func (l layer) throughInputs() *Expr {
	u, b, k := l.u, l.b, l.k
	if l.c != nil { // U B + C = [U I] [B; C]
		u, b = Concat(u.Transpose(k, l.h), u.builder.identity(k)).Transpose(l.h+k, k), Concat(b, l.c)
	}
	standIn := l.s.Frozen().Times(2).Unpack().MatMul(u, k).Add(l.s.folded().MatMul(u.Frozen(), k))
	su := withDerivativeOf(l.s.Unpack().MatMul(u, k), standIn)
	return b.Mul(transposedProductOverRows(u.Frozen(), su, k).MatMul(b, u.size/k)).SumDown(l.n)
}

// throughOutputs is the diagonal of B' (U' S J) + C' (S J), with the brackets summed over the rows.
func (l layer) throughOutputs() *Expr {
	sj := l.fixedProduct()
	total := l.b.Mul(transposedProductOverRows(l.u, sj, l.k)).SumDown(l.n)
	if l.c != nil {
		total = total.Add(l.c.Mul(sj.SumRows()).SumDown(l.n))
	}
	return l.withDerivatives(total)
}

// throughSlopes is throughOutputs for U[k,h] = A[k,h] slope[h] with global A, as after one hidden layer. U is never
// formed: J is the slopes times the products A[k,h] B[h,n], and C is one more row of those, with a slope of 1.
func (l layer) throughSlopes(a, slope *Expr) *Expr {
	k, h, n := l.k, l.h, l.n
	a = a.Transpose(k, h)
	outer := a.BatchMatMul(l.b, Dims{h, k, 1, n})
	if l.c != nil {
		slope, outer = Concat(slope, a.builder.Const(1)), Concat(outer, l.c)
	}
	l.j = slope.MatMul(outer, slope.size)
	sums := transposedProductOverRows(slope, l.fixedProduct(), 1)
	total := l.b.Mul(a.BatchMatMul(sums.Slice(0, h*k*n), Dims{h, 1, k, n})).SumDown(n)
	if l.c != nil {
		total = total.Add(l.c.Mul(sums.Slice(h*k*n, sums.size)).SumDown(n))
	}
	return l.withDerivatives(total)
}

// fixedProduct is S J, with no derivative.
func (l layer) fixedProduct() *Expr { return l.s.Unpack().MatMul(l.j, l.k).Frozen() }

// withDerivatives completes a total that was made from fixedProduct.
func (l layer) withDerivatives(total *Expr) *Expr {
	fixed := l.j.Frozen()
	return withDerivativeOf(total, total.Times(2).Add(fixed.Mul(l.s.folded().MatMul(fixed, l.k)).SumRows().SumDown(l.n)))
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
