package tile

import (
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/model/expr"
)

// matrix is a view of places, through which they can be both read and set.
type matrix struct {
	places       []place
	rows, cols   int
	down, across int // the strides
}

func newMatrix(places []place, batch, rows, cols int) matrix {
	return matrix{places[batch*rows*cols:][:rows*cols], rows, cols, cols, 1}
}

func (m matrix) at(i, j int) *place { return &m.places[i*m.down+j*m.across] }

func (m matrix) column(j int) func(i int) place { return func(i int) place { return *m.at(i, j) } }

func (m matrix) transposed() matrix { return matrix{m.places, m.cols, m.rows, m.across, m.down} }

// all reports whether something holds for every element.
func (m matrix) all(holds func(i, j int) bool) bool {
	for i := range m.rows {
		for j := range m.cols {
			if !holds(i, j) {
				return false
			}
		}
	}
	return true
}

// regular reports whether each address is the start of its row plus an offset that depends on its column alone.
func (m matrix) regular() bool {
	return m.all(func(i, j int) bool { return m.offset(j) >= 0 && *m.at(i, j) == m.at(i, 0).plus(m.offset(j)) })
}

func (m matrix) offset(column int) int { return int(m.at(0, column).at - m.at(0, 0).at) }

func (m matrix) rowsAdjacent() bool {
	return m.all(func(i, j int) bool { return *m.at(i, j) == m.at(i, 0).plus(j) })
}

// regular returns a global matrix as it is if it is regular, and otherwise a copy in the order of its places.
func (l *lowering) regular(m matrix, p phase) matrix {
	if !m.regular() {
		m.places = l.gather(m.places, p)
	}
	return m
}

