package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

var errNoRows = errors.New("there are no rows of data")

// shape describes the rows at the end of the sample, which are taken to be data.
type shape struct {
	*notation
	separator byte
	width     int    // cells of a usual row
	filled    int    // of which so many are in use
	numeric   []bool // by column
	dated     []bool // text that always starts with a digit: dates and times
}

func findShape(rows []record, separator byte, n *notation) shape {
	tail := tailOf(rows, func(r record) bool { return slices.ContainsFunc(r.cells, hasDigit) })
	s := shape{notation: n, separator: separator}
	widths := map[int]int{}
	for _, r := range tail {
		widths[len(r.cells)]++
	}
	for _, r := range tail {
		if w := len(r.cells); widths[w] > widths[s.width] || widths[w] == widths[s.width] && w > s.width {
			s.width = w
		}
	}
	counts, digitFirst := make([]tally, s.width), make([]int, s.width)
	for _, r := range tail {
		if len(r.cells) != s.width {
			continue
		}
		s.filled = max(s.filled, filled(r.cells))
		for j, cell := range r.cells {
			kind := n.kind(cell)
			if counts[j][kind]++; kind == word && hasDigit(cell[:1]) {
				digitFirst[j]++
			}
		}
	}
	for j, count := range counts {
		s.numeric = append(s.numeric, count.numeric())
		s.dated = append(s.dated, !count.numeric() && count[word] > 0 && digitFirst[j] == count[word])
	}
	return s
}

// count tallies a record's cells in the numeric columns. A word where a date belongs counts too, and a date as a number.
func (s shape) count(r record) tally {
	var count tally
	for j, cell := range r.cells[:min(len(r.cells), s.width)] {
		kind := s.kind(cell)
		switch {
		case s.numeric[j] && isSheetError(cell) && kind == word:
			count[number]++
		case s.numeric[j]:
			count[kind]++
		case s.dated[j] && kind == word && !hasDigit(cell):
			count[word]++
		case s.dated[j] && kind == word && hasDigit(cell[:1]):
			count[number] += s.width
		}
	}
	return count
}

func (s shape) fits(r record) bool { return len(r.cells) >= s.filled && filled(r.cells) <= s.width }

func (s shape) isData(r record) bool {
	count := s.count(r)
	return s.fits(r) && count[number] > 0 && count[word] == 0
}

func (s shape) isWords(r record) bool {
	count := s.count(r)
	return count[word] > count[number]
}

// findLayout returns the header's cells, or nil, and the index in sample at which the data start.
// A row that could be data is never passed over: it is read, and refused if it is faulty.
func findLayout(sample []record, separator byte, n *notation, o Options) (s shape, header [][]byte, start int, err error) {
	var rows []record
	for _, r := range sample {
		if r.comment == nil && !r.blank() {
			rows = append(rows, r)
		}
	}
	if len(rows) == 0 {
		return s, nil, 0, errNoRows
	}
	s = findShape(rows, separator, n)
	index := func(row int) int {
		return slices.IndexFunc(sample, func(r record) bool { return r.line == rows[row].line })
	}
	first := slices.IndexFunc(rows, s.isData)
	switch {
	case o.Header == "no":
		return s, nil, index(0), nil
	case o.Header == "yes":
		return s, rows[0].cells, index(0) + 1, nil
	case first < 0 || !slices.Contains(s.numeric, true) && s.count(rows[0])[number] == 0:
		first = max(0, slices.IndexFunc(rows, func(r record) bool { return filled(r.cells) >= s.filled }))
		if !slices.ContainsFunc(rows[first].cells, func(c []byte) bool { return s.kind(c) == word }) {
			return s, nil, index(0), nil
		}
		return s, rows[first].cells, index(first) + 1, nil
	}
	for h := min(first, len(rows)-2); h >= max(first-1, 0); h-- {
		if s.isNumberedHeader(rows[h], rows[h+1], o.Transpose) {
			o.notify("line %d is taken for column names; if it is data, give --header no", rows[h].line)
			return s, rows[h].cells, index(h) + 1, nil
		}
	}
	last := first - 1
	for last >= 0 && !s.isWords(rows[last]) {
		last--
	}
	if last >= 0 {
		names, end := s.chooseHeader(rows, last)
		if header, err = s.alignHeader(rows[names], rows[first:]); err != nil {
			return s, nil, 0, err
		}
		if header != nil {
			for _, r := range rows[names+1 : end+1] {
				o.notify("line %d is taken for units and passed over", r.line)
			}
			if above := slices.IndexFunc(rows[:names], func(r record) bool { return !r.bare }); above >= 0 {
				o.notify("the column names are on line %d; the text above is passed over", rows[names].line)
			}
			return s, header, index(end) + 1, nil
		}
	}
	top := slices.IndexFunc(rows, func(r record) bool {
		count := s.count(r)
		return count[number] > count[word] || s.fits(r) && (count[number] > 0 || count[word] == 0)
	})
	if top > 0 {
		for rows[top].bare {
			top++
		}
		o.notify("the data start on line %d; the text above is passed over", rows[top].line)
	}
	if start = index(top); start > 0 && sample[start-1].comment != nil {
		header = s.commentedHeader(sample[start-1])
	}
	return s, header, start, nil
}

