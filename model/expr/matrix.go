package expr

import (
	"math"
	"slices"
)

// MatMul is the product of the I x K matrix e with the K x J matrix y; I and J follow from the sizes.
func (e *Expr) MatMul(y *Expr, k int) *Expr {
	return e.BatchMatMul(y, Dims{Batch: 1, I: e.size / k, K: k, J: y.size / k})
}

// BatchMatMul multiplies each of the consecutive matrices in e by its partner in y.
func (e *Expr) BatchMatMul(y *Expr, d Dims) *Expr { return product(OpMatMul, e, y, d) }

func product(op Op, x, y *Expr, d Dims) *Expr {
	require(x.size == d.Batch*d.I*d.K && y.size == d.Batch*d.K*d.J, op, x.size, y.size, d.Batch, d.I, d.K, d.J)
	size := d.Batch * d.I * d.J
	if x.IsZero() || y.IsZero() {
		return x.builder.Fill(0, size)
	}
	// Where no operand is read twice, or nothing is summed, the elementwise form can fuse with its neighbours.
	thin := d.I == 1 && d.J == 1
	if op == OpMatMul {
		thin = thin || d.K == 1 || x.perRow && y.perRow && (d.I == 1 || d.J == 1)
	}
	if !thin {
		return x.builder.intern(Expr{op: op, args: []*Expr{x, y}, size: size, dims: d, perRow: op == OpMatMul && (x.perRow || y.perRow)})
	}
	n := size * d.K // the terms, in the order batch, i, k, j
	terms := x.Repeat(d.J).Mul(y.Take(Table(n, func(t int) int { return t/(d.I*d.K*d.J)*d.K*d.J + t%(d.K*d.J) })))
	sums := terms.Scatter(Table(n, func(t int) int { return t/(d.K*d.J)*d.J + t%d.J }), size)
	if op == OpMatMulRows {
		return sums.SumRows()
	}
	return sums
}

// Triangle is the number of elements in the packed form of a symmetric n x n matrix.
func Triangle(n int) int { return n * (n + 1) / 2 }

// Packed is the place of element (i, j) of a symmetric matrix that is stored as its lower triangle, row by row.
func Packed(i, j int) int { return Triangle(max(i, j)) + min(i, j) }

// order is the inverse of Triangle.
func order(packed int) int {
	n := int(math.Sqrt(float64(2 * packed)))
	require(Triangle(n) == packed, OpTake, packed, Triangle(n))
	return n
}

// Unpack is the full matrix of a packed symmetric one.
func (e *Expr) Unpack() *Expr {
	n := order(e.size)
	return e.Take(Table(n*n, func(i int) int { return Packed(i/n, i%n) }))
}

// Pack is the lower triangle of an n x n matrix.
func (e *Expr) Pack(n int) *Expr {
	rows, columns := lowerTriangle(n)
	return e.Take(Table(len(rows), func(t int) int { return rows[t]*n + columns[t] }))
}

// Diagonal is the diagonal of a packed symmetric matrix.
func (e *Expr) Diagonal() *Expr {
	return e.Take(Table(order(e.size), func(i int) int { return Packed(i, i) }))
}

func lowerTriangle(n int) (rows, columns []int) {
	for i := range n {
		for j := range i + 1 {
			rows, columns = append(rows, i), append(columns, j)
		}
	}
	return rows, columns
}

// multiplicities is the number of elements of a symmetric matrix that each packed one stands for.
func (b *Builder) multiplicities(n int) *Expr {
	counts := slices.Repeat([]float64{2}, Triangle(n))
	for i := range n {
		counts[Packed(i, i)] = 1
	}
	return b.Const(counts...)
}

// folded is the lower triangular matrix with the same quadratic form as a packed symmetric one. A derivative taken
// through it needs only half of a symmetric product.
func (e *Expr) folded() *Expr {
	n := order(e.size)
	rows, columns := lowerTriangle(n)
	return e.Mul(e.builder.multiplicities(n)).Scatter(Table(e.size, func(t int) int { return rows[t]*n + columns[t] }), n*n)
}

// Quadratic is the diagonal of J' S J, for a packed symmetric K x K matrix S and a K x n matrix J.
func Quadratic(s, j *Expr) *Expr {
	k := order(s.size)
	n := j.size / k
	if s.perRow && !j.perRow { // S against the products of J's rows, which are the same for all rows of data
		rows, columns := lowerTriangle(k)
		row := func(of []int) *Expr { return j.Take(Table(s.size*n, func(t int) int { return of[t/n]*n + t%n })) }
		return s.MatMul(row(rows).Mul(row(columns)).Mul(s.builder.multiplicities(k).Repeat(n)), s.size)
	}
	fixed := j.Frozen()
	sj := s.Unpack().MatMul(fixed, k)
	// By symmetry the derivative for J is 2 S J, which saves a second product.
	standIn := j.Mul(sj.Frozen()).SumDown(n).Times(2).Add(fixed.Mul(s.folded().MatMul(fixed, k)).SumDown(n))
	diagonal := withDerivativeOf(fixed.Mul(sj).SumDown(n), standIn)
	if diagonal.op == opProxy {
		diagonal.quadratic = findLayer(s, j)
	}
	return diagonal
}
