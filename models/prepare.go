package models

import (
	"cmp"
	"errors"
	"slices"

	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// prepared returns the table that a stock model learns from. A model that explains all numeric columns does not take
// time stamps and row counters for some of them. Preparing a table a second time changes nothing.
func prepared(name string, data *table.Table, s Settings, o vb.Options) (*table.Table, error) {
	if data == nil || data.Rows() == 0 {
		return nil, errors.New("the data have no rows")
	}
	if s.Target != "" || len(timeaxis.Stamps(data)) == 0 && data.Reading.Time == nil {
		return data, nil
	}
	g, err := smallestGraph(name, data, s)
	if err != nil {
		return nil, err
	}
	inputs := []string{s.Sequence}
	for _, v := range g.Vars() {
		if v.Role == model.Input {
			inputs = slices.Concat(inputs, v.Columns)
		}
	}
	data, stamps := timeaxis.Unmeasured(data, inputs)
	if stamps != nil {
		o.Notef("%s", timeaxis.StampRemark(stamps))
	}
	return data, nil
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
