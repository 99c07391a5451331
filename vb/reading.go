package vb

import (
	"example.com/ensemble/internal/newrows"
	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model/table"
)

// Reading says how the fit's data were read: the spellings of a hole, the labels and any time axis that was named.
// As [table.Options.Like] it reads a later file in the same way.
func (f *Fit) Reading() table.Reading {
	return newrows.Reader{Graph: f.Graph, Training: f.Data}.Reading()
}

// Prepare returns further rows to learn as the fit takes them: with its spellings of a hole and its labels and, if it
// has delays, in time order on its grid. Preparing a table a second time changes nothing.
func (f *Fit) Prepare(data *table.Table, o Options) (*table.Table, error) {
	if data == nil || data.Rows() == 0 {
		return nil, errNoRows
	}
	reader := newrows.Reader{Graph: f.Graph, Training: f.Data}
	return timeaxis.Arrange(f.Graph, reader.Reading().Apply(data), reader.Grid(), o.remark)
}
