package models

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Candidate is one fit of a search.
type Candidate struct {
	Settings Settings `json:"settings"`
	// Rows is the number of rows on which the candidates were compared.
	Rows      int     `json:"rows"`
	Cost      float64 `json:"cost"`
	Sweeps    int     `json:"sweeps"`
	Converged bool    `json:"converged"`
}

// Selection is the result of a search.
type Selection struct {
	Best *vb.Fit
	// Tried is in the order of the number of sources.
	Tried []Candidate
}

// Select is [Fit] that also returns what it tried. Unless the settings give the number of sources, it searches for
// that by cost, even in a dynamic model. Long tables are searched on a sample.
func Select(ctx context.Context, name string, data *table.Table, s Settings, o vb.Options) (Selection, error) {
	j, err := prepareJob(ctx, name, data, s, o)
	if err != nil {
		return Selection{}, err
	}
	fit, err := j.run()
	slices.SortStableFunc(j.tried, func(a, b Candidate) int {
		return cmp.Compare(a.Settings.Sources, b.Settings.Sources)
	})
	return Selection{fit, j.tried}, err
}

// chooseSources searches from the number of leading principal components. A nonlinear mixing starts lower if a linear
// one needs fewer sources.
func (j *job) chooseSources() *start {
	g, errGraph := smallestGraph(j.stock.Name, j.data, j.Asked)
	c, err := channelsOf(j.data, append([]string{j.Asked.Sequence}, j.Asked.Inputs...)...)
	if j.err = cmp.Or(errGraph, err); j.err != nil {
		return nil
	}
	rows := sample(j.data, sampleRows)
	most := MaxSources
	first, err := leadingComponents(decompose.Limits{Context: j.ctx, Threads: j.options.Threads}, c, rows.Whole())
	if j.err = err; err != nil {
		return nil
	}
	if j.stock.countSources == nil {
		most = min(len(c.names), MaxSources)
	}
	first = min(first, most)
	if j.stock.nonlinear {
		linear, _ := j.walk(stocks["fa"], rows.Whole(), Settings{Sequence: j.Asked.Sequence}, first, first)
		first = max(linear.Settings.Sources, 1)
	}
	if j.Custom || g.HasDelays() {
		rows = j.data
	}
	winner, tried := j.walk(j.stock, rows, j.Asked, first, most)
	j.tried = tried
	if rows == j.data {
		return winner
	}
	return j.restarts(j.stock, j.data, winner.Settings, 0)
}

// leadingComponents is the number of principal components that hold nine tenths of the variance.
func leadingComponents(l decompose.Limits, c channels, data *table.Table) (int, error) {
	x, err := c.standardised(data)
	if err != nil {
		return 0, err
	}
	principal, err := l.PCA(x, 1)
	if err != nil {
		return 0, err
	}
	held := floats.CumSum(make([]float64, len(principal.Eigenvalues)), principal.Eigenvalues)
	enough, _ := slices.BinarySearch(held, 0.9*held[len(held)-1])
	return enough + 1, nil
}

// walk goes up from the first number of sources, or else down, until the best is cheaper than the next two. A fit can
// stop in a local optimum, so one is not enough.
func (j *job) walk(m *Stock, rows *table.Table, s Settings, first, most int) (winner *start, tried []Candidate) {
	type size struct{ sources, attempt int }
	best := size{sources: first}
	known := map[size]*start{}
	beaten := func(challengers ...size) bool {
		before := best
		best, winner = cheapest(j, append([]size{best}, challengers...), func(n size) *start {
			if known[n] == nil {
				s.Sources = n.sources
				known[n] = j.restarts(m, rows, s, n.attempt)
				tried = append(tried, known[n].Candidate)
			}
			return known[n]
		})
		return best != before
	}
	for _, direction := range []int{1, -1} {
		next := func(n size) size { return size{sources: min(max(n.sources+direction*max(n.sources/6, 1), 1), most)} }
		for moved := best.sources == first; moved; {
			moved = beaten(next(best), next(next(best)))
		}
	}
	// A spare source can make up for a poor optimum, so the next size down gets a start of its own.
	for moved := true; moved && best.sources > 1; {
		moved = beaten(size{best.sources - 1, best.attempt + 1})
	}
	return winner, tried
}
