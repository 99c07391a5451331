package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
)

type columnKind int

const (
	undecided columnKind = iota // only holes so far
	numbers
	words
	labels // text at the user's word
	unread
	faulty // numbers, carried as text since a cell could not be read
)

// growingColumn is a column being read. Numbers go in blocks, so that growth copies nothing.
type growingColumn struct {
	Column
	kind      columnKind
	unlisted  bool // wanted only if it is text
	unnamed   bool
	blocks    [][]float64
	count     tally // of a column of words
	firstWord error
}

// builder turns the records of a file or a sheet into columns.
type builder struct {
	*notation
	options   Options
	columns   []growingColumn
	named     bool // the file has a header
	dropEmpty bool // columns with neither name nor value are layout, even between others
	least     int  // cells that a row must have
	keep      func(int) bool
	rows      int
	held      int
	spare     int // rows that fit in the current blocks
	textBytes int
	texts     map[string]string
}

// reserve makes room for the kept part of so many further rows.
func (b *builder) reserve(rows int) {
	rows = min(rows, (1<<28)/len(b.columns)) // an estimate is not trusted beyond 2 GiB
	b.spare = rows
	if b.keep != nil {
		for row := range rows {
			if !b.keep(b.rows + row) {
				b.spare--
			}
		}
	}
	b.spare++
	for j := range b.columns {
		if c := &b.columns[j]; c.kind == numbers || c.kind == undecided {
			if len(c.Values) > 0 {
				c.blocks = append(c.blocks, c.Values)
			}
			c.Values = make([]float64, 0, b.spare)
		}
	}
}

// isRow tells data from comments and blank lines. With one column, a blank line is how an empty cell is saved.
func (b *builder) isRow(r record) bool {
	if r.comment != nil { // unless it is a label such as #12
		return b.columns[0].Text != nil && len(r.cells) == len(b.columns) && len(r.cells) > 1 &&
			len(r.comment) > 0 && hasDigit(r.comment[:1])
	}
	return !r.blank() || len(b.columns) == 1
}