// copied gathers a global matrix row by row.
func (l *lowering) copied(m matrix, p phase) matrix {
	from := make([]place, len(m.places))
	for i := range from {
		from[i] = *m.at(i/m.cols, i%m.cols)
	}
	return newMatrix(l.gather(from, p), 0, m.rows, m.cols)
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// eachProduct calls lower for each product z = x y of the batch, which must set z's places.
func (l *lowering) eachProduct(n *node, lower func(x, y, z matrix)) {
	d := n.Dims()
	x, y := l.placesOf(n.args[0]), l.placesOf(n.args[1])
	n.places = make([]place, n.Size())
	for b := range d.Batch {
		lower(newMatrix(x, b, d.I, d.K), newMatrix(y, b, d.K, d.J), newMatrix(n.places, b, d.I, d.J))
	}
}

func (l *lowering) product(n *node) {
	for i, a := range n.args {
		if a.Op() == expr.OpSpread && n.args[1-i].PerRow() {
			n.args[i] = a.args[0]
		}
	}
	l.eachProduct(n, func(x, y, z matrix) {
		switch {
		case !n.PerRow() && globalWork(y.transposed(), x.transposed()) < globalWork(x, y):
			l.globalProduct(y.transposed(), x.transposed(), z.transposed(), n.phase)
		case !n.PerRow():
			l.globalProduct(x, y, z, n.phase)
		case !n.args[0].PerRow():
			l.mixedProduct(x, y, z)
		case !n.args[1].PerRow():
			l.mixedProduct(y.transposed(), x.transposed(), z.transposed())
		default:
			l.pairProduct(x, y, z, n.unread)
		}
	})
}

// multiply emits result(i) = addend(i) + the sum over k of x[i,k] vector(k), on the given number of lanes.
func (l *lowering) multiply(p phase, x matrix, vector, addend, result func(int) place, width int) {
	table := make([]place, 0, 2*x.cols+3*x.rows)
	for k := range x.cols {
		table = append(table, vector(k), place{plain, int32(x.offset(k))})
	}
	for i := range x.rows {
		table = append(table, *x.at(i, 0), addend(i), result(i))
	}
	path, terms, scalarsInTile := l.path, 2*x.cols, l.buffers[x.places[0].buffer].worker
	l.emit(p, func(vectors, scalars []float64, table []uint32) {
		if scalarsInTile {
			scalars = vectors
		}
		path.Product(vectors, scalars, table[:terms], table[terms:], width)
	}, table)
}

// zeros is a vector of zeros.
func (l *lowering) zeros(p phase) place {
	if p == during {
		return l.constant(during, 0)
	}
	return place{buffer: constants}
}

// mixedProduct lowers z = x y for global x and per-row y.
func (l *lowering) mixedProduct(x, y, z matrix) {
	x = l.regular(x, before)
	start := l.temporary(during, len(z.places)*Lanes)
	for j := range z.cols {
		for i := range z.rows {
			*z.at(i, j) = start.plus((j*z.rows + i) * Lanes)
		}
		l.multiply(during, x, y.column(j), func(int) place { return l.zeros(during) }, z.column(j), Lanes)
	}
}

// layOut places z from start with its rows padded to whole strips, and returns the padded length.
func (z matrix) layOut(room func(size int) place) int {
	padded := roundUp(z.cols, simd.Strip)
	start := room(z.rows * padded)
	for i := range z.rows {
		for j := range z.cols {
			*z.at(i, j) = start.plus(i*padded + j)
		}
	}
	return padded
}

// globalWork is about the number of half cycles that globalProduct takes.
func globalWork(x, y matrix) int {
	const forGathering, leastForTerm = 3, 8
	work := 0
	for j := 0; j < y.cols; j += Lanes {
		work += x.cols * max(x.rows*(1+min(y.cols-j, Lanes)/simd.Strip), leastForTerm)
	}
	if !y.rowsAdjacent() {
		work += forGathering * len(y.places)
	}
	return work
}

// globalProduct lowers z = x y for global matrices, with the columns of y as lanes.
func (l *lowering) globalProduct(x, y, z matrix, p phase) {
	if x = l.regular(x, p); !y.rowsAdjacent() {
		y = l.copied(y, p)
	}
	padded := z.layOut(func(size int) place { return l.temporary(p, size) })
	for j := 0; j < padded; j += Lanes {
		l.multiply(p, x, y.column(j), func(int) place { return l.zeros(p) }, z.column(j), min(Lanes, padded-j))
	}
}

// directSum makes room for sums that are already added across the lanes, in a worker and in the machine.
func (l *lowering) directSum(size int) (sums, totals place) {
	size = roundUp(size, simd.Strip)
	return l.extend(directSums, size), l.extend(directTotals, size)
}

// productOverRows lowers the sum over rows of z = x y. One factor is transposed, so that its columns become lanes
// and the rows of data become terms of an ordinary product.
func (l *lowering) productOverRows(n *node) {
	work := func(rows, cols int) int { // in half cycles for each row of data and term
		strips := roundUp(cols, simd.Strip) / simd.Strip
		return strips*(rows+6) + rows*roundUp(cols, Lanes)/Lanes/2
	}
	l.eachProduct(n, func(x, y, z matrix) {
		if work(z.cols, z.rows)*21 < work(z.rows, z.cols)*20 { // a transposed result costs a gather later
			x, y, z = y.transposed(), x.transposed(), z.transposed()
		}
		padded := z.layOut(func(size int) place {
			_, totals := l.directSum(size)
			return totals
		})
		for k := range x.cols {
			lanes := make([]place, 0, x.rows*Lanes)
			for i := range x.rows {
				lanes = append(lanes, run(*x.at(i, k), Lanes, 1)...)
			}
			for j := 0; j < padded; j += Lanes {
				width := min(Lanes, padded-j)
				turned := l.transpose(y, k, j, width)
				sums := func(i int) place { return place{directSums, z.at(i, j).at} }
				l.multiply(during, newMatrix(lanes, 0, x.rows, Lanes), func(lane int) place { return turned.plus(lane * width) }, sums, sums, width)
			}
		}
	})
}

// transpose turns width vectors of one row of m, from the given column on, into a Lanes x width matrix.
func (l *lowering) transpose(m matrix, row, column, width int) place {
	turned := l.temporary(during, Lanes*width)
	var table []place
	for j := range width {
		from := l.zeros(during)
		if column+j < m.cols {
			from = *m.at(row, column+j)
		}
		if table = append(table, from); (j+1)%simd.Strip == 0 {
			table = append(table, turned.plus(j+1-simd.Strip))
		}
	}
	path := l.path
	l.emit(during, func(vectors, _ []float64, table []uint32) { path.Transpose(vectors, table, width) }, table)
	return turned
}
