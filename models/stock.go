package models

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Stock is a stock model: a graph, and a plan for starting it.
type Stock struct {
	Name string
	// Takes lists the [Settings] that the model has a use for, in lower case. All models take "sequence". If it takes
	// "sources" and their number is not given, that is searched by cost.
	Takes []string
	// Graph declares the model. It fills unset settings with their plain defaults.
	Graph func(g *model.Graph, s Settings) error
	// Plan lists the steps after which everything is learned together until the cost has settled. Without a plan the
	// model is learned as [vb.Learn] learns any graph.
	Plan []Step

	finish    []Step  // are taken once the cost has settled
	tolerance float64 // of every step; see [engine.Stage]
	sweeps    int     // the default limit
	restarts  int     // the default on a short table
	// countSources, if set, gives the number of sources without a search. They may then outnumber the channels.
	countSources   func(*table.Table, Settings) (int, error)
	remarks        func(*table.Table, Settings) []string // on what the model makes of the columns
	linearGaussian bool
	rowsAsGiven    bool // it has no delays, and models time stamps like any other column
	nonlinear      bool // a static mixing that may need fewer sources than a linear one
}

// stocks is filled by the models' files, and by Register.
var stocks = map[string]*Stock{}

// Register adds a stock model to those that this program can fit, resume and call from a model file. Call it before
// any of that, usually from an init function.
func Register(m Stock) error {
	switch {
	case m.Name == "" || m.Graph == nil:
		return errors.New("a stock model needs a name and a graph")
	case stocks[m.Name] != nil:
		return fmt.Errorf("there is a stock model %q already", m.Name)
	case m.Plan != nil:
		m.finish = []Step{errorBars}
	}
	steps := m.steps()
	for i, step := range steps {
		if step.Name == "" || stepNamed(steps, step.Name) != i {
			return fmt.Errorf("each step of %s needs a name of its own, and %q is not one", m.Name, step.Name)
		}
	}
	stocks[m.Name] = &m
	return nil
}

// steps is the model's whole plan.
func (m *Stock) steps() []Step {
	if m.Plan == nil {
		return []Step{learning}
	}
	return slices.Concat(m.Plan, []Step{largerSamples, allRows, learning}, m.finish)
}

func (m *Stock) takes(setting string) bool { return slices.Contains(m.Takes, setting) }

// Names lists the stock models.
func Names() []string { return slices.Sorted(maps.Keys(stocks)) }

func find(name string) (*Stock, error) {
	if s := stocks[name]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("there is no stock model %q (there are %s)", name, strings.Join(Names(), ", "))
}

// Graph returns a stock model's final graph for the data, with plain defaults where [Fit] would choose.
func Graph(name string, data *table.Table, s Settings) (*model.Graph, error) {
	m, err := find(name)
	if err != nil {
		return nil, err
	}
	data, err = prepared(name, data, &s, vb.Options{})
	if err != nil {
		return nil, err
	}
	return build(m, data, s)
}

func build(m *Stock, data *table.Table, s Settings) (*model.Graph, error) {
	g := model.New(data)
	g.Sequence = s.Sequence
	add := func() error { return m.Graph(g, s) }
	var err error
	if s.Around != nil {
		err = s.Around(g, add)
	} else {
		err = add()
	}
	if err != nil {
		return nil, err
	}
	return g, g.Resolve()
}

// Fit learns a stock model. If the context ends it returns the best fit so far with the context's error, and [Resume]
// can continue that.
func Fit(ctx context.Context, name string, data *table.Table, s Settings, o vb.Options) (*vb.Fit, error) {
	j, err := prepareJob(ctx, name, data, s, o)
	if err == nil && s.Sources == 0 && j.stock.countSources != nil {
		j.Asked.Sources, err = j.stock.countSources(j.data, s)
	}
	if err != nil {
		return nil, err
	}
	return j.run()
}

func prepareJob(ctx context.Context, name string, data *table.Table, s Settings, o vb.Options) (*job, error) {
	if err := s.CheckFor(name); err != nil {
		return nil, err
	}
	o.Context = ctx
	data, err := prepared(name, data, &s, o)
	if err != nil {
		return nil, err
	}
	m := stocks[name]
	if m.remarks != nil {
		for _, remark := range m.remarks(data, s) {
			o.Notef("%s", remark)
		}
	}
	return newJob(ctx, m, data, s, o), nil
}

// Describe returns the stock model that made a fit and the settings that it chose, or "" if none did.
func Describe(f *vb.Fit) (name string, s Settings, err error) {
	r, err := recipeOf(f)
	return r.Model, r.Settings, err
}

func recipeOf(f *vb.Fit) (r recipe, err error) {
	if f.Recipe != nil {
		err = json.Unmarshal(f.Recipe, &r)
	}
	return r, err
}
