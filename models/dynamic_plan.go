package models

import (
	"fmt"

	"example.com/ensemble/model/table"
)

// The state-space models, which share a plan.
func init() {
	dynamic{nonlinear: false}.register("lds", "sources", "inputs")
	dynamic{nonlinear: true}.register("ndfa", "sources", "hidden", "activation", "shortcut", "inputs")
}

func (d dynamic) register(name string, takes ...string) {
	stocks[name] = &Stock{
		Name: name, Takes: takes, Graph: d.add, countSources: d.countStates, sweeps: 3000, tolerance: 5e-6,
		Plan: []Step{
			{Name: "start", Do: d.start},
			{Name: "dynamics", Sweeps: 30, Hold: []string{sourcesNode}, HoldHyperparameters: true},
			// Rounding grows while a network finds its optimum, so processes that share a series take these sweeps
			// alike.
			{Name: "states", Sweeps: 270, When: func(r *Run) bool { return d.nonlinear && !r.exact }},
			{Name: "first rows", Sweeps: 1200, When: sampled},
		},
	}
}

// firstRows is the length on which a series of over twice as many is first learned.
const firstRows = 4000

// startingRows are those on which a dynamic model starts. Processes that share a series all hold the whole of them.
func startingRows(r *Run) (*table.Table, error) {
	switch {
	case !r.exact && r.Settings.Around == nil && r.Data.AllRows() > 2*firstRows:
		return leading(r.Data, firstRows), nil
	case r.Data.Shard != nil && r.Data.AllRows() > longRows:
		return nil, fmt.Errorf("several processes cannot start %s on over %d rows with parts of its own or exact sweeps; "+
			"fit some sequences first, and resume from that", r.stock.Name, longRows)
	}
	return r.Data.Whole(), nil
}
