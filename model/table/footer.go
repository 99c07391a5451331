package table

import (
	"bytes"
	"slices"
	"strings"
)

// footer holds back empty rows and rows of totals, which are data only if more data follow.
type footer struct {
	summaries []heldRow
	empty     int // rows since the last summary
	// summariesAreData is set once a label such as Total has been seen among the data.
	summariesAreData bool
	keptEmpty        int
}

type heldRow struct {
	record
	emptyBefore int
}

var (
	totals = []string{"total", "totals", "grand total", "sum", "summe", "average", "mean"}
	// statistics mark a footer only beside one of the totals, since Max or SD alone may be a label.
	statistics = []string{"min", "minimum", "max", "maximum", "median", "count", "sd", "std", "stdev", "std dev"}
)

// startsWithOneOf looks at the first cell that is not empty.
func (r record) startsWithOneOf(words []string) bool {
	j := slices.IndexFunc(r.cells, func(cell []byte) bool { return len(cell) > 0 })
	if j < 0 || len(r.cells[j]) > 12 || r.cells[j][0] < 'A' {
		return false
	}
	label := bytes.TrimSuffix(r.cells[j], []byte(":"))
	return slices.ContainsFunc(words, func(w string) bool {
		return len(w) == len(label) && strings.EqualFold(string(label), w)
	})
}

// pass adds a row to the table, after any that were held back, or else holds it back.
func (f *footer) pass(r record, b *builder) error {
	if r.bare {
		f.empty++
		return nil
	}
	if !f.summariesAreData && (r.startsWithOneOf(totals) || r.startsWithOneOf(statistics)) {
		if b.rows > 1 && len(f.summaries) < len(statistics) {
			f.summaries = append(f.summaries, heldRow{r.clone(), f.empty})
			f.empty = 0
			return nil
		}
		f.summariesAreData = r.startsWithOneOf(totals)
	}
	if err := f.release(b); err != nil {
		return err
	}
	held := heldRow{r, f.empty}
	f.empty = 0
	return f.add(held, b)
}

func (f *footer) hasTotal() bool {
	return slices.ContainsFunc(f.summaries, func(held heldRow) bool { return held.startsWithOneOf(totals) })
}

func (f *footer) release(b *builder) error {
	f.summariesAreData = f.summariesAreData || f.hasTotal()
	for _, held := range f.summaries {
		if err := f.add(held, b); err != nil {
			return err
		}
	}
	f.summaries = nil
	return nil
}

func (f *footer) add(held heldRow, b *builder) error {
	f.keptEmpty += held.emptyBefore
	for range held.emptyBefore {
		if err := b.add(record{bare: true}); err != nil {
			return err
		}
	}
	return b.add(held.record)
}

// end settles the rows that are still held back when the file ends.
func (f *footer) end(b *builder) error {
	if !f.hasTotal() {
		if err := f.release(b); err != nil {
			return err
		}
	}
	if f.keptEmpty > 0 {
		b.options.notify("empty rows inside the data are kept as holes (%d)", f.keptEmpty)
	}
	for _, held := range f.summaries {
		b.options.notify("line %d is taken for a row of totals and passed over", held.line)
	}
	return nil
}