// readAll holds back empty rows and a row of totals, which are data only if more data follow.
func (b *builder) readAll(sample []record, next func() (record, error)) (*Table, error) {
	var total record
	var emptyBeforeTotal, empty, keptEmpty int
	totalsAreData := b.options.Transpose
	addAfter := func(empty int, r record) error {
		for range empty {
			if err := b.add(record{bare: true}); err != nil {
				return err
			}
		}
		keptEmpty += empty
		return b.add(r)
	}
	for {
		r, err := nextRecord(&sample, next)
		switch {
		case errors.Is(err, io.EOF):
			if keptEmpty > 0 {
				b.options.notify("empty rows inside the data are kept as holes (%d)", keptEmpty)
			}
			if total.cells != nil {
				b.options.notify("line %d is taken for a row of totals and passed over", total.line)
			}
			return b.table()
		case err != nil || !b.isRow(r):
		case r.bare:
			empty++
		case !totalsAreData && b.rows > 1 && isTotal(r.cells[0]):
			total, emptyBeforeTotal, empty, totalsAreData = r.clone(), empty, 0, true
		default:
			totalsAreData = totalsAreData || isTotal(r.cells[0])
			if total.cells != nil {
				err, total = addAfter(emptyBeforeTotal, total), record{}
			}
			if err == nil {
				err, empty = addAfter(empty, r), 0
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func isTotal(cell []byte) bool {
	if len(cell) < 3 || len(cell) > 12 || cell[0] < 'A' {
		return false
	}
	return slices.ContainsFunc([]string{"total", "totals", "grand total", "sum", "summe", "average"}, func(name string) bool {
		return strings.EqualFold(string(bytes.TrimSuffix(cell, []byte(":"))), name)
	})
}

func nextRecord(sample *[]record, next func() (record, error)) (record, error) {
	if len(*sample) == 0 {
		return next()
	}
	r := (*sample)[0]
	*sample = (*sample)[1:]
	return r, nil
}

func (b *builder) add(r record) error {
	if !r.bare && (len(r.cells) < b.least || len(r.cells) > len(b.columns) && filled(r.cells) > len(b.columns)) {
		return fmt.Errorf("line %d (row %d) has %d cells, but the table has %d columns", r.line, b.rows+1, len(r.cells), b.least)
	}
	kept := b.keep == nil || b.keep(b.rows)
	if kept && b.spare == 0 {
		if err := checkSize(b.held+1, len(b.columns)); err != nil {
			return err
		}
		b.reserve(min(max(16, b.rows/4), MaxCells/len(b.columns)-b.held))
	}
	b.rows++
	for j := range b.columns {
		c := &b.columns[j]
		var cell []byte
		if j < len(r.cells) {
			cell = r.cells[j]
		}
		if c.kind == undecided {
			b.decide(c, cell)
		}
		switch c.kind {
		case numbers, undecided:
			value, err := b.value(cell)
			if err == nil {
				if kept {
					c.Values = append(c.Values, value)
					c.Spell(b.held, value, cell)
				}
				continue
			}
			if !b.options.DeferFaults {
				return b.fault(r, c, err)
			}
			c.Values = slices.Concat(append(c.blocks, c.Values)...)
			c.Column = c.AsLabels()
			c.Fault = b.fault(r, c, err)
			c.blocks = nil
			c.kind = faulty
			fallthrough
		case words, labels, faulty:
			if len(cell) > MaxCellBytes {
				return b.fault(r, c, fmt.Errorf("the cell is longer than the limit of %d MiB", MaxCellBytes>>20))
			}
			if c.kind == words {
				b.countWord(r, c, cell)
			}
			if isLabelHole(cell) || b.isDeclared(cell) || c.kind == faulty && b.isHole(cell) {
				cell = nil
			}
			if kept {
				if b.textBytes += len(cell); b.textBytes > MaxPackedBytes {
					return b.fault(r, c, fmt.Errorf("the labels are more than the limit of %d GiB", MaxPackedBytes>>30))
				}
				c.Text = append(c.Text, b.intern(unguard(cell)))
			}
		}
	}
	if kept {
		b.held++
		b.spare--
	}
	return nil
}

func (b *builder) decide(c *growingColumn, cell []byte) {
	switch b.kind(cell) {
	case number:
		c.kind = numbers
	case word:
		c.kind, c.Values, c.blocks, c.Text = words, nil, nil, make([]string, b.held)
	}
}

// countWord tallies a cell of a text column, which may yet prove numeric.
func (b *builder) countWord(r record, c *growingColumn, cell []byte) {
	kind := b.kind(cell)
	if c.count[kind]++; kind == word && c.firstWord == nil {
		c.firstWord = b.fault(r, c, notNumber(cell))
	}
}

// intern shares the text of repeated labels.
func (b *builder) intern(cell []byte) string {
	text, ok := b.texts[string(cell)]
	if !ok {
		if text = string(cell); len(b.texts) < 4096 && len(text) < 100 {
			b.texts[text] = text
		}
	}
	return text
}

func (b *builder) fault(r record, c *growingColumn, err error) error {
	if b.rows == 1 && !b.named {
		err = fmt.Errorf("%w (if this row holds names, give --header yes)", err)
	}
	return fmt.Errorf("line %d (row %d), column %q: %w", r.line, b.rows, c.Name, err)
}

// checkWords refuses a column that was taken for text but holds numbers.
func (b *builder) checkWords() error {
	for j := range b.columns {
		if c := &b.columns[j]; c.count.numeric() && c.firstWord != nil && !c.unlisted {
			if !b.options.DeferFaults {
				return c.firstWord
			}
			c.Fault = c.firstWord
		}
	}
	return nil
}

func (b *builder) table() (*Table, error) {
	if b.rows == 0 {
		return nil, errNoRows
	}
	if err := b.checkWords(); err != nil {
		return nil, err
	}
	t := &Table{Columns: make([]Column, len(b.columns)), FileRows: b.rows}
	trailing, copied := true, 0
	for j := len(b.columns) - 1; j >= 0; j-- {
		c := &b.columns[j]
		empty := c.unnamed && c.kind == undecided
		if trailing = trailing && empty && j >= max(b.least, 1); empty && (trailing || b.dropEmpty) {
			c.Values, c.blocks = nil, nil
		} else if c.Values == nil && (c.kind == numbers || c.kind == undecided) {
			c.Values = []float64{}
		}
		if len(c.blocks) > 0 {
			c.Values, c.blocks = slices.Concat(append(c.blocks, c.Values)...), nil
			if copied += len(c.Values); copied > max(1<<21, b.held*len(b.columns)/8) {
				copied = 0
				debug.FreeOSMemory() // or the blocks and their copies would be resident together
			}
		}
		if c.unlisted && c.count.numeric() {
			c.Text = nil
		} else if c.count[number] > 0 && c.Fault == nil {
			b.options.notify("column %q holds %d numbers among %d cells of text", c.Name, c.count[number], c.count[word])
		}
		t.Columns[j] = c.Column
	}
	o := b.options
	if !o.Transpose {
		o.Keep = nil
	}
	return arrange(t, b.named, o)
}
