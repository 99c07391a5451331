package vb

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

// positional matches the names that the columns of a file without a header get.
var positional = regexp.MustCompile(`^x[0-9]+$`)

// Reading says how the fit's data were read: the spellings of a hole, the labels and any time axis that was named.
// As [table.Options.Like] it reads a later file in the same way.
func (f *Fit) Reading() table.Reading {
	r := f.Data.Reading
	r.Labels = slices.Clone(r.Labels)
	for _, c := range f.Data.Columns {
		if !c.Numeric() && !positional.MatchString(c.Name) && !slices.Contains(r.Labels, c.Name) {
			r.Labels = append(r.Labels, c.Name)
		}
	}
	return r
}

// TimeGrid is the even steps on which a fit with delays took its rows, or nil if they had no times.
func (f *Fit) TimeGrid() *table.TimeGrid {
	if f.Data.Timing == nil {
		return nil
	}
	return &f.Data.Timing.TimeGrid
}

// Prepare returns new rows as the fit takes them: with its spellings of a hole and its labels and, if it has delays,
// in time order on its grid. Preparing a table a second time changes nothing.
func (f *Fit) Prepare(data *table.Table, o Options) (*table.Table, error) {
	if data == nil || data.Rows() == 0 {
		return nil, errNoRows
	}
	return timeaxis.Arrange(f.Graph, f.Reading().Apply(data), f.TimeGrid(), o.remark)
}

// NoteGroups tells [Options.Notify] how many of some new rows fall in groups that the fit has not seen, and which
// labels are taken for a group that is spelt otherwise.
func (f *Fit) NoteGroups(data *table.Table, o Options) {
	for _, v := range f.Graph.Vars() {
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
			o.Notef("column %q: %d of the %d rows are in groups that the fit has not seen (%s)",
				c.Name, len(unseen), c.Len(), someOf(unseen))
		}
		if respelt != nil {
			o.Notef("column %q: labels are taken for the fit's groups of the same value (%s)", c.Name, someOf(respelt))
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
