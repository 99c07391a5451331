package table

import (
	"fmt"
	"slices"
)

// newBuilder finds the names and types of the columns from the sample, and advances it to the first row of data.
func newBuilder(source *records, separator byte, n *notation, o Options) (*builder, error) {
	l, err := findLayout(source.sample, separator, n, o)
	if err != nil {
		return nil, err
	}
	source.sample = source.sample[l.start:]
	rows := slices.DeleteFunc(slices.Clone(source.sample), l.isComment)
	b := &builder{shape: l.shape, options: o, named: l.names != nil, texts: map[string]string{}}
	b.dropEmpty = b.named
	if !o.Transpose {
		b.keep = o.Keep
	}
	b.columns = make([]growingColumn, max(l.width, filled(l.names)))
	// Rows may omit empty cells at the end, and the last column if the usual row does.
	b.least = max(l.filled, min(filled(l.names), len(b.columns)-1), min(filled(l.names), l.width))
	names := make([]string, len(b.columns))
	for j, cell := range l.names[:filled(l.names)] {
		names[j] = string(unguard(cell))
	}
	counts := make([]tally, len(names))
	for _, r := range rows {
		for j, cell := range r.cells[:min(len(r.cells), len(names))] {
			counts[j][n.kind(cell)]++
		}
	}
	index := indexColumn(names, counts)
	if index >= 0 {
		names[index] = "index"
	}
	for j, name := range names {
		b.columns[j].unnamed = name == ""
	}
	choice, err := selectForReading(distinctNames(names, o), o)
	if err != nil {
		return nil, err
	}
	for j, name := range names {
		c := &b.columns[j]
		c.Name = name
		c.kind = kindOfColumn(choice.roles[j], counts[j])
		if j == index && !slices.Contains(choice.order, j) && choice.roles[j] != excluded {
			c.kind = labels
		}
		if c.kind == words || c.kind == labels {
			c.Text = []string{}
		}
	}
	return b, b.learnNotation(rows)
}

// indexColumn finds the row labels of pandas or R: the first column in use, if it has no name and a later one has.
// It returns -1 if there are none.
func indexColumn(names []string, counts []tally) int {
	for j, name := range names {
		switch {
		case name != "" && name != "Unnamed: 0":
			return -1
		case !counts[j].numeric() && !counts[j].text():
		case slices.ContainsFunc(names[j+1:], func(name string) bool { return name != "" }):
			return j
		default:
			return -1
		}
	}
	return -1
}

func kindOfColumn(r role, sampled tally) columnKind {
	switch {
	case r == label:
		return labels
	case r == excluded || r == unlisted && !sampled.text():
		return unread
	case sampled.numeric():
		return numbers
	case sampled.text():
		return words
	}
	return undecided
}

// learnNotation settles the decimal mark from the sample's numeric columns, and refuses one that leaves it in doubt.
func (b *builder) learnNotation(rows []record) error {
	const votes = 200 // cells that give a clear majority, if any of them shows the mark
	var marked [][]byte
	for i := 0; i < len(rows) && b.mark == 0; i++ {
		if len(marked) > votes {
			marked = marked[:0]
		}
		for j := range b.columns {
			if cell := rows[i].cell(j); b.columns[j].kind == numbers && isMarked(cell) && !rows[i].isStored(j) {
				marked = append(marked, cell)
			}
		}
		if len(marked) > votes || i == len(rows)-1 {
			b.learnMark(marked)
		}
	}
	if b.mark == 0 && b.commaByCustom && len(marked) > 0 {
		b.options.notify("%s is read as a fraction; if thousands are marked, give --decimal", quote(marked[0]))
	}
	var column [][]byte
	for j, c := range b.columns {
		column = column[:0]
		for _, r := range rows {
			if c.kind == numbers && !r.isStored(j) {
				column = append(column, r.cell(j))
			}
		}
		if cell := b.mayBeThousands(column); cell != nil {
			return fmt.Errorf("column %q: %w", c.Name, doubtfulMark(cell))
		}
	}
	return nil
}
