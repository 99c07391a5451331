package table

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/ensemble/internal/memory"
)

type columnKind int

const (
	undecided columnKind = iota // only holes so far
	numbers
	words  // text, unless it proves to hold a quarter of numbers
	labels // text at the user's word
	faulty // numbers, carried as text since a cell could not be read
	unread
)

// growingColumn is a column being read. Numbers go in blocks, so that growth copies nothing.
type growingColumn struct {
	Column
	kind      columnKind
	unnamed   bool
	blocks    [][]float64
	count     tally // of a column of words
	firstWord error
}

func (c *growingColumn) holdsNumbers() bool { return c.kind == numbers || c.kind == undecided }

func (c *growingColumn) joinBlocks() {
	if len(c.blocks) > 0 {
		c.Values = slices.Concat(append(c.blocks, c.Values)...)
		c.blocks = nil
	}
}

// turnToText keeps the cells so far as they were spelled.
func (c *growingColumn) turnToText(kind columnKind) {
	c.joinBlocks()
	c.Column = c.AsLabels()
	c.kind = kind
}

// builder turns the records of a file or a sheet into columns.
type builder struct {
	shape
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
	// Each of the two readings of a line that is like both a comment and a row is announced once.
	toldComment, toldLabel bool
}

// reserve makes room for the kept part of so many further rows.
func (b *builder) reserve(rows int) error {
	b.spare = rows + 1
	for row := 0; b.keep != nil && row < rows; row++ {
		if !b.keep(b.rows + row) {
			b.spare--
		}
	}
	var rowBytes float64
	for j := range b.columns {
		if b.columns[j].kind != unread {
			rowBytes += 8
		}
	}
	if b.held > 0 { // blocks are copied in the end
		rowBytes *= 2
	}
	if err := memory.Check(rowBytes*float64(b.held+b.spare) + float64(b.textBytes)); err != nil {
		return fmt.Errorf("a table of about %d rows of %d columns %w", b.held+b.spare, len(b.columns), err)
	}
	b.spare = min(b.spare, max(1, MaxCells/len(b.columns)-b.held))
	for j := range b.columns {
		if c := &b.columns[j]; c.holdsNumbers() {
			if len(c.Values) > 0 {
				c.blocks = append(c.blocks, c.Values)
			}
			c.Values = make([]float64, 0, b.spare)
		}
	}
	return nil
}

// isRow tells data from comments and blank lines. With one column, a blank line is how an empty cell is saved.
func (b *builder) isRow(r record) bool {
	if r.comment == nil {
		return !r.blank() || len(b.columns) == 1
	}
	comment := b.isComment(r)
	switch {
	case !comment && !b.toldLabel:
		b.toldLabel = true
		b.options.notify("line %d is read as a row with the label %s; a comment has a space after its marker",
			r.line, quote(r.cell(0)))
	case comment && !b.toldComment && b.fits(r) && b.count(r)[number] > 0:
		b.toldComment = true
		b.options.notify("line %d and others like it are passed over as comments; if %s is a label, put it in quotes",
			r.line, quote(r.cell(0)))
	}
	return !comment
}

func (b *builder) readAll(source *records) (*Table, error) {
	footer := footer{summariesAreData: b.options.Transpose}
	for {
		r, err := source.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && b.isRow(r) {
			err = footer.pass(r, b)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := footer.end(b); err != nil {
		return nil, err
	}
	return b.table()
}

func (b *builder) add(r record) error {
	if !r.bare && (len(r.cells) < b.least || len(r.cells) > len(b.columns) && filled(r.cells) > len(b.columns)) {
		return fmt.Errorf("line %d (row %d) has %d cells, but the table has %d columns",
			r.line, b.rows+1, len(r.cells), b.least)
	}
	kept := b.keep == nil || b.keep(b.rows)
	if kept && b.spare == 0 {
		if err := checkLimits(b.held+1, len(b.columns)); err != nil {
			return err
		}
		if err := b.reserve(max(16, b.rows/4)); err != nil {
			return err
		}
	}
	b.rows++
	for j := range b.columns {
		c := &b.columns[j]
		cell := r.cell(j)
		if c.kind == undecided {
			b.decide(c, cell)
		}
		if c.holdsNumbers() {
			value, err := b.value(cell, r.isStored(j))
			switch {
			case err == nil && kept:
				c.Values = append(c.Values, value)
				c.Spell(b.held, value, cell)
			case err != nil && !b.options.DeferFaults:
				return b.fault(r, c, err)
			case err != nil:
				c.turnToText(faulty)
				c.Fault = b.fault(r, c, err)
			}
		}
		if c.Text != nil {
			if err := b.addText(r, c, cell, kept); err != nil {
				return b.fault(r, c, err)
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
	case hole:
	case word:
		c.turnToText(words)
	default:
		c.kind = numbers
	}
}

func (b *builder) addText(r record, c *growingColumn, cell []byte, kept bool) error {
	if len(cell) > MaxCellBytes {
		return fmt.Errorf("the cell is longer than the limit of %d MiB", MaxCellBytes>>20)
	}
	if c.kind == words {
		kind := b.kind(cell)
		c.count[kind]++
		if kind == word && c.firstWord == nil {
			c.firstWord = b.fault(r, c, notNumber(cell))
		}
		c.Fault = nil
		if c.count.numeric() {
			c.Fault = c.firstWord
		}
	}
	if !kept {
		return nil
	}
	if isLabelHole(cell) || b.isDeclared(cell) || c.kind == faulty && b.isHole(cell) {
		cell = nil
	}
	b.textBytes += len(cell)
	if b.textBytes > MaxPackedBytes {
		return fmt.Errorf("the labels are more than the limit of %d GiB", MaxPackedBytes>>30)
	}
	c.Text = append(c.Text, b.intern(unguard(cell)))
	return nil
}

// intern shares the text of repeated labels.
func (b *builder) intern(cell []byte) string {
	if text, ok := b.texts[string(cell)]; ok {
		return text
	}
	text := string(cell)
	if len(b.texts) < 4096 && len(text) < 100 {
		b.texts[text] = text
	}
	return text
}

func (b *builder) fault(r record, c *growingColumn, err error) error {
	switch {
	case b.named:
	case b.rows == 1:
		err = fmt.Errorf("%w (if this row holds names, give --header yes)", err)
	case b.isWords(r):
		err = fmt.Errorf("%w (if this row holds names, give --skip %d)", err, r.line-1)
	}
	return fmt.Errorf("line %d (row %d), column %q: %w", r.line, b.rows, c.Name, err)
}

// isLayout reports whether a column is no part of the table: it has no value, and either no name or no cells.
func (b *builder) isLayout(j int) bool {
	c := &b.columns[j]
	return c.kind == undecided && (c.unnamed && (b.dropEmpty || j >= max(b.least, 1)) || j >= b.width)
}

func (b *builder) table() (*Table, error) {
	if b.rows == 0 {
		return nil, errNoRows
	}
	t := &Table{Columns: make([]Column, len(b.columns)), FileRows: b.rows}
	for j := range b.columns {
		c := &b.columns[j]
		c.joinBlocks()
		switch {
		case b.isLayout(j):
			c.Values = nil
			if !c.unnamed {
				b.options.notify("the rows have no cell for the last name, %q, which is left out", c.Name)
			}
		case c.holdsNumbers() && c.Values == nil:
			c.Values = []float64{}
		case c.count[number] > 0 && c.Fault == nil:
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
