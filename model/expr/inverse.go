package expr

// directOrder is the largest matrix that is eliminated a pivot at a time; larger ones are halved, so that the
// index tables grow as n^2 log n and the work goes to matrix products.
const directOrder = 12

// Inverse returns the packed inverse of a packed symmetric matrix, and the pivots of its LDL' factorisation. The
// matrix is positive definite if they are all positive, and their product is its determinant.
func (e *Expr) Inverse() (inverse, pivots *Expr) {
	n := order(e.size)
	if n > directOrder {
		return e.inverseByHalves(n)
	}
	// The sweep operator: after sweeping every pivot the matrix is minus the inverse, so the last sweep negates.
	rows, columns := lowerTriangle(n)
	var found []*Expr
	a := e
	for p := range n {
		pivot := a.Slice(Packed(p, p), Packed(p, p)+1)
		found = append(found, pivot)
		reciprocal := pivot.Reciprocal()
		if n == 1 {
			return reciprocal, pivot
		}
		skip := func(i int) int { return i + min(max(i-p+1, 0), 1) } // numbers the others without p
		rest := Triangle(n - 1)
		column := a.Take(Table(n-1, func(i int) int { return Packed(skip(i), p) }))
		scaled := column.Mul(reciprocal)
		others := a.Take(Table(rest, func(t int) int { return Packed(skip(rows[t]), skip(columns[t])) }))
		update := scaled.Take(rows[:rest]).Mul(column.Take(columns[:rest]))
		parts := []*Expr{others.Sub(update), scaled, reciprocal.Neg()}
		if p == n-1 {
			parts = []*Expr{update.Sub(others), scaled.Neg(), reciprocal}
		}
		place := make([]int, e.size)
		for t := range rest {
			place[Packed(skip(rows[t]), skip(columns[t]))] = t
		}
		for i := range n - 1 {
			place[Packed(skip(i), p)] = rest + i
		}
		place[Packed(p, p)] = rest + n - 1
		a = take(parts, place)
	}
	return a, Concat(found...)
}

// inverseByHalves inverts [A B'; B D] through the Schur complement S = D - B A^-1 B'.
func (e *Expr) inverseByHalves(n int) (inverse, pivots *Expr) {
	h := n / 2
	g := n - h
	aInverse, aPivots := e.Slice(0, Triangle(h)).Inverse()
	b := e.Take(Table(g*h, func(t int) int { return Packed(h+t/h, t%h) }))
	gain := b.MatMul(aInverse.Unpack(), h)
	sInverse, sPivots := e.trailing(h).Sub(gain.MatMul(b.Transpose(g, h), h).Pack(g)).Inverse()
	cross := sInverse.Unpack().MatMul(gain, g)
	parts := []*Expr{aInverse.Add(gain.Transpose(g, h).MatMul(cross, g).Pack(h)), cross.Neg(), sInverse}
	rows, columns := lowerTriangle(n)
	return take(parts, Table(e.size, func(t int) int {
		switch i, j := rows[t], columns[t]; {
		case i < h:
			return t
		case j < h:
			return Triangle(h) + (i-h)*h + j
		default:
			return Triangle(h) + g*h + Packed(i-h, j-h)
		}
	})), Concat(aPivots, sPivots)
}

// trailing is a packed symmetric matrix without its first rows and columns.
func (e *Expr) trailing(without int) *Expr {
	rows, columns := lowerTriangle(order(e.size) - without)
	return e.Take(Table(len(rows), func(t int) int { return Packed(without+rows[t], without+columns[t]) }))
}

// Pivots returns the pivots of [Expr.Inverse] alone, for a third of the work.
func (e *Expr) Pivots() *Expr {
	n := order(e.size)
	if n > 2*directOrder {
		_, pivots := e.Inverse()
		return pivots
	}
	rows, columns := lowerTriangle(n)
	found := []*Expr{e.Slice(0, 1)}
	for a := e; a.size > 1; {
		n--
		column := a.Take(Table(n, func(i int) int { return Packed(i+1, 0) }))
		scaled := column.Mul(a.Slice(0, 1).Reciprocal())
		a = a.trailing(1).Sub(scaled.Take(rows[:Triangle(n)]).Mul(column.Take(columns[:Triangle(n)])))
		found = append(found, a.Slice(0, 1))
	}
	return Concat(found...)
}
