package tile

// contiguous returns places for a global node that lie side by side, gathering it in the given phase if need be.
func (l *lowering) contiguous(n *node, p phase) []place {
	if n.packed == nil {
		if n.packed = l.placesOf(n); !adjacent(n.packed) {
			n.packed = l.gather(n.packed, p)
		}
	}
	return n.packed
}

func adjacent(places []place) bool {
	for i, p := range places {
		if p != places[0].plus(i) {
			return false
		}
	}
	return true
}

// gather copies global numbers into a new buffer.
func (l *lowering) gather(from []place, p phase) []place {
	to := l.fresh(p, len(from))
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

// scatter lowers a global scatter.
func (l *lowering) scatter(n *node) {
	terms := make([][]place, n.Size())
	for i, from := range l.placesOf(n.args[0]) {
		terms[n.Index()[i]] = append(terms[n.Index()[i]], from)
	}
	n.places = l.fresh(n.phase, n.Size())
	table := n.places[:1:1]
	for _, list := range terms {
		table = append(append(table, place{plain, int32(len(list))}), list...)
	}
	l.emit(n.phase, sumNumbers, table)
}

// sumNumbers reads from its table where the sums go, and then for each the number of terms and their offsets.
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

func (l *lowering) lookup(n *node) {
	size := n.Size()
	n.places = l.fresh(during, size)
	l.emit(during, func(vectors, scalars []float64, table []uint32) {
		to := vectors[table[2]:]
		for lane, group := range vectors[table[1]:][:Lanes] {
			for j, v := range scalars[int(table[0])+int(group)*size:][:size] {
				to[j*Lanes+lane] = v
			}
		}
	}, []place{l.contiguous(n.args[0], before)[0], l.placesOf(n.args[1])[0], n.places[0]})
}

func (l *lowering) scatterRows(n *node) {
	sums, totals := l.directSum(n.Size())
	n.places = run(totals, n.Size(), 1)
	l.emit(during, func(vectors, _ []float64, table []uint32) {
		terms := table[2:]
		for lane, group := range vectors[table[1]:][:Lanes] {
			to := vectors[int(table[0])+int(group)*len(terms):]
			for j, from := range terms {
				to[j] += vectors[int(from)+lane]
			}
		}
	}, append([]place{sums, l.placesOf(n.args[1])[0]}, l.placesOf(n.args[0])...))
}
