// Package newrows brings later rows into the form of those that a fit was learned from.
package newrows

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
)

// Reader takes new rows for one fit.
type Reader struct {
	Graph    *model.Graph
	Training *frame.Table
	// Notify, if set, receives remarks.
	Notify func(string)
}

// positional matches the names that the columns of a file without a header get.
var positional = regexp.MustCompile(`^x[0-9]+$`)

// Reading says how the training data were read, and names all their labels.
func (r Reader) Reading() frame.Reading {
	reading := r.Training.Reading
	reading.Labels = slices.Clone(reading.Labels)
	for _, c := range r.Training.Columns {
		if !c.Numeric() && !positional.MatchString(c.Name) && !slices.Contains(reading.Labels, c.Name) {
			reading.Labels = append(reading.Labels, c.Name)
		}
	}
	return reading
}

// Grid is the even steps on which a fit with delays took its rows, or nil if they had no times.
func (r Reader) Grid() *frame.TimeGrid {
	if r.Training.Timing == nil {
		return nil
	}
	return &r.Training.Timing.TimeGrid
}

// Read finds the named columns, and applies the fit's spellings of a hole and its labels. The rows keep their order.
func (r Reader) Read(data *frame.Table, names []string) (*frame.Table, error) {
	data, err := Match(r.Training, data, names)
	if err != nil {
		return nil, err
	}
	data = r.Reading().Apply(data)
	if r.Notify != nil {
		r.noteGroups(data)
	}
	return data, nil
}

// Prepare is [Reader.Read], and then puts the rows on the fit's grid of times if it has delays. The timing takes a
// result back to the order of the given rows; see [timeaxis.InFileOrder].
func (r Reader) Prepare(data *frame.Table, names []string) (prepared *frame.Table, back *frame.Timing, err error) {
	read, err := r.Read(data, names)
	if err != nil {
		return nil, nil, err
	}
	prepared, err = timeaxis.Arrange(r.Graph, read, r.Grid(), r.Notify)
	if err != nil || data.Timing != nil {
		return prepared, nil, err
	}
	return prepared, prepared.Timing, nil
}

func (r Reader) notef(format string, args ...any) {
	if r.Notify != nil {
		r.Notify(fmt.Sprintf(format, args...))
	}
}

// noteGroups says how many rows fall in groups that the fit has not seen, and which labels are taken for a group that
// is spelt otherwise.
func (r Reader) noteGroups(data *frame.Table) {
	for _, v := range r.Graph.Vars() {
		if v.Role != model.Input || v.Levels == nil {
			continue
		}
		c, err := data.Column(v.Columns[0])
		if err != nil {
			continue
		}
		groups := model.NewGroups(v.Levels)
		var unseen, respelt []string
		for row := range c.Len() {
			cell := c.Label(row)
			switch place := groups.Place(cell); {
			case cell == "" && place == model.NoGroup:
			case place == model.NoGroup:
				unseen = append(unseen, cell)
			case v.Levels[place] != cell && v.Levels[place] != model.Label(c, row):
				respelt = append(respelt, cell+" for "+v.Levels[place])
			}
		}
		if unseen != nil {
			r.notef("column %q: %d of the %d rows are in groups that the fit has not seen (%s)",
				c.Name, len(unseen), c.Len(), someOf(unseen))
		}
		if respelt != nil {
			r.notef("column %q: labels are taken for the fit's groups of the same value (%s)", c.Name, someOf(respelt))
		}
	}
}

// someOf lists the first few distinct items.
func someOf(items []string) string {
	const most = 5
	slices.Sort(items)
	items = slices.Compact(items)
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
