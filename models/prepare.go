package models

import (
	"cmp"
	"errors"

	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// prepared returns the table that a stock model learns from. A model that explains all numeric columns does not take
// time stamps and row counters for some of them, and one with delays takes the rows in time order. Preparing a table
// a second time changes nothing.
func prepared(name string, data *table.Table, s Settings, o vb.Options) (*table.Table, error) {
	if data == nil || data.Rows() == 0 {
		return nil, errors.New("the data have no rows")
	}
	timeless := len(data.NumericNames()) == len(data.Columns) && data.Reading.Time == nil && s.Sequence == ""
	if data.Timing != nil || timeless && timeaxis.Stamps(data) == nil {
		return data, nil
	}
	g, err := smallestGraph(name, data, s)
	if err != nil {
		return nil, err
	}
	if err := g.CheckSequence(data); err != nil {
		return nil, err
	}
	remark := func(text string) { o.Notef("%s", text) }
	if s.Target == "" {
		data = timeaxis.WithoutStamps(data, append(g.ColumnsOf(model.Input), s.Sequence), remark)
	}
	return timeaxis.Arrange(g, data, nil, remark)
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
