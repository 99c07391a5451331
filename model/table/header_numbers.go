package table

import (
	"bytes"
	"math"
	"slices"
)

// isNumberedHeader recognises names that are numbers, where nothing above names the columns. They are pandas's 0, 1, 2,
// an axis such as years or wavelengths, or tags that are out of scale with their columns.
func (h headerSearch) isNumberedHeader(i int) bool {
	if i+1 >= len(h.rows) || !h.fits(h.rows[i].record) || !h.fits(h.rows[i+1].record) || h.underNames(i) {
		return false
	}
	r, below := h.rows[i], h.rows[i+1]
	if h.dated[0] && hasDigit(r.cell(0)) {
		return false
	}
	from := 0
	if h.kind(r.cell(0)) != number {
		from = 1
	}
	names := r.cells[from:max(from, filled(r.cells))]
	axis := evenlySpaced(names)
	if axis == nil {
		return h.isOutOfScale(i, from)
	}
	unitSteps := len(axis) == 1 || axis[1] == axis[0]+1
	counting := unitSteps && axis[0] == 0 && !slices.ContainsFunc(names, isMarked)
	switch {
	case counting && len(r.cell(0)) == 0 && string(below.cell(0)) == "0": // beside pandas's index
		return true
	case len(axis) == 1:
		return false
	case len(axis) == 2 && counting:
		return from == 0 && h.isFractionPair(i+1)
	case len(axis) == 2:
		years := from == 1 && unitSteps && axis[0] > 1900 && axis[0] < 2100
		return years || h.isOutOfScale(i, from)
	case evenlySpaced(below.cells[from:max(from, filled(below.cells))]) != nil: // so are the data
		return false
	}
	afterName := from == 1 && (axis[0] > 100 || h.numeric[0] && h.kind(r.cell(0)) == word)
	return counting || afterName || len(axis) >= 8 && !h.options.Transpose || h.isOutOfScale(i, from)
}

// isOutOfScale reports whether a row's cells, from one on, are distinct whole numbers that are each more than ten times
// any value in the three or more rows below.
func (h headerSearch) isOutOfScale(i, from int) bool {
	r := h.rows[i]
	if filled(r.cells) < from+2 || len(h.rows) < i+4 || repeats(r.cells) {
		return false
	}
	for j := from; j < filled(r.cells); j++ {
		name, ok := parseDecimal(r.cells[j], 0)
		if !ok || name <= 100 || slices.ContainsFunc(h.rows[i+1:], func(below sampledRow) bool {
			value, ok := roughValue(below.cell(j))
			return 10*math.Abs(value) >= name || !ok && h.kind(below.cell(j)) == number
		}) {
			return false
		}
	}
	return true
}

// roughValue reads a plain number before the decimal mark is known.
func roughValue(cell []byte) (float64, bool) {
	return parseDecimal(bytes.Replace(cell, []byte(","), []byte("."), 1), '.')
}

// underNames reports whether the columns have names above a row, in words or in a comment.
func (h headerSearch) underNames(i int) bool {
	return h.commentedNames(i) != nil || slices.ContainsFunc(h.rows[:i], func(r sampledRow) bool {
		return h.fits(r.record) && h.isWords(r.record) && h.gaps(r.record) == 0
	})
}

// isFractionPair reports whether 0, 1 would be out of place above the two columns that start at a row: they hold
// fractions, and the first is no axis that runs on from 0.
func (h headerSearch) isFractionPair(from int) bool {
	axis := [][]byte{[]byte("0")}
	fractions := false
	for _, r := range h.rows[from:] {
		axis = append(axis, r.cell(0))
		fractions = fractions || slices.ContainsFunc(r.cells, isMarked)
	}
	return fractions && evenlySpaced(axis) == nil
}

// mayBeNames reports whether a first row that is read as data leaves doubt: it is 0, 1, or it has distinct whole
// numbers wherever the next two rows have fractions.
func (h headerSearch) mayBeNames(i int) bool {
	r := h.rows[i]
	if len(r.cells) == 2 && string(r.cells[0]) == "0" && string(r.cells[1]) == "1" {
		return true
	}
	fractions := func(r sampledRow) bool { return slices.ContainsFunc(r.cells, isMarked) }
	return i+2 < len(h.rows) && !r.bare && !fractions(r) && !repeats(r.cells) && h.count(r.record)[hole] == 0 &&
		fractions(h.rows[i+1]) && fractions(h.rows[i+2])
}

// evenlySpaced returns the cells' values if they rise or fall in equal steps, and otherwise nil.
func evenlySpaced(cells [][]byte) []float64 {
	var values []float64
	for j, cell := range cells {
		value, ok := roughValue(cell)
		if !ok {
			return nil
		}
		values = append(values, value)
		if j > 0 {
			step := values[1] - values[0]
			if !(math.Abs(value-values[j-1]-step) < 0.01*math.Abs(step)) {
				return nil
			}
		}
	}
	return values
}
