package tile

import (
	"slices"

	"example.com/ensemble/internal/simd/loop"
	"example.com/ensemble/model/expr"
)

// loop lowers an elementwise loop. In a tile its table has a row for each element, and for global values one for
// each run of elements.
func (l *lowering) loop(t *task) {
	p := t.last.phase
	var columns [][]place
	written := map[*node][]place{}
	for i, in := range t.body {
		switch n := t.subjects[i]; {
		case in.Kind == loop.Compute:
		case in.Kind == loop.Store && n.targets != nil:
			columns = append(columns, written[n])
		case in.Kind == loop.Store:
			n.places = l.fresh(p, n.Size())
			columns = append(columns, n.places)
		case n.targets != nil && slices.Contains(t.members, n):
			var read []place
			read, written[n] = l.accumulate(n)
			columns = append(columns, read)
		case in.Kind == loop.Scalar && n.PerRow():
			columns = append(columns, l.placesOf(n.args[0]))
		default:
			columns = append(columns, l.placesOf(n))
		}
	}
	if p != during {
		l.cutIntoRuns(t, columns)
	}
	l.emit(p, t.kernels[l.path], interleave(columns...))
}

// cutIntoRuns keeps the first element of each run in a global loop's columns. It gathers the operands that would
// make the runs too short.
func (l *lowering) cutIntoRuns(t *task, columns [][]place) {
	var vectors [][]place
	starts, _ := cutColumns(t.last.length(), 1)
	column := 0
	for i, in := range t.body {
		if in.Kind == loop.Vector {
			if finer, worthwhile := cutColumns(t.last.length(), 1, append(vectors, columns[column])...); worthwhile {
				starts, vectors = finer, append(vectors, columns[column])
			} else {
				columns[column] = l.contiguous(t.subjects[i], t.last.phase)
			}
		}
		if in.Kind != loop.Compute {
			column++
		}
	}
	for i := range columns {
		columns[i] = pick(columns[i], starts)
	}
}

// accumulate places a sum, and returns for each term where its running total is read and where it is written.
func (l *lowering) accumulate(n *node) (read, written []place) {
	var totals, latest []place
	if n.Op() == expr.OpSumRows {
		totals = run(l.extend(laneSums, n.Size()*Lanes), n.Size(), Lanes)
		latest, n.places = totals, run(l.extend(laneTotals, n.Size()), n.Size(), 1)
	} else {
		totals = l.fresh(during, n.Size())
		latest = run(l.constant(during, 0), n.Size(), 0) // so nothing has to be cleared
		n.places = latest
	}
	read, written = make([]place, len(n.targets)), make([]place, len(n.targets))
	for i, to := range n.targets {
		read[i], written[i], latest[to] = latest[to], totals[to], totals[to]
	}
	return read, written
}

// scalarFunction lowers an elementwise operation that has no vector form.
func (l *lowering) scalarFunction(n *node) {
	op, lanes := n.Op(), uint32(n.phase.stride())
	n.places = l.fresh(n.phase, n.Size())
	l.emit(n.phase, func(vectors, _ []float64, table []uint32) {
		for ; len(table) >= 2; table = table[2:] {
			for lane := range lanes {
				vectors[table[1]+lane] = op.Apply(vectors[table[0]+lane], 0, 0)
			}
		}
	}, interleave(l.placesOf(n.args[0]), n.places))
}
