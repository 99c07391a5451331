package star

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

// Options are what a file is run with, beside its data.
type Options struct {
	// Params are the values of param(name, default), as text. A name that the file does not ask for is an error.
	Params map[string]string
	// Settings name the sequence column. The rest of them are for a stock model that the file calls, and come
	// before the call's own arguments.
	Settings models.Settings
	// Print receives what the file prints.
	Print func(line string)
}

// Model is what a file declares for some data: a graph, or a stock model with parts of the file's own.
type Model struct {
	// Graph is nil if the file calls a stock model, whose graph changes as it learns.
	Graph *model.Graph
	// Stock and Settings are for the functions of package models. The file is run again for each graph.
	Stock    string
	Settings models.Settings
}

// Model runs the file. Without data, every column that it names is taken to hold numbers, and a file whose graph
// depends on anything more is refused.
func (f *File) Model(data *table.Table, o Options) (Model, error) {
	r := &run{graph: model.New(cmp.Or(data, &table.Table{})), dataless: data == nil, params: o.Params, print: o.Print, stock: stockPart{settings: o.Settings}}
	r.graph.Sequence = o.Settings.Sequence
	err := f.execute(r)
	switch {
	case err == nil && !slices.ContainsFunc(r.graph.Vars(), (*model.Var).Random):
		return Model{}, fmt.Errorf("%s declares no latent and observes nothing", f.name)
	case err == nil:
		return Model{Graph: r.graph}, nil
	case !errors.Is(err, errStockFound):
		return Model{}, err
	}
	m := Model{Stock: r.stock.name, Settings: r.stock.settings}
	m.Settings.Around = func(g *model.Graph, add func() error) error {
		return f.execute(&run{graph: g, params: o.Params, stock: stockPart{add: add}})
	}
	return m, m.checkParts(data, r.graph)
}

// Fit learns the model from the data that it was made for.
func (m Model) Fit(ctx context.Context, data *table.Table, o vb.Options) (*vb.Fit, error) {
	if m.Graph == nil {
		return models.Fit(ctx, m.Stock, data, m.Settings, o)
	}
	return vb.Learn(ctx, m.Graph, data, o)
}

// FinalGraph is the file's graph, or else a stock model's as [models.Graph] makes it.
func (m Model) FinalGraph(data *table.Table) (*model.Graph, error) {
	if m.Graph == nil {
		return models.Graph(m.Stock, data, m.Settings)
	}
	return m.Graph, nil
}

// checkParts refuses a latent that was declared ahead of the stock model and that nothing uses, as when a part's
// name is misspelt.
func (m Model) checkParts(data *table.Table, ahead *model.Graph) error {
	g, err := m.FinalGraph(data)
	if err != nil && m.Settings.Sources == 0 {
		m.Settings.Sources = 1 // the model may choose their number only as it learns
		if one, errOne := m.FinalGraph(data); errOne == nil {
			g, err = one, nil
		}
	}
	if err != nil {
		return err
	}
	used := map[string]bool{}
	for _, v := range g.Vars() {
		for _, in := range v.Inputs {
			used[in.Name] = true
		}
	}
	for _, v := range ahead.Vars() {
		if v.Role == model.Latent && !used[v.Name] {
			return v.Errorf("nothing uses it, and %s has no part of this name; the command check lists the parts", m.Stock)
		}
	}
	return nil
}

// stockPart is a run's call of a stock model.
type stockPart struct {
	name     string
	settings models.Settings
	// add declares the stock model. It is nil in the first run, which stops at the call.
	add func() error
}

var errStockFound = errors.New("the file calls a stock model")

// stockModel declares a stock model around the parts that exist, and returns its sources if it has any.
func (a *Args) stockModel(name string) starlark.Value {
	if a.stock.name != "" {
		a.Failf("a file can call only one stock model")
	}
	a.stock.name = name
	a.needData()
	a.endPositional()
	a.readSettings(&a.stock.settings)
	if err := a.stock.settings.CheckFor(name); err != nil {
		a.Failf("%w", err)
	}
	switch {
	case a.err != nil:
	case a.stock.add == nil:
		a.err = errStockFound
	default:
		a.err = a.stock.add()
	}
	if sources := a.graph.Var("sources"); sources != nil {
		return a.node(sources)
	}
	return starlark.None
}

func (a *Args) readSettings(s *models.Settings) {
	for name, setting := range map[string]*int{"sources": &s.Sources, "hidden": &s.Hidden, "components": &s.Components} {
		if a.Has(name) {
			*setting = cmp.Or(*setting, a.Int(name))
		}
	}
	for name, setting := range map[string]*string{"activation": &s.Activation, "target": &s.Target} {
		if a.Has(name) {
			*setting = cmp.Or(*setting, a.String(name))
		}
	}
	if a.Has("inputs") {
		if inputs := takeAll(a, "inputs", toString); s.Inputs == nil {
			s.Inputs = inputs
		}
	}
	if a.Has("shortcut") {
		s.Shortcut = cmp.Or(s.Shortcut, new(a.Bool("shortcut")))
	}
}