// chooseHeader looks at the rows of words that end at last. It returns the row of names and the last row before the data.
func (s shape) chooseHeader(rows []record, last int) (names, end int) {
	names, end = last, last
	for names > 0 {
		lower, upper := rows[names], rows[names-1]
		// Units may be followed by a further row of words, but names such as a and m are not units.
		underUnits := isUnits(lower.cells) || names > 1 && isUnits(upper.cells) && s.fits(rows[names-2]) && s.count(rows[names-2])[hole] == 0
		if upper.line != lower.line-1 || !s.fits(upper) || !s.isWords(upper) || s.count(upper)[hole] > 0 ||
			repeats(upper.cells) && (!underUnits || isLetters(lower.cells)) || !s.fits(lower) && !isUnits(lower.cells) {
			break
		}
		if !underUnits {
			count := s.count(lower)
			isTitle := bytes.HasSuffix(upper.cells[0], []byte(":")) ||
				s.width == 2 && count[word] == 2 && !repeats(lower.cells) && !isRule(lower.cells) || // a key and its value
				s.width == 1 && bytes.ContainsRune(upper.cells[0], ' ') && !hasDigit(lower.cells[0])
			if isTitle || s.separator == ' ' && count[word] > 1 && !repeats(lower.cells) && !isRule(lower.cells) {
				break
			}
			if !isRule(lower.cells) && (count[word] < 2 || count[number] > 0 || repeats(lower.cells)) {
				end = names - 1 // a faulty row of data
			}
		}
		names--
	}
	// A row of dashes is units, unless dashes stand for holes further down.
	isDash := func(c []byte) bool { return len(c) > 0 && len(bytes.Trim(c, "-")) == 0 }
	if next := rows[end+1]; end == last && filled(next.cells) > 0 && isRule(next.cells) &&
		!slices.ContainsFunc(rows[end+2:], func(r record) bool { return slices.ContainsFunc(r.cells, isDash) }) {
		end++
	}
	return names, end
}

// alignHeader matches a row of words to the columns. It returns nil for a title.
func (s shape) alignHeader(r record, data []record) ([][]byte, error) {
	cells := r.cells
	switch {
	case s.separator == ' ' && len(cells) == s.width+1 && bytes.HasSuffix(cells[0], []byte(":")):
		return cells[1:], nil
	case len(cells) == s.width-1 && len(cells) < s.filled && s.startsWithRowNames(data):
		return append([][]byte{nil}, cells...), nil
	case filled(cells) == 1 && s.filled > 1 && bytes.ContainsRune(cells[0], ' '):
		return nil, nil
	case s.fits(r):
		return cells, nil
	case s.separator == ' ' || s.separator == 0 || len(cells) == 1:
		return nil, nil
	}
	return nil, fmt.Errorf("line %d has %d names, but line %d has %d cells", r.line, filled(cells), data[0].line, len(data[0].cells))
}

// startsWithRowNames recognises R's row names, for which the header has no cell.
func (s shape) startsWithRowNames(data []record) bool {
	if !s.numeric[0] {
		return true
	}
	for i, r := range data {
		if string(r.cells[0]) != fmt.Sprint(i+1) {
			return false
		}
	}
	return len(data) > 1
}

