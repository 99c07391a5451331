package tile

import "example.com/ensemble/internal/simd"

// pairBlock is the order of block that computes z fastest.
func pairBlock(z matrix) (best int) {
	halfCycles := func(n int) int { return roundUp(z.rows, n) / n * roundUp(z.cols, n) / n * max(n*n+2*n, 10) }
	best = 1
	for n := 2; n <= simd.LargestBlock; n++ {
		if halfCycles(n) < halfCycles(best) {
			best = n
		}
	}
	return best
}

// pairProduct lowers z = x y for per-row matrices, a band of rows at a time. Blocks that overhang read zeros and
// write to a spare vector, and a band stops where the rest of it is unread.
func (l *lowering) pairProduct(x, y, z matrix, unread []bool) {
	results := l.fresh(during, len(z.places)+1)
	copy(z.places, results)
	within := func(m matrix, i, j int, otherwise place) place {
		if i < m.rows && j < m.cols {
			return *m.at(i, j)
		}
		return otherwise
	}
	n, path, zero, spare := pairBlock(z), l.path, l.zeros(during), results[len(z.places)]
	left, right := n*x.cols, roundUp(y.cols, n)*y.rows
	var table []place
	for t := range right {
		table = append(table, within(y, t%left/n, t/left*n+t%n, zero))
	}
	for i := 0; i < z.rows; i += n {
		width := 1
		for t := i * z.cols; t < min(i+n, z.rows)*z.cols; t++ {
			if unread == nil || !unread[t] {
				width = max(width, t%z.cols+1)
			}
		}
		size := n * roundUp(width, n)
		table = append(table, place{plain, int32(size)})
		for t := range left {
			table = append(table, within(x, i+t%n, t/n, zero))
		}
		for t := range size {
			table = append(table, within(z, i+t/n%n, t/(n*n)*n+t%n, spare))
		}
	}
	l.emit(during, func(vectors, _ []float64, table []uint32) {
		for rest := table[right:]; len(rest) > 0; {
			band := rest[1 : 1+left+int(rest[0])]
			path.Pairs(vectors, n, band[:left], table[:right], band[left:])
			rest = rest[1+len(band):]
		}
	}, table)
}
