package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/model/frame"
)

// Data is the table for which the graph is being built; it is nil once the graph is resolved.
func (g *Graph) Data() *frame.Table { return g.data }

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
		_, discrete := law.Distribution.(Discrete)
		if !c.Numeric() && c.Fault == nil && discrete && len(columns) == 1 {
			v.Levels = AllLevels(g.data, c)
		} else if _, err := Numbers(c); err != nil {
			g.Fail(v.Errorf("%w", err))
		}
		v.Resolution = append(v.Resolution, 1e-12*magnitude(g.data, c))
	}
	return g.link(v, law.Distribution, law.Inputs)
}

// Columns is data that the model takes as given: a scalar in each row for one column, and otherwise a vector.
func (g *Graph) Columns(names ...string) *Var {
	v := g.add("column", &Var{Role: Input})
	for _, c := range g.read(v, names) {
		if c.Fault != nil {
			g.Fail(v.Errorf("%w", c.Fault))
		} else if !c.Numeric() {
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
func (g *Graph) read(v *Var, names []string) []frame.Column {
	v.shape = &Shape{PerRow: true}
	if len(names) != 1 {
		v.shape.Dims = []int{len(names)}
	}
	if g.data == nil {
		g.Fail(v.Errorf("the graph has no data"))
		return nil
	}
	var found []frame.Column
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

// ColumnsOf lists the columns that the variables of the given roles read, in the order of the variables.
func (g *Graph) ColumnsOf(roles ...Role) (names []string) {
	for _, v := range g.vars {
		if slices.Contains(roles, v.Role) {
			names = append(names, v.Columns...)
		}
	}
	return names
}

// HasDelays reports whether the graph ties rows to earlier ones.
func (g *Graph) HasDelays() bool {
	return slices.ContainsFunc(g.vars, func(v *Var) bool { return v.Lag() > 0 })
}

// SequenceIn names the column that tells a table's sequences apart: the one that it was read with, or else the
// graph's. It is "" if the table has neither, and is then one sequence.
func (g *Graph) SequenceIn(t *frame.Table) string {
	name := cmp.Or(t.Reading.Sequence, g.Sequence)
	if name == "" {
		return ""
	}
	c, _ := t.Column(name) // which has no name if it is absent
	return c.Name
}

// AdoptSequence gives a graph that names no sequence column the one that its data were read with. It is an error if
// the data lack the column.
func (g *Graph) AdoptSequence(t *frame.Table) error {
	if t == nil {
		return nil
	}
	g.Sequence = cmp.Or(g.Sequence, t.Reading.Sequence)
	if g.Sequence == "" {
		return nil
	}
	_, err := t.Column(g.Sequence)
	return err
}

// Numbers returns the values of a column, or says why it has none.
func Numbers(c frame.Column) ([]float64, error) {
	if c.Numeric() {
		return c.Values, nil
	}
	return nil, cmp.Or(c.Fault, fmt.Errorf("column %q holds text, not numbers", c.Name))
}

// magnitude is the largest absolute value in a column, or 1 if there is none but zero.
func magnitude(t *frame.Table, c frame.Column) float64 {
	largest := 0.0
	for _, x := range c.Values {
		if math.Abs(x) > largest {
			largest = math.Abs(x)
		}
	}
	return cmp.Or(slices.Max(frame.Exchange(t.Peers(), largest)), 1)
}