// commentedHeader returns the names in a comment just above the data, as numpy.savetxt writes them.
func (s shape) commentedHeader(r record) [][]byte {
	cells, _ := split(nil, r.comment, s.separator)
	if len(cells) > 0 && s.separator != ' ' && bytes.HasPrefix(r.cells[0], []byte("%")) && !bytes.HasPrefix(r.comment, []byte(" ")) {
		cells[0] = r.cells[0] // a name such as %O2
	}
	r.cells = cells
	if !s.fits(r) || !s.isWords(r) || isRule(cells) || bytes.HasSuffix(cells[0], []byte(":")) ||
		s.width == 1 && bytes.ContainsFunc(cells[0], unicode.IsSpace) {
		return nil
	}
	return cells
}

// isNumberedHeader recognises names that are evenly spaced numbers: years, wavelengths, or pandas's 0, 1, 2.
func (s shape) isNumberedHeader(r, below record, transposed bool) bool {
	if !s.fits(r) || !s.fits(below) || s.width < 2 {
		return false
	}
	named := s.kind(r.cells[0]) != number
	from := 0
	if named {
		from = 1
	}
	values, even := evenlySpaced(r.cells[from : filled(r.cells)+from*max(0, 1-filled(r.cells))])
	if !even {
		return false
	}
	counting := values[0] == 0 && (len(values) == 1 || values[1] == 1)
	if len(r.cells[0]) == 0 && counting && string(below.cells[0]) == "0" {
		return true
	}
	if _, alike := evenlySpaced(below.cells[from:max(from, filled(below.cells))]); alike && len(values) > 2 || s.dated[0] && hasDigit(r.cells[0]) {
		return false
	}
	if len(values) < 3 {
		return named && len(values) == 2 && values[0] > 1900 && values[0] < 2100 && values[1] == values[0]+1 // two years
	}
	fractions := slices.ContainsFunc(below.cells, func(c []byte) bool { return bytes.ContainsAny(c, ".,") })
	return named && (values[0] > 100 || s.numeric[0] && s.kind(r.cells[0]) == word) ||
		fractions && !slices.ContainsFunc(r.cells, func(c []byte) bool { return bytes.ContainsAny(c, ".,") }) && counting ||
		len(values) >= 8 && !transposed
}

func evenlySpaced(cells [][]byte) ([]float64, bool) {
	values := make([]float64, 0, 8)
	for j, cell := range cells {
		value, ok := parseDecimal(bytes.Replace(cell, []byte(","), []byte("."), 1), '.')
		values = append(values, value)
		if !ok || j > 0 && !(math.Abs(value-values[j-1]-(values[1]-values[0])) < 0.01*math.Abs(values[1]-values[0])) {
			return nil, false
		}
	}
	return values, len(values) > 0
}

func repeats(cells [][]byte) bool {
	seen := map[string]bool{}
	for _, cell := range cells {
		if len(cell) > 0 && seen[string(cell)] {
			return true
		}
		seen[string(cell)] = true
	}
	return false
}

func isLetters(cells [][]byte) bool {
	return !repeats(cells) && !slices.ContainsFunc(cells, func(c []byte) bool { return len(c) > 1 })
}

// isRule reports whether the cells only underline the names.
func isRule(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(c []byte) bool { return len(bytes.Trim(c, "-=")) > 0 })
}

const commonUnits = " - 1 % s ms sec min h hr d m mm cm km g mg kg t l ml k c f degc degf deg pa hpa kpa mpa bar mbar barg psi psig " +
	"v mv kv a ma w kw mw kwh mwh j kj n nm hz khz rpm ppm ppb mol db ph usd eur "

// isUnits reports whether at least half the cells that are not empty look like units of measurement.
func isUnits(cells [][]byte) bool {
	units, others := 0, 0
	for _, cell := range cells {
		switch text := strings.ToLower(string(cell)); {
		case text == "":
		case !strings.ContainsFunc(text, unicode.IsLetter) && len(text) > 1 && hasDigit(cell): // (3.0) or 12%
			others++
		case strings.ContainsAny(text[:1], "[(") || len(text) <= 8 && strings.ContainsAny(text, "/%°^µ²³") ||
			strings.Contains(commonUnits, " "+text+" "):
			units++
		default:
			others++
		}
	}
	return units > 0 && units >= others
}
