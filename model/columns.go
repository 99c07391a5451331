package model

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"example.com/ensemble/model/table"
)

// Data is the table for which the graph is being built; it is nil once the graph is resolved.
func (g *Graph) Data() *table.Table { return g.data }

// Observe says that columns of the data follow a law. One column is a scalar in each row and several are a vector;
// with none given, the column has the node's name. A text column is read as the numbers of its sorted labels.
// Holes cost nothing, unless other nodes depend on this one: then they are learned.
func (g *Graph) Observe(name string, law Law, columns ...string) *Var {
	if len(columns) == 0 {
		columns = []string{name}
	}
	v := g.add(name, &Var{Role: Observed})
	g.name(v, name)
	for _, c := range g.read(v, columns) {
		if _, discrete := law.Distribution.(Discrete); !c.Numeric() && (!discrete || len(columns) > 1) {
			g.Fail(v.Errorf("column %q holds text, not numbers", c.Name))
		} else if !c.Numeric() {
			v.Levels = AllLevels(g.data, c)
		}
		v.Resolution = append(v.Resolution, 1e-12*magnitude(g.data, c))
	}
	return g.link(v, law.Distribution, law.Inputs)
}

// Columns is data that the model takes as given: a scalar in each row for one column, and otherwise a vector.
func (g *Graph) Columns(names ...string) *Var {
	v := g.add("column", &Var{Role: Input})
	for _, c := range g.read(v, names) {
		if !c.Numeric() {
			g.Fail(v.Errorf("column %q holds text: use it as an index of groups", c.Name))
		}
	}
	return v
}

// Index reads a column as groups. Its value in each row is the group's place in its Levels.
func (g *Graph) Index(column string) *Var {
	for _, v := range g.vars {
		if v.Role == Input && v.Levels != nil && v.Columns[0] == column {
			return v
		}
	}
	v := g.add("index", &Var{Role: Input})
	for _, c := range g.read(v, []string{column}) {
		if v.Levels = AllLevels(g.data, c); len(v.Levels) == 0 {
			g.Fail(v.Errorf("column %q is empty", c.Name))
		}
	}
	return v
}

// read ties v to columns of the data, and returns those that exist.
func (g *Graph) read(v *Var, names []string) []table.Column {
	v.shape = &Shape{PerRow: true}
	if len(names) != 1 {
		v.shape.Dims = []int{len(names)}
	}
	if g.data == nil {
		g.Fail(v.Errorf("the graph has no data"))
		return nil
	}
	var found []table.Column
	for _, name := range names {
		c, err := g.data.Column(name)
		if err != nil {
			g.Fail(v.Errorf("%w", err))
			continue
		}
		found, v.Columns = append(found, c), append(v.Columns, c.Name)
	}
	return found
}

// Label is a cell as the name of a group, or "" for a hole.
func Label(c table.Column, row int) string {
	switch {
	case !c.Numeric():
		return c.Text[row]
	case math.IsNaN(c.Values[row]):
		return ""
	default:
		return strconv.FormatFloat(c.Values[row]+0, 'f', -1, 64)
	}
}

// Levels lists a column's distinct labels, in numerical or else alphabetical order.
func Levels(c table.Column) []string {
	first := map[string]int{}
	var levels []string
	for row := range c.Len() {
		label := Label(c, row)
		if _, seen := first[label]; !seen && label != "" {
			first[label], levels = row, append(levels, label)
		}
	}
	slices.SortFunc(levels, func(a, b string) int {
		if c.Numeric() {
			return cmp.Compare(c.Values[first[a]], c.Values[first[b]])
		}
		return cmp.Compare(a, b)
	})
	return levels
}

// AllLevels is [Levels] for a column of a table that may be a shard, over the rows of all processes.
func AllLevels(t *table.Table, c table.Column) []string {
	labels := slices.Concat(table.Exchange(t.Peers(), Levels(c))...)
	if !c.Numeric() {
		return Levels(table.Column{Text: labels})
	}
	values := make([]float64, len(labels))
	for i, label := range labels {
		values[i], _ = strconv.ParseFloat(label, 64) // Label wrote it
	}
	return Levels(table.Column{Values: values})
}

// magnitude is the largest absolute value in a column, or 1 if there is none but zero.
func magnitude(t *table.Table, c table.Column) float64 {
	largest := 0.0
	for _, x := range c.Values {
		if math.Abs(x) > largest {
			largest = math.Abs(x)
		}
	}
	return cmp.Or(slices.Max(table.Exchange(t.Peers(), largest)), 1)
}
