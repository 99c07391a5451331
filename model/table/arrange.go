package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// arrange applies the options that all formats share to a table as its file has it; named says that the file had names.
func arrange(t *Table, named bool, o Options) (*Table, error) {
	var err error
	if o.Transpose {
		if t, err = transpose(t, named, o); err != nil {
			return nil, err
		}
	}
	if t.Columns, err = chooseColumns(t.Columns, o); err != nil {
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

func chooseColumns(columns []Column, o Options) ([]Column, error) {
	s, err := selectColumns(namesOf(columns), o)
	if err != nil {
		return nil, err
	}
	var out []Column
	for _, j := range s.chosenOrder(columns) {
		c := columns[j]
		if c.Values == nil && c.Text == nil { // its reader left it out
			continue
		}
		if s.roles[j] == label && c.Numeric() {
			c = Column{Name: c.Name, Text: spell(c.Values)}
		}
		out = append(out, c)
	}
	if len(out) == 0 {
		return nil, fmt.Errorf("--columns leaves none of the %d columns", len(columns))
	}
	notifyLabels(out, o)
	return out, nil
}

func notifyLabels(columns []Column, o Options) {
	if texts := slices.DeleteFunc(slices.Clone(columns), Column.Numeric); len(texts) > 0 {
		o.notify("carried as labels, not as numbers: %s", listNames(namesOf(texts)))
	}
}

func spell(values []float64) []string {
	text := make([]string, len(values))
	for i, v := range values {
		if !math.IsNaN(v) {
			text[i] = strconv.FormatFloat(v, 'f', -1, 64)
		}
	}
	return text
}

// transpose turns rows into columns. The first text column gives their names, and the header becomes a label column.
func transpose(t *Table, named bool, o Options) (*Table, error) {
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
			out.Columns = append(out.Columns, Column{Name: name, Text: namesOf(numeric)})
			break
		}
		values := make([]float64, len(numeric))
		for j, c := range numeric {
			values[j] = c.Values[i]
		}
		out.Columns = append(out.Columns, Column{Name: name, Values: values})
	}
	return out, nil
}

// finish checks and arranges a table that was read from typed values rather than from text.
func finish(t *Table, named bool, o Options) (*Table, error) {
	if t.Rows() == 0 && t.FileRows == 0 {
		return nil, errNoRows
	}
	for j, name := range distinctNames(namesOf(t.Columns), o) {
		t.Columns[j].Name = name
	}
	everyRow := o
	everyRow.Keep = nil
	t, err := arrange(t, named, everyRow)
	if err != nil {
		return nil, err
	}
	n := newNotation(o)
	for _, c := range t.Columns {
		for i, v := range c.Values {
			// A code such as -999.9 is stored inexactly in single precision.
			if slices.ContainsFunc(n.holeCodes, func(code float64) bool { return v == code || v == float64(float32(code)) }) {
				c.Values[i] = math.NaN()
			} else if math.IsInf(v, 0) {
				return nil, fmt.Errorf("row %d, column %q: %w", i+1, c.Name, infinite(fmt.Sprint(v)))
			}
		}
		for i, text := range c.Text {
			if slices.Contains(n.holeTexts, text) {
				c.Text[i] = ""
			}
		}
	}
	return keepRows(t, o), nil
}

// firstFault returns the first of the faults, which are by position, in a column that is wanted as numbers.
func firstFault(columns []Column, faults map[int]error, o Options) error {
	if len(faults) == 0 {
		return nil
	}
	s, err := selectForReading(distinctNames(namesOf(columns), Options{}), o)
	if err != nil {
		return err
	}
	for j, role := range s.roles {
		if role == chosen && faults[j] != nil {
			return faults[j]
		}
	}
	return nil
}

func numericColumns(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return c.Values == nil })
}
