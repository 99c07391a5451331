package table

import (
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/model/frame"
)

// arrange applies the options that all formats share to a table as its file has it; named says that the file had names.
func arrange(t *Table, named bool, o Options) (*Table, error) {
	var err error
	if o.Transpose {
		if t, err = transpose(t, named, o); err != nil {
			return nil, err
		}
	}
	if err := chooseColumns(t, o); err != nil {
		return nil, err
	}
	return keepRows(t, o), nil
}

func keepRows(t *Table, o Options) *Table {
	if t.FileRows == 0 {
		t.FileRows = t.Rows()
	}
	if o.Keep == nil {
		return t
	}
	var rows []int
	for i := range t.Rows() {
		if o.Keep(i) {
			rows = append(rows, i)
		}
	}
	return t.Take(rows)
}

// chosenOrder lists the columns to hand out: those not asked for by name keep the file's order and come first.
func (s selection) chosenOrder(columns []Column) []int {
	listed := make([]bool, len(columns))
	for _, j := range s.order {
		listed[j] = true
	}
	var order []int
	for j := range columns {
		if !listed[j] {
			order = append(order, j)
		}
	}
	return slices.DeleteFunc(append(order, s.order...), func(j int) bool {
		return s.roles[j] == excluded || s.roles[j] == unlisted && columns[j].Numeric()
	})
}

// chooseColumns leaves the table with the columns that the options ask for, and records how they were read.
func chooseColumns(t *Table, o Options) error {
	s, err := selectColumns(t.Names(), o)
	if err != nil {
		return err
	}
	var out []Column
	for _, j := range s.chosenOrder(t.Columns) {
		c := t.Columns[j]
		switch {
		case c.Values == nil && c.Text == nil: // its reader left it out
			continue
		case s.roles[j] == label:
			c = c.AsLabels()
			c.Fault = nil
		case s.roles[j] == unlisted && c.Fault != nil:
			continue
		case c.Fault != nil && !o.DeferFaults:
			return c.Fault
		}
		out = append(out, c)
	}
	if len(out) == 0 {
		return fmt.Errorf("--columns leaves none of the %d columns", len(t.Columns))
	}
	notifyLabels(out, o)
	t.Columns = out
	t.Reading = s.reading
	return nil
}

func notifyLabels(columns []Column, o Options) {
	if texts := slices.DeleteFunc(slices.Clone(columns), Column.Numeric); len(texts) > 0 {
		o.notify("carried as labels, not as numbers: %s", frame.ListNames((&Table{Columns: texts}).Names()))
	}
}

// transpose turns rows into columns. The first text column gives their names, and the header becomes a label column.
func transpose(t *Table, named bool, o Options) (*Table, error) {
	for _, c := range t.Columns {
		if c.Fault != nil { // it has a cell in every column of the turned table
			return nil, c.Fault
		}
	}
	numeric := numericColumns(t.Columns)
	if len(numeric) == 0 {
		return nil, errNoRows
	}
	width := numeric[0].Len()
	if err := checkSize(len(numeric), width); err != nil {
		return nil, err
	}
	names := make([]string, width)
	if j := slices.IndexFunc(t.Columns, func(c Column) bool { return !c.Numeric() }); j >= 0 {
		o.notify("column %q gives the names; any other column of text is left out", t.Columns[j].Name)
		copy(names, t.Columns[j].Text)
	}
	if named {
		names = append(names, "index")
	}
	out := &Table{Extra: t.Extra}
	for i, name := range distinctNames(names, o) {
		if i == width {
			out.Columns = append(out.Columns, Column{Name: name, Text: (&Table{Columns: numeric}).Names()})
			break
		}
		values := make([]float64, len(numeric))
		turned := Column{Name: name, Values: values}
		for j, c := range numeric {
			values[j] = c.Values[i]
			if values[j] == math.Trunc(values[j]) { // a code, perhaps
				turned.Spell(j, values[j], []byte(c.Label(i)))
			}
		}
		out.Columns = append(out.Columns, turned)
	}
	return out, nil
}

// finish checks and arranges a table that was read from typed values rather than from text.
func finish(t *Table, named bool, o Options) (*Table, error) {
	if t.Rows() == 0 && t.FileRows == 0 {
		return nil, errNoRows
	}
	for j, name := range distinctNames(t.Names(), o) {
		t.Columns[j].Name = name
	}
	everyRow := o
	everyRow.Keep = nil
	t, err := arrange(t, named, everyRow)
	if err != nil {
		return nil, err
	}
	holes := frame.NewHoles(o.Missing)
	for j, c := range t.Columns {
		c = holes.Clear(c)
		t.Columns[j] = c
		i := slices.IndexFunc(c.Values, func(v float64) bool { return math.IsInf(v, 0) })
		if i >= 0 && !o.DeferFaults {
			return nil, fmt.Errorf("row %d, column %q: %w", i+1, c.Name, infinite(fmt.Sprint(c.Values[i])))
		}
	}
	return keepRows(t, o), nil
}

func numericColumns(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return c.Values == nil })
}
