package main

import "example.com/ensemble/models/simulate"

// problem is one row of the scorecard.
type problem struct {
	name     string // MODEL/PROBLEM
	flags    string
	simulate func(seed uint64) (simulate.Problem, error)
	task     func(simulate.Problem) task
}

var problems = []problem{
	{"fa/holes", "--sources 8", kind("linear", 1000), filling},
	{"fa/select", "", kind("linear", 1000), filling},
	{"ifa/linear", "--sources 8", kind("linear", 1000), separation},
	{"ifa/select", "", network("linear", 1, 1000), separation},
	{"ifa/long", "--sources 8", kind("linear", 30_000), separation},
	{"nfa/helix", "--sources 1", kind("helix", 1000), separation},
	{"nfa/holes", "--sources 4", network("tanh", 1, 1000), filling},
	{"nifa/mild", "--sources 8", kind("mild", 1000), separation},
	{"nifa/hard", "--sources 8", kind("hard", 1000), separation},
	{"nifa/tanh", "--sources 4", network("tanh", 1, 1000), separation},
	{"nifa/sine", "--sources 4", network("sin", 0.25, 1000), separation},
	{"nifa/cubic", "--sources 4", network("cubic", 0.25, 1000), separation},
	{"nifa/select", "", network("asinh", 1, 400), separation},
	{"nifa/long", "--sources 4", network("asinh", 1, 30_000), separation},
	{"pnl/pnl", "--sources 4", kind("pnl", 1000), separation},
	{"pnl/clipped", "--sources 4", kind("pnl-clipped", 500), separation},
	{"pnl/dead-zone", "--sources 4", kind("pnl-dead-zone", 500), separation},
	{"pnl/root", "--sources 4", kind("pnl-root", 500), separation},
	{"lds/lorenz", "", kind("lorenz", 1000), forecasting},
	{"ndfa/lorenz", "--sources 9", kind("lorenz", 1000), forecasting},
	{"mixture/clusters", "", kind("clusters", 1000), clustering},
	{"regression/linear", "--target x1", kind("linear", 1000), predicting},
	{"fastica/linear", "--sources 8", kind("linear", 1000), separation},
	{"pnl-mi/pnl-square", "--sources 4", kind("pnl-square", 1000), separation},
	{"som/som", "--sources 2", kind("som", 1000), separation},
	{"gtm/gtm", "--sources 2", kind("gtm", 1000), separation},
	{"darmois/som", "--sources 2", kind("som", 1000), separation},
}

func kind(name string, rows int) func(uint64) (simulate.Problem, error) {
	return func(seed uint64) (simulate.Problem, error) { return simulate.Make(name, seed, rows) }
}

// network mixes 4 sources into 10 channels through 15 units.
func network(activation string, weightSD float64, rows int) func(uint64) (simulate.Problem, error) {
	m := simulate.Mixture{
		Sources: 4, Hidden: 15, Channels: 10, Activation: activation, WeightSD: weightSD, BiasSD: 1, NoiseSD: 0.1,
	}
	return func(seed uint64) (simulate.Problem, error) { return m.Make(seed, rows) }
}
