package star

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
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
	// Context, if set, stops the file when it ends.
	Context context.Context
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
	ctx := cmp.Or(o.Context, context.Background())
	err := f.execute(ctx, r)
	if err == nil {
		err = f.checkObserves(r.graph, data)
	}
	switch {
	case err == nil:
		return Model{Graph: r.graph}, nil
	case !errors.Is(err, errStockFound):
		return Model{}, err
	}
	m := Model{Stock: r.stock.name, Settings: r.stock.settings}
	m.Settings.Around = func(g *model.Graph, add func() error) error {
		ctx := ctx
		if ctx.Err() != nil { // the model may outlive the context, or be asked for its best fit so far
			ctx = context.Background()
		}
		return f.execute(ctx, &run{graph: g, params: o.Params, stock: stockPart{add: add}})
	}
	return m, m.checkParts(data, r.graph)
}

// checkObserves refuses a model whose posterior could only be its prior. The data may be nil.
func (f *File) checkObserves(g *model.Graph, data *table.Table) error {
	var observed []string
	for _, v := range g.Vars() {
		if v.Role == model.Observed {
			observed = append(observed, v.Columns...)
		}
	}
	if observed == nil {
		return fmt.Errorf("%s observes nothing, so the data cannot change its priors; tie a column to it with observe",
			f.name)
	}
	if data == nil {
		return nil
	}
	hasValue := func(name string) bool {
		c, _ := data.Column(name) // the graph has read it
		return slices.ContainsFunc(c.Values, func(x float64) bool { return !math.IsNaN(x) }) ||
			slices.ContainsFunc(c.Text, func(label string) bool { return label != "" })
	}
	if !data.Anywhere(slices.ContainsFunc(observed, hasValue)) {
		return fmt.Errorf("%s observes nothing, because column %q holds only holes", f.name, observed[0])
	}
	return nil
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
	if sources := a.graph.Serving(model.AsSources); sources != nil {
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
