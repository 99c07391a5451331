package table

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// CSVWriter writes a header and then rows. Numbers are the shortest that read back exactly, and holes are empty.
type CSVWriter struct {
	out   *bufio.Writer
	width int
	row   []byte
}

// NewCSVWriter starts with a row of names. Nothing is certain to reach w before Flush.
func NewCSVWriter(w io.Writer, names []string) *CSVWriter {
	c := &CSVWriter{out: bufio.NewWriterSize(w, 64<<10), width: len(names)}
	for _, name := range names {
		c.row = append(appendText(c.row, name), ',')
	}
	_ = c.endRow() // the error recurs at the next call
	return c
}

// WriteRow writes one row of numbers.
func (c *CSVWriter) WriteRow(values []float64) error {
	if err := c.checkWidth(len(values)); err != nil {
		return err
	}
	for _, v := range values {
		c.row = append(appendNumber(c.row, v), ',')
	}
	return c.endRow()
}

// WriteRows writes all the rows of a table, labels included.
func (c *CSVWriter) WriteRows(t *Table) error {
	if err := c.checkWidth(len(t.Columns)); err != nil {
		return err
	}
	for i := range t.Rows() {
		for j := range t.Columns {
			if column := &t.Columns[j]; column.Text == nil {
				c.row = append(appendNumber(c.row, column.Values[i]), ',')
			} else {
				c.row = append(appendText(c.row, column.Text[i]), ',')
			}
		}
		if err := c.endRow(); err != nil {
			return err
		}
	}
	return nil
}

// Flush passes on what has been written.
func (c *CSVWriter) Flush() error { return c.out.Flush() }

func (c *CSVWriter) checkWidth(cells int) error {
	if cells != c.width {
		return fmt.Errorf("a row of %d cells does not fit a header of %d names", cells, c.width)
	}
	return nil
}

func (c *CSVWriter) endRow() error {
	row := c.row[:max(len(c.row)-1, 0)]
	if len(c.row) == c.width { // readers drop a blank line, or bare commas at the end of a file
		row = append([]byte(`""`), row...)
	}
	_, err := c.out.Write(append(row, '\n'))
	c.row = c.row[:0]
	return err
}

// WriteCSV writes a table with a header row.
func WriteCSV(w io.Writer, t *Table) error {
	c := NewCSVWriter(w, namesOf(t.Columns))
	if err := c.WriteRows(t); err != nil {
		return err
	}
	return c.Flush()
}

func appendNumber(b []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return b
	case size >= 1e-4 && size < 1e16:
		return strconv.AppendFloat(b, v, 'f', -1, 64)
	}
	return strconv.AppendFloat(b, v, 'g', -1, 64)
}

// formulaStarts are the characters that make a spreadsheet run a cell. An apostrophe before them keeps it text.
const formulaStarts = "=+-@"

func appendText(b []byte, text string) []byte {
	if lead := strings.TrimSpace(text); lead != "" && strings.IndexByte(formulaStarts, lead[0]) >= 0 {
		if _, isNumber := parseDecimal([]byte(text), '.'); !isNumber {
			text = "'" + text
		}
	}
	if !strings.ContainsAny(text, ",;|\t\"\r\n") && (text == "" || strings.IndexByte("#%/`", text[0]) < 0) {
		return append(b, text...)
	}
	return append(append(append(b, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// unguard removes the apostrophe that appendText adds.
func unguard(cell []byte) []byte {
	if len(cell) > 1 && cell[0] == '\'' && strings.IndexByte(formulaStarts, cell[1]) >= 0 {
		return cell[1:]
	}
	return cell
}
