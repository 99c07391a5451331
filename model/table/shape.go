package table

import "slices"

// bodyOf picks the items of a sample that are surely data and not a title or a header: the later half of the last 40
// that hold a digit.
func bodyOf[T any](items []T, hasDigit func(T) bool) []T {
	const most = 40
	var last []T
	for i := len(items) - 1; i >= 0 && len(last) < most; i-- {
		if hasDigit(items[i]) {
			last = append(last, items[i])
		}
	}
	if len(last) == 0 {
		last = slices.Clone(items[max(0, len(items)-most):])
		slices.Reverse(last)
	}
	return last[:(len(last)+1)/2]
}

// shape is what a row of data looks like. Every other line is judged against it.
type shape struct {
	*notation
	separator byte
	width     int    // cells of a usual row
	filled    int    // of which so many are in use
	numeric   []bool // by column
	dated     []bool // text that always starts with a digit, as dates and times do
}

func findShape(rows []record, separator byte, n *notation) shape {
	body := bodyOf(rows, func(r record) bool { return slices.ContainsFunc(r.cells, hasDigit) })
	s := shape{notation: n, separator: separator}
	widths := map[int]int{}
	for _, r := range body {
		w := len(r.cells)
		widths[w]++
		if widths[w] > widths[s.width] || widths[w] == widths[s.width] && w > s.width {
			s.width = w
		}
	}
	body = slices.DeleteFunc(body, func(r record) bool { return len(r.cells) != s.width })
	for _, r := range body {
		s.filled = max(s.filled, filled(r.cells))
	}
	for j := range s.width {
		var count tally
		dates := 0
		for _, r := range body {
			kind := n.kind(r.cells[j])
			count[kind]++
			if kind == word && startsWithDigit(r.cells[j]) {
				dates++
			}
		}
		s.numeric = append(s.numeric, count.numeric())
		s.dated = append(s.dated, count.text() && dates == count[word])
	}
	return s
}

// count tallies a record's cells in the numeric columns. A cell in a column of dates outweighs them all: as a number
// if it is a date, and as a word if it has no digit.
func (s shape) count(r record) tally {
	var count tally
	for j, cell := range r.cells[:min(len(r.cells), s.width)] {
		switch kind := s.kind(cell); {
		case s.numeric[j] && (kind == numberOrCode || kind == word && isSheetError(cell)):
			count[number]++
		case s.numeric[j]:
			count[kind]++
		case s.dated[j] && kind == word && startsWithDigit(cell):
			count[number] += s.width
		case s.dated[j] && kind == word && !hasDigit(cell):
			count[word] += s.width
		}
	}
	return count
}

// fits reports whether a record has the table's number of cells, apart from empty ones at its end.
func (s shape) fits(r record) bool { return len(r.cells) >= s.filled && filled(r.cells) <= s.width }

// isData reports whether a record is a faultless row with a number in it.
func (s shape) isData(r record) bool {
	count := s.count(r)
	return s.fits(r) && count[number] > 0 && count[word] == 0
}

// isWords reports whether a record has mostly words where the data have numbers.
func (s shape) isWords(r record) bool {
	count := s.count(r)
	return count[word] > count[number]
}

// isComment is false for a row whose label only starts like a comment, such as #A or %Fe: no space follows the marker,
// the first column holds labels, and the rest of the line is like the other rows.
func (s shape) isComment(r record) bool {
	if r.comment == nil {
		return false
	}
	return !mayBeLabel(r.comment) || s.numeric[0] || s.dated[0] || !s.fits(r) || s.isWords(r)
}
