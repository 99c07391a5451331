package tile

import (
	"slices"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/simd/loop"
)

// shortestRun is the mean length of run from which moving whole vectors beats moving single numbers.
const shortestRun = 6

// cut divides n global elements into runs of at most Lanes, and returns where they start. Element i may share a
// run with the one before it if follows(i). The runs are worked on in order, each as a whole vector, so what one
// writes past its end is overwritten by the next.
func cut(n int, follows func(i int) bool) (starts []int, worthwhile bool) {
	starts = []int{0}
	for i := 1; i < n; i++ {
		if i-starts[len(starts)-1] == Lanes || !follows(i) {
			starts = append(starts, i)
		}
	}
	return starts, (len(starts)-1)*shortestRun <= n
}

// cutColumns cuts wherever the step from one place to the next differs from the given one in any column.
func cutColumns(n, step int, columns ...[]place) (starts []int, worthwhile bool) {
	return cut(n, func(i int) bool {
		for _, c := range columns {
			if c[i] != c[i-1].plus(step) {
				return false
			}
		}
		return true
	})
}

func pick(places []place, at []int) []place {
	picked := make([]place, len(at))
	for i, j := range at {
		picked[i] = places[j]
	}
	return picked
}

// contiguous returns places for a global node that lie side by side, gathering it in the given phase if need be.
func (l *lowering) contiguous(n *node, p phase) []place {
	if n.packed == nil {
		if n.packed = l.placesOf(n); !newMatrix(n.packed, 0, 1, n.Size()).rowsAdjacent() {
			n.packed = l.gather(n.packed, p)
		}
	}
	return n.packed
}

// gather copies global numbers into a new buffer.
func (l *lowering) gather(from []place, p phase) []place {
	to := l.fresh(p, len(from))
	for step, kind := range [...]loop.Kind{0: loop.Scalar, 1: loop.Vector} {
		if starts, worthwhile := cutColumns(len(from), step, from); worthwhile && len(starts) < len(from) {
			l.emit(p, l.copier(kind), interleave(pick(from, starts), pick(to, starts)))
			return to
		}
	}
	l.emit(p, gatherNumbers, append(to[:1:1], from...))
	return to
}

func gatherNumbers(memory, _ []float64, table []uint32) {
	from := table[1:]
	to := memory[table[0]:][:len(from)]
	for i, at := range from {
		to[i] = memory[at]
	}
}

// scatter lowers a global scatter. Its table holds, for each sum or run of sums, the number of terms and then those.
func (l *lowering) scatter(n *node) {
	terms := make([][]place, n.Size())
	for i, from := range l.placesOf(n.args[0]) {
		terms[n.Index()[i]] = append(terms[n.Index()[i]], from)
	}
	n.places = l.fresh(n.phase, n.Size())
	starts, worthwhile := cut(n.Size(), func(i int) bool {
		return slices.EqualFunc(terms[i], terms[i-1], func(a, b place) bool { return a == b.plus(1) })
	})
	if worthwhile && n.Size() >= shortestRun {
		l.scatterRuns(n, terms, starts)
		return
	}
	table := n.places[:1:1]
	for _, list := range terms {
		table = append(append(table, place{plain, int32(len(list))}), list...)
	}
	l.emit(n.phase, sumNumbers, table)
}

// scatterRuns adds up runs of terms, as their product with a row of ones.
func (l *lowering) scatterRuns(n *node, terms [][]place, starts []int) {
	var table []place
	for i, start := range starts {
		list, end := terms[start], n.Size()
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		if list == nil {
			list = []place{l.zeros(n.phase)}
		}
		table = append(table, place{plain, int32(2 * len(list))}, place{plain, int32(roundUp(end-start, simd.Strip))},
			l.constant(n.phase, 1), l.zeros(n.phase), n.places[start])
		table = append(table, interleave(list, make([]place, len(list)))...)
	}
	path := l.path
	l.emit(n.phase, func(memory, _ []float64, table []uint32) {
		for ; len(table) > 0; table = table[5+table[0]:] {
			path.Product(memory, memory, table[5:5+table[0]], table[2:5], int(table[1]))
		}
	}, table)
}

func sumNumbers(memory, _ []float64, table []uint32) {
	to := memory[table[0]:]
	table = table[1:]
	for i := 0; len(table) > 0; i++ {
		terms := table[1 : 1+table[0]]
		table = table[1+len(terms):]
		var even, odd float64
		for ; len(terms) >= 2; terms = terms[2:] {
			even, odd = even+memory[terms[0]], odd+memory[terms[1]]
		}
		if len(terms) == 1 {
			even += memory[terms[0]]
		}
		to[i] = even + odd
	}
}
