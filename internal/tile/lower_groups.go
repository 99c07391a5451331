package tile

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
