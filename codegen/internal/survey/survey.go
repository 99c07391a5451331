// Package survey lists the programs that the engine runs for a graph, whatever its data.
package survey

import (
	"maps"
	"math"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Programs returns a sweep's programs for complete data, for data with holes in every observed node if the graph
// allows that, and for the given data unless those are nil.
func Programs(g *model.Graph, data *table.Table, family vb.Family) ([]engine.Program, error) {
	if err := g.Resolve(); err != nil {
		return nil, err
	}
	var programs []engine.Program
	add := func(data *table.Table) error {
		e, err := engine.New(g, data, engine.Options{Family: family})
		if err == nil {
			programs = append(programs, e.Programs()...)
		}
		return err
	}
	if err := add(standIn(g, false)); err != nil {
		return nil, err
	}
	_ = add(standIn(g, true)) // a graph that refuses holes needs no loops for them
	if data != nil {
		return programs, add(data)
	}
	return programs, nil
}

// standIn makes a table for the graph that is long enough for its lags. Each column holds zeros, or its first label.
func standIn(g *model.Graph, holes bool) *table.Table {
	rows := 2
	for _, v := range g.Vars() {
		rows += v.Lag()
	}
	columns := map[string]table.Column{g.Sequence: {Name: g.Sequence, Values: make([]float64, rows)}}
	complete := map[string]bool{g.Sequence: true}
	lags := engine.Lags(g)
	for _, v := range g.Vars() {
		_, discrete := v.Node.(model.Discrete) // if it is read, it can have no holes
		for _, name := range v.Columns {
			complete[name] = complete[name] || !holes || v.Role == model.Input || discrete && lags[v] != nil
			if v.Levels != nil {
				columns[name] = table.Column{Name: name, Text: slices.Repeat(v.Levels[:1], rows)}
			} else if columns[name].Text == nil {
				columns[name] = table.Column{Name: name, Values: make([]float64, rows)}
			}
		}
	}
	t := &table.Table{}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		c := columns[name]
		if !complete[name] && c.Numeric() {
			c.Values[0] = math.NaN()
		} else if !complete[name] {
			c.Text[0] = ""
		}
		t.Columns = append(t.Columns, c)
	}
	return t
}
