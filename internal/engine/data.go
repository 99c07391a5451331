package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
)

// dataset is a table arranged in tiles for one graph.
type dataset struct {
	rowGrid
	columns map[*model.Var]field // NaN marks a hole
	holes   map[*model.Var]bool
	// newGroups holds the indexes that meet a label which is not among their levels.
	newGroups map[*model.Var]newGroups
	weight    field // 1 for a row, 0 for padding
	age       field // the number of earlier rows in the same sequence
	// The totals over all processes.
	allRows, allValues float64
}

var errNoRows = errors.New("the data have no rows")

func bind(g *model.Graph, t *table.Table) (*dataset, error) {
	if t == nil || t.Rows() == 0 {
		return nil, errNoRows
	}
	d := &dataset{rowGrid: newRowGrid(t.Rows()), columns: map[*model.Var]field{}, holes: map[*model.Var]bool{}}
	d.newGroups = map[*model.Var]newGroups{}
	counts := make([]float64, 2+len(g.Vars())) // rows, values, and each variable's holes
	counts[0] = float64(d.rows)
	for _, v := range g.Vars() {
		if v.Columns == nil {
			continue
		}
		holes, err := d.add(v, t)
		if err != nil {
			return nil, v.Errorf("%w", err)
		}
		if counts[2+v.ID()] = float64(holes); v.Role == model.Observed {
			counts[1] += float64(d.rows*len(v.Columns) - holes)
		}
	}
	t.Peers().Sum(counts)
	d.allRows, d.allValues = counts[0], counts[1]
	for v := range d.columns {
		d.holes[v] = counts[2+v.ID()] > 0
	}
	d.weight = newField(d.rowGrid, 1)
	for row := range d.rows {
		d.weight.at(row % d.tiles)[row/d.tiles] = 1
	}
	ages, err := Ages(g, t)
	if err != nil {
		return nil, err
	}
	d.age = newField(d.rowGrid, 1)
	d.age.fill(func(row, _ int) float64 { return float64(ages[row]) })
	return d, nil
}

// add reads a variable's columns and returns their number of holes.
func (d *dataset) add(v *model.Var, t *table.Table) (holes int, err error) {
	columns := make([][]float64, len(v.Columns))
	discrete, _ := v.Node.(model.Discrete)
	shapes := v.InputShapes()
	for j, name := range v.Columns {
		if columns[j], err = ColumnValues(t, name, v.Levels); errors.Is(err, errNewLabel) && onlyGathers(v) {
			d.markNewGroups(v, columns[j], err)
			err = nil
		} else if err != nil {
			return 0, err
		}
		for row, x := range columns[j] {
			switch {
			case math.IsNaN(x) && v.Role == model.Input:
				err = errors.New("an input cannot have a hole; observe the column under a distribution to have its holes learned")
			case math.IsNaN(x):
				holes++
			case math.IsInf(x, 0):
				err = errors.New("the value is infinite")
			case discrete != nil:
				err = discrete.Check(x, shapes)
			}
			if err != nil {
				return 0, fmt.Errorf("column %q, row %d: %w", name, t.FileRow(row)+1, err)
			}
		}
	}
	d.columns[v] = newField(d.rowGrid, len(columns))
	d.columns[v].fill(func(row, j int) float64 { return columns[j][row] })
	return holes, nil
}

// onlyGathers reports whether a variable serves only to pick groups.
func onlyGathers(index *model.Var) bool {
	return index.Role == model.Input && !slices.ContainsFunc(index.Graph().Vars(), func(v *model.Var) bool {
		_, grouped := v.Node.(model.Grouped)
		return !grouped && slices.Contains(v.Inputs, index)
	})
}

// markNewGroups records the rows whose place is negative, and moves them to place 0.
func (d *dataset) markNewGroups(index *model.Var, places []float64, first error) {
	marks := newField(d.rowGrid, 1)
	marks.fill(func(row, _ int) float64 { return expr.Less(places[row], 0) })
	d.newGroups[index] = newGroups{marks, first.Error()}
	for row, place := range places {
		places[row] = max(place, 0)
	}
}

var errNewLabel = errors.New("the model has no group")

// ColumnValues returns a column's values or, given levels, each label's place among them. If a label is not among them,
// its place is -1 and the places come with an error that names the first such row.
func ColumnValues(t *table.Table, name string, levels []string) ([]float64, error) {
	c, err := t.Column(name)
	switch {
	case err != nil:
		return nil, err
	case c.Len() != t.Rows():
		return nil, fmt.Errorf("column %q has %d rows, and the first column %d", name, c.Len(), t.Rows())
	case levels == nil:
		return model.Numbers(c)
	}
	groups := model.NewGroups(levels)
	values := make([]float64, c.Len())
	for row := range values {
		cell := c.Label(row)
		values[row] = float64(groups.Place(cell))
		if cell == "" && values[row] == model.NoGroup { // unless the holes are a group of their own
			values[row] = math.NaN()
		} else if values[row] == model.NoGroup && err == nil {
			err = fmt.Errorf("column %q, row %d: %w %q", name, t.FileRow(row)+1, errNewLabel, cell)
		}
	}
	return values, err
}

// Ages returns, for each row, the number of earlier rows in its sequence. A row with no sequence label continues
// the sequence before it.
func Ages(g *model.Graph, t *table.Table) ([]int, error) {
	ages := make([]int, t.Rows())
	name := g.SequenceIn(t)
	if name == "" {
		for row := range ages {
			ages[row] = row
		}
		return ages, nil
	}
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	current, started := "", map[string]bool{}
	for row := range ages {
		switch label := model.Label(c, row); {
		case row > 0 && (label == current || label == ""):
			ages[row] = ages[row-1] + 1
		case started[label]:
			return nil, fmt.Errorf("column %q, row %d: sequence %q starts again; keep the rows of a sequence together",
				c.Name, t.FileRow(row)+1, label)
		default:
			current, started[label] = label, true
		}
	}
	return ages, nil
}

// modelled returns the columns of t that a fit keeps: those that the graph reads, and the labels. A numeric column
// that serves only as the time axis is kept as labels.
func modelled(g *model.Graph, t *table.Table) *table.Table {
	used := map[string]bool{g.SequenceIn(t): true}
	for _, name := range g.ColumnsOf(model.Observed, model.Input) {
		c, _ := t.Column(name)
		used[c.Name] = true
	}
	kept := &table.Table{Rate: t.Rate, Shard: t.Shard, Reading: t.Reading, Timing: t.Timing}
	for _, c := range t.Columns {
		if used[c.Name] || !c.Numeric() {
			kept.Columns = append(kept.Columns, c)
		} else if t.Timing != nil && slices.Contains(t.Timing.Columns, c.Name) {
			kept.Columns = append(kept.Columns, c.AsLabels())
		}
	}
	if kept.Columns == nil { // the rows must still be counted
		kept.Columns = t.Columns[:1]
	}
	return kept
}
