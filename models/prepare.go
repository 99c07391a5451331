package models

import (
	"cmp"
	"errors"

	"example.com/ensemble/internal/newrows"
	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

var errNoRows = errors.New("the data have no rows")

// prepared returns the table that a stock model learns from. A model that explains all numeric columns does not take
// time stamps and row counters for some of them, and one with delays takes the rows in time order. Preparing a table
// a second time changes nothing. Settings that name no sequence column get the one that the table was read with.
func prepared(name string, data *table.Table, s *Settings, o vb.Options) (*table.Table, error) {
	if data == nil || data.Rows() == 0 {
		return nil, errNoRows
	}
	s.Sequence = cmp.Or(s.Sequence, data.Reading.Sequence)
	if m := stocks[name]; m != nil && m.rowsAsGiven && s.Around == nil && s.Sequence == "" {
		return data, nil // which spares building a graph only to find that out
	}
	timeless := len(data.NumericNames()) == len(data.Columns) && data.Reading.Time == nil && s.Sequence == ""
	if data.Timing != nil || timeless && timeaxis.Stamps(data) == nil {
		return data, nil
	}
	g, err := smallestGraph(name, data, *s)
	if err != nil {
		return nil, err
	}
	if err := g.AdoptSequence(data); err != nil {
		return nil, err
	}
	if s.Target == "" {
		data = timeaxis.WithoutStamps(data, append(g.ColumnsOf(model.Input), s.Sequence), o.Notify)
	}
	return timeaxis.Arrange(g, data, nil, o.Notify)
}

// preparedFor returns further rows to learn as a fit takes them: with its spellings of a hole and its labels and, if it
// has delays, in time order on its grid.
func preparedFor(fit *vb.Fit, data *table.Table, o vb.Options) (*table.Table, error) {
	if data.Rows() == 0 {
		return nil, errNoRows
	}
	reader := newrows.Reader{Graph: fit.Graph, Training: fit.Data}
	return timeaxis.Arrange(fit.Graph, reader.Reading().Apply(data), reader.Grid(), o.Notify)
}

// smallestGraph is the model's graph with one source, unless their number is given. It shows which columns the model
// reads, and whether it has delays.
func smallestGraph(name string, data *table.Table, s Settings) (*model.Graph, error) {
	m, err := find(name)
	if err != nil {
		return nil, err
	}
	if (Settings{Sources: 1}).CheckFor(name) == nil {
		s.Sources = cmp.Or(s.Sources, 1)
	}
	return build(m, data, s)
}
