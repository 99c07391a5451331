package timeaxis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
)

// Arrange returns the rows as a graph takes them. If it has delays and the rows have times, each sequence is in time
// order with one row for each step, and the result has a [frame.Timing]. In a missing step the observations are
// holes, and the graph's inputs keep their latest values. Otherwise, or if t is arranged already, the result is t.
//
// The known grid, which may be nil, is that of a fit's own data. Remark, which may be nil, is told what was changed.
func Arrange(g *model.Graph, t *frame.Table, known *frame.TimeGrid, remark func(string)) (*frame.Table, error) {
	if t == nil || t.Timing != nil || !g.HasDelays() {
		return t, nil
	}
	whole := t
	if t.Shard != nil {
		whole = labelsAndStamps(t).Whole()
	}
	p, err := place(whole, g.SequenceIn(t), known)
	if err != nil {
		return nil, err
	}
	if remark == nil {
		remark = func(string) {}
	}
	if p == nil {
		remarkOnUnread(t, remark)
		return t, nil
	}
	inputs := g.ColumnsOf(model.Input)
	p.remarkOnChanges(inputs != nil, remark)
	return p.take(t, append(inputs, g.SequenceIn(t))), nil
}

// labelsAndStamps leaves out the measurements, which have no bearing on the order of the rows.
func labelsAndStamps(t *frame.Table) *frame.Table {
	kept := slices.Concat(Stamps(t), t.Reading.Time)
	part := *t
	part.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c frame.Column) bool {
		return c.Numeric() && !slices.Contains(kept, c.Name) && !hasWord(c.Name, timeWords, unitWords)
	})
	return &part
}

// remarkOnUnread names a column that is called a time, but is in no form that can be read.
func remarkOnUnread(t *frame.Table, remark func(string)) {
	for _, c := range t.Columns {
		if t.Reading.Time == nil && !c.Numeric() && hasWord(c.Name, timeWords) && notationsOf(c) == nil {
			remark(fmt.Sprintf("column %q is in no known form of a time, so each row is one step, in the order of "+
				"the file", c.Name))
			return
		}
	}
}

func (p *placement) remarkOnChanges(inputs bool, remark func(string)) {
	present := slices.DeleteFunc(slices.Clone(p.rows), func(row int) bool { return row == frame.MissingStep })
	axis := strings.Join(p.names(), " and ")
	if !slices.IsSorted(present) {
		remark("the rows are taken in the order of " + axis + "; results keep the order of the file")
	}
	if missing := len(p.rows) - len(present); missing > 0 {
		text := fmt.Sprintf("the time axis (%s) goes in steps of %s, and %d of the %d steps are missing; they count as holes",
			axis, describe(p.grid.Step, p.grid.Unit), missing, len(p.rows))
		if inputs {
			text += ", in which the inputs keep their latest values"
		}
		remark(text)
	}
}

// take makes the arranged table, or a shard's part of it: its own rows, and the missing steps after them.
func (p *placement) take(t *frame.Table, held []string) *frame.Table {
	timing := &frame.Timing{TimeGrid: p.grid, AllFileRows: t.AllRows()}
	var from, places []int
	var own int
	var owned bool
	for step, row := range p.rows {
		if row != frame.MissingStep {
			own, owned = t.RowAt(row)
		}
		if owned {
			from = append(from, own)
			places = append(places, step)
			timing.FileRows = append(timing.FileRows, row)
		}
	}
	arranged := new(*t)
	if len(from) != t.Rows() || !slices.IsSorted(timing.FileRows) {
		arranged = t.Take(from)
	}
	if t.Shard != nil {
		arranged.Shard = &frame.Shard{Peers: t.Peers(), Places: places, AllRows: len(p.rows)}
	}
	arranged.Timing = timing
	for _, c := range arranged.Columns {
		holds := slices.ContainsFunc(held, func(name string) bool { return strings.EqualFold(name, c.Name) })
		p.fillMissing(c, holds, timing.FileRows)
	}
	return arranged
}

// fillMissing writes a column's cells in the missing steps, which start as copies of the row before.
func (p *placement) fillMissing(c frame.Column, holds bool, fileRows []int) {
	isAxis := p.grid.Notation == plainNumber && c.Name == p.grid.Columns[0]
	for i, row := range fileRows {
		switch {
		case row != frame.MissingStep:
		case c.Numeric() && holds && isAxis:
			c.Values[i] = c.Values[i-1] + p.grid.Step
		case holds:
		case c.Numeric():
			c.Values[i] = math.NaN()
		default:
			c.Text[i] = ""
		}
	}
}

// InFileOrder takes a result with one row for each of an arranged table's, and returns it with one for each of the
// file's, in its order. An empty row of the file that had no place among the steps gets holes.
func InFileOrder(result *frame.Table, timing *frame.Timing) *frame.Table {
	if timing == nil || len(timing.FileRows) == timing.AllFileRows && slices.IsSorted(timing.FileRows) {
		return result
	}
	steps := make([]int, timing.AllFileRows)
	placed := make([]bool, timing.AllFileRows)
	for step, row := range timing.FileRows {
		if row != frame.MissingStep {
			steps[row] = step
			placed[row] = true
		}
	}
	ordered := result.Take(steps)
	ordered.Timing = nil
	for row := range steps {
		for j := 0; !placed[row] && j < len(ordered.Columns); j++ {
			if c := ordered.Columns[j]; c.Numeric() {
				c.Values[row] = math.NaN()
			} else {
				c.Text[row] = ""
			}
		}
	}
	return ordered
}
