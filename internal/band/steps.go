package band

import (
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

// The steps below take a stretch from its end back to its start, and then forwards again. Between tiles they carry a
// front of 2 lag rows, newest first: the stretch's separator, then the rows just before the last one eliminated.
// While a row is in hand it stands between those two halves.

// Programs returns the four steps: eliminate, restore, reduce and substitute. It has none if the band is too wide for
// the lanes.
func (s Shape) Programs() []*tile.Runner {
	k, w := s.Size, s.half()
	if w > widestSeparator {
		return nil
	}
	program := func(name string, f func(in []*expr.Expr) []*expr.Expr, sizes ...int) *tile.Runner {
		p := &tile.Runner{Name: name, Scope: "band " + name}
		for _, size := range sizes {
			p.Input(name, size, true, nil)
		}
		for _, output := range f(p.Inputs) {
			p.Output(output, nil)
		}
		return p
	}
	front, own, gain := expr.Triangle(2*w), expr.Triangle(k), 2*w*k
	return []*tile.Runner{
		program("eliminate", s.eliminate, front, 1, s.Width(), k),
		program("restore", s.restore, front, own, gain),
		program("reduce", s.reduce, 2*w, 2*w, 1, k, k, own, gain),
		program("substitute", s.substitute, 2*w, k, gain),
	}
}

// The places of the steps among the programs.
const (
	eliminateStep = iota
	restoreStep
	reduceStep
	substituteStep
)

// half is the number of scalars in a separator, and so in half of a front.
func (s Shape) half() int { return s.Lag * s.Size }

// aroundRow is the place of a front's scalar once a row stands in its middle.
func (s Shape) aroundRow(i int) int {
	if i < s.half() {
		return i
	}
	return i + s.Size
}

// matrix is the n x m matrix, and symmetric the packed n x n one, of the elements of e that at picks.
func matrix(e *expr.Expr, n, m int, at func(i, j int) int) *expr.Expr {
	return e.Take(expr.Table(n*m, func(t int) int { return at(t/m, t%m) }))
}

func symmetric(e *expr.Expr, n int, at func(i, j int) int) *expr.Expr {
	return matrix(e, n, n, at).Pack(n)
}

// flushed is e, or zero where it is vanishingly small. Ties to a separator fade along a stretch, and would otherwise
// pass through the subnormal numbers, on which some processors are very slow.
func flushed(e *expr.Expr) *expr.Expr {
	const tiny = 1e-120
	return e.Plus(tiny).Plus(-tiny)
}

// eliminate takes one row out: with A its block and B its ties to the rest, the front loses B' G, for G = A^-1 B.
func (s Shape) eliminate(in []*expr.Expr) []*expr.Expr {
	front, logDet, row, accepted := in[0], in[1], in[2], in[3]
	k, w := s.Size, s.half()
	padded := expr.Concat(front, front.Builder().Const(0))
	inFront := func(i, j int) int { return min(expr.Packed(i, j), front.Size()) }
	own := row.Slice(0, expr.Triangle(k))
	carried := symmetric(padded, k, func(i, j int) int { return inFront(w+i, w+j) })
	lifts := shortfalls(own.Add(carried), accepted)
	own = own.Add(lifts.Scatter(expr.Table(k, func(i int) int { return expr.Packed(i, i) }), own.Size()))
	inverse, pivots := own.Add(carried).Inverse()

	toSeparator := flushed(matrix(padded, k, w, func(i, j int) int { return inFront(w+i, j) }))
	toEarlier := matrix(padded, k, w, func(i, j int) int { return inFront(w+i, w+k+j) }).
		Add(matrix(row, k, w, func(i, j int) int { return s.Place(i, 1+j/k, j%k) }))
	ties := matrix(expr.Concat(toSeparator, toEarlier), k, 2*w, func(i, j int) int { return (j/w*k+i)*w + j%w })
	gain := inverse.Unpack().MatMul(ties, k)
	rest := symmetric(padded, 2*w, func(i, j int) int { return inFront(s.aroundRow(i), s.aroundRow(j)) })
	front = rest.Sub(ties.Transpose(k, 2*w).MatMul(gain, k).Pack(2 * w))
	return []*expr.Expr{front, logDet.Add(pivots.Log().Sum()), inverse, gain, pivots, lifts}
}

// shortfalls is what a packed matrix needs on its diagonal for its pivots to pass the guard.
func shortfalls(a, accepted *expr.Expr) *expr.Expr {
	var lifts []*expr.Expr
	for p := range accepted.Size() {
		found, before := a.Slice(0, 1), accepted.Slice(p, p+1)
		pivot := found.Less(before.Times(leastPivot)).Select(before.Max(found.Neg()), found)
		lifts = append(lifts, pivot.Sub(found))
		if n := accepted.Size() - p - 1; n > 0 {
			column := matrix(a, n, 1, func(i, _ int) int { return expr.Packed(i+1, 0) })
			scaled := symmetric(column.Mul(pivot.Reciprocal()), n, func(i, _ int) int { return i })
			outer := scaled.Mul(symmetric(column, n, func(_, j int) int { return j }))
			a = symmetric(a, n, func(i, j int) int { return expr.Packed(i+1, j+1) }).Sub(outer)
		}
	}
	return expr.Concat(lifts...)
}

// restore puts a row back into the covariance S of the front: its own is A^-1 + G S G', and that with the rest -G S.
func (s Shape) restore(in []*expr.Expr) []*expr.Expr {
	front, inverse, gain := in[0], in[1], in[2]
	k, w := s.Size, s.half()
	cross := gain.MatMul(front.Unpack(), 2*w)
	own := inverse.Add(cross.MatMul(gain.Transpose(k, 2*w), 2*w).Pack(k))
	cross = flushed(cross.Neg())
	all := expr.Concat(own, cross, front)
	beside := func(i int) int { return i - min(max(i-w, 0), k) }
	at := func(i, j int) int { // in the front with the row in its middle
		switch iInRow, jInRow := i >= w && i < w+k, j >= w && j < w+k; {
		case iInRow && jInRow:
			return expr.Packed(i-w, j-w)
		case iInRow:
			return own.Size() + (i-w)*2*w + beside(j)
		case jInRow:
			return own.Size() + (j-w)*2*w + beside(i)
		default:
			return own.Size() + cross.Size() + expr.Packed(beside(i), beside(j))
		}
	}
	row := make([]int, s.Width())
	s.entries(func(place, i, gap, j int) { row[place] = at(w+i, w+gap*k+j) })
	return []*expr.Expr{symmetric(all, 2*w, at), all.Take(row)}
}

// reduce takes one row out of the right-hand sides x and y, leaves A^-1 x in x's place, and adds up y' A^-1 y.
func (s Shape) reduce(in []*expr.Expr) []*expr.Expr {
	quadratic, inverse, gain := in[2], in[5].Unpack(), in[6]
	k, w := s.Size, s.half()
	take := func(front, row *expr.Expr) (rest, own *expr.Expr) {
		own = row.Add(front.Slice(w, w+k))
		rest = expr.Concat(front, row.Zero()).Take(expr.Table(2*w, s.aroundRow))
		return rest.Sub(own.MatMul(gain, k)), own
	}
	frontX, x := take(in[0], in[3])
	frontY, y := take(in[1], in[4])
	return []*expr.Expr{frontX, frontY, quadratic.Add(y.MatMul(inverse, k).Mul(y).Sum()), x.MatMul(inverse, k)}
}

// substitute finds a row of the solution from the front's.
func (s Shape) substitute(in []*expr.Expr) []*expr.Expr {
	front, w := in[0], s.half()
	x := in[1].Sub(in[2].MatMul(front, 2*w))
	return []*expr.Expr{expr.Concat(front.Slice(0, w), x, front.Slice(w, 2*w)).Slice(0, 2*w), x}
}
