package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode"
)

var errNoRows = errors.New("there are no rows of data")

// layout says where a table lies in the sample, and what its columns are called.
type layout struct {
	shape
	names [][]byte // nil if there is no header
	start int      // the index in the sample at which the data start
}

// sampledRow is a record that is neither blank nor a comment, with its index in the sample.
type sampledRow struct {
	record
	index int
}

// headerSearch finds the header. Whatever it passes over it announces, and a row that could be data is never passed
// over: it is read, and refused if it is faulty.
type headerSearch struct {
	shape
	options Options
	sample  []record
	rows    []sampledRow
}

func findLayout(sample []record, separator byte, n *notation, o Options) (layout, error) {
	content := slices.DeleteFunc(slices.Clone(sample), record.blank)
	content = withoutComments(content, func(r record) []byte { return r.comment })
	if len(content) == 0 {
		return layout{}, errNoRows
	}
	h := headerSearch{shape: findShape(content, separator, n), options: o, sample: sample}
	for i, r := range sample {
		aboveHeader := r.line < content[0].line && !h.isData(content[0])
		if !r.blank() && !h.isComment(r) && !aboveHeader {
			h.rows = append(h.rows, sampledRow{r, i})
		}
	}
	return h.find()
}

func (h headerSearch) find() (layout, error) {
	switch h.options.Header {
	case "no":
		return layout{shape: h.shape, start: h.rows[0].index}, nil
	case "yes":
		return h.namedBy(0, 0), nil
	}
	first := slices.IndexFunc(h.rows, func(r sampledRow) bool { return h.isData(r.record) })
	if first < 0 || !slices.Contains(h.numeric, true) && h.count(h.rows[0].record)[number] == 0 {
		return h.withoutNumbers(), nil
	}
	for i := first; i >= max(first-1, 0); i-- {
		if h.isNumberedHeader(i) {
			return h.namedBy(i, i), nil
		}
	}
	last := first - 1
	for last >= 0 && !h.isWords(h.rows[last].record) {
		last--
	}
	if last < 0 {
		return h.withoutHeader(), nil
	}
	top := h.topOfHeading(last)
	switch r := h.rows[top]; {
	case filled(r.cells) == 1 && h.filled > 1 && bytes.ContainsRune(r.cells[0], ' '): // a title
	case h.fits(r.record) || h.lacksRowNames(top) || h.separator != ' ' && h.width > 1 && filled(r.cells) == h.width+1:
		return h.namedBy(top, h.endOfHeading(top, last)), nil
	case h.separator == ' ' && len(r.cells) == h.width+1 && bytes.HasSuffix(r.cells[0], []byte(":")): // Data: y x
		h.rows[top].cells = r.cells[1:]
		return h.namedBy(top, h.endOfHeading(top, last)), nil
	case h.separator != ' ' && h.separator != 0 && len(r.cells) > 1:
		return layout{}, fmt.Errorf("line %d has %d names, but line %d has %d cells; if it is a title, give --skip %[1]d",
			r.line, filled(r.cells), h.rows[first].line, len(h.rows[first].cells))
	}
	return h.withoutHeader(), nil
}

// namedBy takes one row for the names, and passes over those above it and those below it down to end.
func (h headerSearch) namedBy(top, end int) layout {
	header := h.rows[top]
	names := slices.Clone(header.cells)
	if h.lacksRowNames(top) {
		names = slices.Insert(names, 0, nil)
	}
	// A cell that is merged over two rows has its text in the upper one.
	for i := top; h.adjoinsAbove(i) && filled(h.rows[i-1].cells) > 1 && h.fits(h.rows[i-1].record); i-- {
		for j, name := range names {
			if above := h.rows[i-1].cell(j); len(name) == 0 && len(above) > 0 && h.hasValues(j, end+1) {
				names[j] = above
				h.options.notify("column %d takes its name %s from line %d", j+1, quote(above), h.rows[i-1].line)
			}
		}
	}
	if slices.ContainsFunc(h.rows[:top], func(r sampledRow) bool { return !r.bare }) {
		h.options.notify("the column names are on line %d; the text above is passed over", header.line)
	}
	if h.options.Header == "" && h.count(header.record)[number] > 0 {
		h.options.notify("line %d is taken for column names; if it is data, give --header no", header.line)
	}
	flags := "--header yes"
	if top > 0 {
		flags = fmt.Sprintf("--skip %d %s", header.line-1, flags)
	}
	for _, r := range h.rows[top+1 : end+1] {
		h.options.notify("line %d is taken for units and passed over; if it is data, give %s", r.line, flags)
	}
	return layout{shape: h.shape, names: names, start: h.rows[end].index + 1}
}

// withoutNumbers is for a table with no numbers to go by. Its first full row holds the names.
func (h headerSearch) withoutNumbers() layout {
	top := max(0, slices.IndexFunc(h.rows, func(r sampledRow) bool { return filled(r.cells) >= h.filled }))
	if slices.ContainsFunc(h.rows[top].cells, func(cell []byte) bool { return h.kind(cell) == word }) {
		return h.namedBy(top, top)
	}
	return layout{shape: h.shape, start: h.rows[0].index}
}

