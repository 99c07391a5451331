package frame

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Column is one named column: numbers, or text that serves as labels.
type Column struct {
	Name string
	// Values holds a numeric column, with NaN for a hole. It is nil for a text column.
	Values []float64
	// Text holds a text, date or time column, with "" for a hole.
	Text []string
	// Fault is set, under [Options.DeferFaults], for a column that is carried as text because a word stands among its
	// numbers. It names the cell, and is the error of any use of the column as numbers.
	Fault error

	spellings spellings
}

// Label is a cell as its file spells it, or "" for a hole. See [Column.Spell] for the numbers whose text is kept.
func (c Column) Label(row int) string {
	switch {
	case !c.Numeric():
		return c.Text[row]
	case math.IsNaN(c.Values[row]):
		return ""
	default:
		return c.spellings.at(row).spell(c.Values[row])
	}
}

// AsLabels returns the column as text.
func (c Column) AsLabels() Column {
	if !c.Numeric() {
		return c
	}
	labels := make([]string, c.Len())
	for row := range labels {
		labels[row] = c.Label(row)
	}
	return Column{Name: c.Name, Text: labels}
}

// Numeric reports whether the column holds numbers.
func (c Column) Numeric() bool { return c.Text == nil }

// Len is the number of rows.
func (c Column) Len() int { return max(len(c.Values), len(c.Text)) }

// Table is a set of columns of one length.
type Table struct {
	Columns []Column
	// Extra holds the numbers of a JSON file that are not one for each row, such as counts and group-level arrays.
	Extra map[string][]float64
	// Rate is a recording's samples a second, or 0.
	Rate float64
	// FileRows is the number of rows in the file that was read, whichever of them Options.Keep chose.
	FileRows int
	// Shard is set if other processes hold the rest of the rows.
	Shard *Shard
	// Reading is what was said about the file's cells and columns when it was read.
	Reading Reading
	// Timing is set if the rows have been put in time order for a model with delays, as those of a fit may be.
	Timing *Timing
}

// FromRows makes a table of row-major values, one name a column.
func FromRows(names []string, values []float64) *Table {
	t := &Table{Columns: make([]Column, len(names))}
	for j, name := range names {
		column := make([]float64, len(values)/len(names))
		for i := range column {
			column[i] = values[i*len(names)+j]
		}
		t.Columns[j] = Column{Name: name, Values: column}
	}
	return t
}

// Rows is the number of rows.
func (t *Table) Rows() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return t.Columns[0].Len()
}

// Column finds a column by its exact name or, failing that, by a name that differs only in letter case.
func (t *Table) Column(name string) (Column, error) {
	var alike []Column
	for _, c := range t.Columns {
		if c.Name == name {
			return c, nil
		}
		if strings.EqualFold(c.Name, name) {
			alike = append(alike, c)
		}
	}
	if len(alike) == 1 {
		return alike[0], nil
	}
	return Column{}, fmt.Errorf("the data have no column %q (they have %s)", name, ListNames(t.Names()))
}

// Expand lists the columns that a name stands for: X[1], X[2], ... for a matrix X, and otherwise the name itself.
func (t *Table) Expand(name string) []string {
	var names []string
	for _, c := range t.Columns {
		if c.Name == name {
			return []string{name}
		}
		if index, ok := strings.CutPrefix(c.Name, name+"["); ok && strings.TrimLeft(index, "0123456789,") == "]" {
			names = append(names, c.Name)
		}
	}
	if names == nil {
		return []string{name}
	}
	return names
}

// Names lists the columns in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for j, c := range t.Columns {
		names[j] = c.Name
	}
	return names
}

// ListNames joins the first dozen names, for a message.
func ListNames(names []string) string {
	if len(names) > 12 {
		return strings.Join(names[:12], ", ") + ", ..."
	}
	return strings.Join(names, ", ")
}

// NumericNames lists the numeric columns in order.
func (t *Table) NumericNames() []string {
	var names []string
	for _, c := range t.Columns {
		if c.Numeric() {
			names = append(names, c.Name)
		}
	}
	return names
}

// Take returns a table of the given rows, in that order. It is no shard, even if t is.
func (t *Table) Take(rows []int) *Table {
	out := *t
	out.Columns, out.Shard = slices.Clone(t.Columns), nil
	out.Timing = t.Timing.take(rows)
	for j, c := range t.Columns {
		out.Columns[j].Values = pick(c.Values, rows)
		out.Columns[j].Text = pick(c.Text, rows)
		out.Columns[j].spellings = c.spellings.take(rows)
	}
	return &out
}

// Slice returns a run of the rows, without copying them. It is no shard, even if t is.
func (t *Table) Slice(from, to int) *Table {
	part := *t
	part.Columns = slices.Clone(t.Columns)
	part.Shard = nil
	part.Timing = t.Timing.slice(from, to)
	for j, c := range t.Columns {
		if c.Numeric() {
			part.Columns[j].Values = c.Values[from:to]
			part.Columns[j].spellings = c.spellings.slice(from, to)
		} else {
			part.Columns[j].Text = c.Text[from:to]
		}
	}
	return &part
}

func pick[T float64 | string](from []T, rows []int) []T {
	if from == nil {
		return nil
	}
	out := make([]T, len(rows))
	for i, r := range rows {
		out[i] = from[r]
	}
	return out
}
