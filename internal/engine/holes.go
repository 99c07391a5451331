package engine

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
)

// sortHoles returns the observations whose holes become unknowns of the posterior if another node reads them.
//
// A Gaussian cannot stand for a discrete value. Where no data depend on such a hole its posterior is its prior, and
// that describes it. Otherwise the engine can compute with the holes forgotten, but refuses to learn.
func (e *Engine) sortHoles() map[*model.Var]bool {
	holes := maps.Clone(e.data.holes)
	e.foreseen = map[*model.Var]bool{}
	for _, v := range e.random {
		_, discrete := v.Node.(model.Discrete)
		lag, read := e.paths.lags[v]
		switch {
		case !discrete || !read || !holes[v]:
		case lag == 0 && !e.hasDataBelow(v):
			holes[v] = false
			e.foreseen[v] = true
		case e.discreteHole == nil:
			e.discreteHole = e.firstHole(v)
		}
	}
	return holes
}

// hasDataBelow reports whether any value that was seen depends on a variable.
func (e *Engine) hasDataBelow(v *model.Var) bool {
	below := map[*model.Var]bool{v: true}
	for count := 0; count < len(below); { // a delay can lead back to an earlier variable
		count = len(below)
		for _, other := range e.graph.Vars() {
			if slices.ContainsFunc(other.Inputs, func(in *model.Var) bool { return below[in] }) {
				below[other] = true
			}
		}
	}
	seen := false
	for other := range below {
		if other != v && other.Role == model.Observed {
			seen = seen || slices.ContainsFunc(*e.data.columns[other].vector, isFinite)
		}
	}
	return e.table.Anywhere(seen)
}

// firstHole is the refusal of a discrete observation's first hole, the same in all processes.
func (e *Engine) firstHole(v *model.Var) error {
	type hole struct {
		Place int
		Where string
	}
	first := hole{Place: math.MaxInt}
	if at := slices.IndexFunc(e.data.columns[v].get(), math.IsNaN); at >= 0 {
		row, where := at/len(v.Columns), "column %q, row %d"
		if timing := e.table.Timing; timing != nil && timing.FileRows[row] == frame.MissingStep {
			where = "column %q, the missing time step after row %d"
		}
		first = hole{e.table.Place(row), fmt.Sprintf(where, v.Columns[at%len(v.Columns)], e.table.FileRow(row)+1)}
	}
	firsts := frame.Exchange(e.table.Peers(), first)
	first = slices.MinFunc(firsts, func(a, b hole) int { return cmp.Compare(a.Place, b.Place) })
	return v.Errorf("%s: %w", first.Where, model.ErrDiscreteHole)
}
