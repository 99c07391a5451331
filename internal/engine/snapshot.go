package engine

import (
	"encoding/json"
	"errors"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

// Snapshot is the state of learning, which package vb hands to users as a fit: the resolved graph, the data that it
// models, and the posterior.
type Snapshot struct {
	Graph     *model.Graph `json:"graph"`
	Data      *table.Table `json:"-"`
	Posterior []Block      `json:"posterior"`
	Family    Family       `json:"family"`
	Method    Method       `json:"method"`
	Seed      uint64       `json:"seed"`

	// Cost is C in nats, and Costs is each random node's share of it.
	Cost  float64            `json:"cost"`
	Costs map[string]float64 `json:"costs"`
	// Trace is the cost after each sweep.
	Trace []float64 `json:"-"`
	// Converged says that learning ended because the cost had settled.
	Converged bool `json:"converged"`
	// Interrupted marks a checkpoint, or the state at which a run was stopped, as package vb saves it.
	Interrupted bool `json:"interrupted,omitempty"`
	// Response holds the corrected error bars, and names the nodes that have them. It is nil if none has.
	Response *Response `json:"response,omitempty"`
	// ParetoK says how well the reported Gaussian covers the exact posterior; see [ParetoK]. Only small models have it.
	ParetoK *float64 `json:"paretoK,omitempty"`
	// Efficiency comes with it: the effective share of the importance sample, 1 if that Gaussian is exact. Above 0.9
	// the weights are so even that the shape of their tail does not matter.
	Efficiency float64 `json:"efficiency,omitempty"`
	// Recipe is what a stock model keeps about itself, such as its settings.
	Recipe json.RawMessage `json:"recipe,omitempty"`

	progress state
}

// Sweeps is the number of sweeps that led to the fit.
func (f *Snapshot) Sweeps() int { return len(f.Trace) }

// Stage names the stage of learning in which the fit was taken.
func (f *Snapshot) Stage() string { return f.progress.Stage }

// finish marks the fit as converged, and drops the optimiser's history.
func (f *Snapshot) finish() { f.Converged, f.progress.History, f.progress.Damping = true, nil, nil }

// Snapshot returns the engine's present state, from which [Restore] continues exactly. It shares the optimiser's history
// with the engine, so save or restore it before the engine runs again.
func (e *Engine) Snapshot() *Snapshot {
	l := e.learner
	f := &Snapshot{
		Graph: e.graph, Data: modelled(e.graph, e.table), Posterior: e.Posterior(),
		Family: e.options.Family, Method: e.options.Method, Seed: e.options.Seed,
		Cost: l.Cost, Costs: map[string]float64{}, Trace: slices.Clip(l.Trace), progress: l.state,
	}
	for i, v := range e.random {
		f.Costs[v.Name] = l.costs[i]
	}
	return f
}

// ErrNoPosterior is the fault of asking a separator's fit for what only a variational one has.
var ErrNoPosterior = errors.New("this is the fit of a separator, which has no variational cost or posterior; " +
	"it serves summary, export, apply and report")

// Restore returns an engine in the state of a fit. The fit's family of posterior is kept, and its method too
// unless the options name one.
func Restore(f *Snapshot, o Options) (*Engine, error) {
	if f.Graph == nil {
		return nil, ErrNoPosterior
	}
	e, err := New(f.Graph, f.Data, f.options(o))
	if err == nil && f.Response != nil {
		err = f.Response.check(f.Graph, f.Data.Rows())
	}
	if err != nil {
		return nil, err
	}
	if loaded := e.Load(f.Posterior); len(loaded) != len(e.blockOf) {
		for v := range e.blockOf {
			if !slices.Contains(loaded, v.Name) {
				return nil, v.Errorf("the fit's posterior does not match it")
			}
		}
	}
	l := e.learner
	l.state = f.progress
	l.Trace, l.Damping, l.Cost, l.limit = slices.Clone(f.Trace), slices.Clone(l.Damping), f.Cost, 0
	for i, v := range e.random {
		l.costs[i] = f.Costs[v.Name]
	}
	return e, nil
}

// options fills in the settings that belong to the fit.
func (f *Snapshot) options(o Options) Options {
	if o.Family = f.Family; o.Method == "" {
		o.Method = f.Method
	}
	return o
}

// Follow makes an engine carry on another's count of sweeps, and what is left of its allowance. A model whose graph
// or data change between stages learns as a series of engines.
func (e *Engine) Follow(previous *Engine) {
	l, from := e.learner, previous.learner
	l.Trace, l.limit, l.nextCheckpoint = slices.Clone(from.Trace), from.limit, from.nextCheckpoint
}

// Marginals returns the posteriors of the named nodes, with the corrections of [Snapshot.Response]. A node with a value
// for each row has those of [Snapshot.Data].
func (f *Snapshot) Marginals(names ...string) ([]Marginal, error) {
	found, err := Describe(f, names, nil, Options{})
	marginals := make([]Marginal, len(found))
	for i, d := range found {
		marginals[i] = d.Marginal
	}
	return marginals, err
}

// Progress is the engine's state after its latest sweep.
func (e *Engine) Progress() Progress {
	return Progress{Stage: e.learner.Stage, Sweeps: len(e.learner.Trace), Cost: e.learner.Cost}
}