// withoutHeader starts at the first row that could be data. A comment just above it may hold the names.
func (h headerSearch) withoutHeader() layout {
	top := slices.IndexFunc(h.rows, func(r sampledRow) bool {
		count := h.count(r.record)
		return count[number] > count[word] || h.fits(r.record) && (count[number] > 0 || count[word] == 0)
	})
	if top > 0 {
		for h.rows[top].bare {
			top++
		}
		h.options.notify("the data start on line %d; the text above is passed over", h.rows[top].line)
	}
	l := layout{shape: h.shape, names: h.commentedNames(top), start: h.rows[top].index}
	if l.names == nil && h.mayBeNames(top) {
		h.options.notify("line %d is taken for data; if it holds column names, give --header yes", h.rows[top].line)
	}
	return l
}

func (h headerSearch) adjoinsAbove(i int) bool {
	return i > 0 && h.rows[i-1].index == h.rows[i].index-1
}

func (h headerSearch) hasValues(column, from int) bool {
	return slices.ContainsFunc(h.rows[from:], func(r sampledRow) bool { return len(r.cell(column)) > 0 })
}

// topOfHeading returns the row of names among the adjoining rows of words that end at last.
func (h headerSearch) topOfHeading(last int) int {
	top := last
	for i := last; h.adjoinsAbove(i) && h.isWords(h.rows[i-1].record); i-- {
		if h.namesBetter(h.rows[i-1].record, h.rows[i].record) {
			top = i - 1
		} else if !isUnits(h.rows[i-1].cells) {
			break
		}
	}
	return top
}

// namesBetter reports whether the upper of two rows of words holds the names. It does if it names every column, unless
// the lower row does too and the upper may be a title or a row of groups.
func (h headerSearch) namesBetter(upper, lower record) bool {
	keyAndValue := bytes.HasSuffix(upper.cell(0), []byte(":")) || h.width == 2 && h.count(upper)[number] > 0
	switch {
	case !h.fits(upper) || filled(upper.cells) < h.filled || h.gaps(upper) > 0 || keyAndValue:
		return false
	case isUnits(lower.cells):
		return !repeats(upper.cells) || !isLetters(lower.cells)
	case repeats(upper.cells) || h.count(upper)[hole] > 0 || !h.fits(lower):
		return false
	case h.width == 1:
		return !bytes.ContainsRune(upper.cells[0], ' ') || hasDigit(lower.cells[0]) && !isTag(lower.cells[0])
	}
	mayBeTitle := h.width == 2 || h.separator == ' ' // a key and its value, or a sentence
	return !mayBeTitle || !h.isSecondHeader(lower)
}

// isTag tells a name such as CO2 from a faulty number such as "about 3" or (3.0).
func isTag(cell []byte) bool {
	return unicode.IsLetter(rune(cell[0])) && !bytes.ContainsRune(cell, ' ')
}

// isSecondHeader tells a further row of names, such as tags, from a row of data in which every cell has failed.
func (h headerSearch) isSecondHeader(r record) bool {
	count := h.count(r)
	return count[word] > 1 && count[number] == 0 && !repeats(r.cells) && !isRule(r.cells)
}

// endOfHeading returns the last row that is not data: after the names come units, underlining or further names.
func (h headerSearch) endOfHeading(top, last int) int {
	end := top
	for ; end+1 < len(h.rows); end++ {
		r := h.rows[end+1]
		dashes := !r.bare && isRule(r.cells) && !slices.ContainsFunc(h.rows[end+2:], func(below sampledRow) bool {
			return slices.ContainsFunc(below.cells, isDashes) // then they stand for holes
		})
		underUnits := end > top && h.count(r.record)[number] == 0
		if !dashes && (end >= last || !isUnits(r.cells) && !h.isSecondHeader(r.record) && !underUnits) {
			break
		}
	}
	return end
}

// lacksRowNames recognises R's header, which has no cell for the row names. Those are text, quoted, or 1, 2, 3.
func (h headerSearch) lacksRowNames(top int) bool {
	if len(h.rows[top].cells) != h.width-1 || h.filled < h.width {
		return false
	}
	data := h.rows[top+1:]
	quoted := true
	counting := len(data) > 1
	first := 1
	if counting && string(data[0].cell(0)) == "0" { // as pandas prints them
		first = 0
	}
	for i, r := range data {
		quoted = quoted && r.quoted
		counting = counting && string(r.cell(0)) == strconv.Itoa(first+i)
	}
	return !h.numeric[0] || quoted || counting
}

// commentedNames returns the names in a comment just above a row, as numpy.savetxt writes them, or else nil.
func (h headerSearch) commentedNames(i int) [][]byte {
	above := h.rows[i].index - 1
	if above < 0 || h.sample[above].comment == nil {
		return nil
	}
	r := h.sample[above]
	cells, _ := split(nil, r.comment, h.separator)
	if len(cells) == 0 {
		return nil
	}
	if h.separator != ' ' && bytes.HasPrefix(r.cell(0), []byte("%")) && !bytes.HasPrefix(r.comment, []byte(" ")) {
		cells[0] = r.cells[0] // a name such as %O2
	}
	r.cells = cells
	sentence := bytes.HasSuffix(cells[0], []byte(":")) || h.width == 1 && bytes.ContainsFunc(cells[0], unicode.IsSpace)
	if !h.fits(r) || !h.isWords(r) || isRule(cells) || sentence {
		return nil
	}
	return cells
}

// gaps counts the numeric columns that a row of names leaves unnamed. An index needs no name.
func (h headerSearch) gaps(r record) int {
	if len(r.cell(0)) == 0 && h.numeric[0] {
		return h.count(r)[hole] - 1
	}
	return h.count(r)[hole]
}
