package vb

import (
	"fmt"
	"math"
	"strings"

	"example.com/ensemble/model/expr"
)

// Query computes expressions of the data and the posterior. A per-row result holds one row after another.
func (e *Engine) Query(ask func(*View) []*expr.Expr) ([][]float64, error) {
	v := e.newView("query", tracePaths(e.graph, true), false)
	var asked []*expr.Expr
	if err := v.build(func() { asked = ask(v) }); err != nil {
		return nil, err
	}
	p, threads := v.program, e.options.Threads
	results, tiles := make([][]float64, len(asked)), make([][][]float64, len(asked))
	for i, value := range asked {
		if !value.PerRow() {
			results[i] = make([]float64, value.Size())
			p.output(value, constantPort(results[i]...))
			continue
		}
		results[i] = make([]float64, e.data.rows*value.Size())
		for range threads {
			tiles[i] = append(tiles[i], make([]float64, lanes*value.Size()))
		}
		p.output(value, func(thread, _ int) []float64 { return tiles[i][thread] })
	}
	if err := p.compile(e.tileOptions(), threads); err != nil {
		return nil, err
	}
	for b := range v.beliefs {
		if b.chain != nil {
			if err := e.settle(b.chain); err != nil {
				return nil, err
			}
		}
	}
	passes := newPasses(e.path, e.table.Peers(), e.data.rowGrid, p.sums)
	defer passes.start(threads)()
	passes.run(pass{program: p, tile: func(thread, tile int, _ []float64) {
		p.run(thread, tile)
		for i, scratch := range tiles {
			if scratch != nil {
				e.data.untile(results[i], scratch[thread], tile)
			}
		}
	}})
	return results, nil
}

// Total is the sum of a value over the rows.
func (v *View) Total(value *expr.Expr) *expr.Expr { return value.Mul(v.weight).SumRows() }

// Marginal is a node's posterior mean and standard deviation, element by element and row after row.
type Marginal struct{ Mean, SD []float64 }

// Marginals returns the posteriors of the named nodes, which may be latent, derived or observed.
func (e *Engine) Marginals(names ...string) ([]Marginal, error) {
	return e.marginals(func(*View) {}, names)
}

func (e *Engine) marginals(prepare func(*View), names []string) ([]Marginal, error) {
	for _, name := range names {
		if e.graph.Var(name) == nil {
			return nil, fmt.Errorf("the model has no node %q (it has %s)", name, strings.Join(e.namedNodes(), ", "))
		}
	}
	values, err := e.Query(func(v *View) (asked []*expr.Expr) {
		prepare(v)
		for _, name := range names {
			node := e.graph.Var(name)
			m := v.Moments(node)
			mean, sd := m.Mean, m.Var().AtLeast(0).Sqrt()
			if m.Seen != nil {
				hole := v.Builder().Const(math.NaN())
				mean, sd = m.Seen.Select(mean, hole), m.Seen.Select(sd, hole)
			}
			if node.Shape().PerRow {
				mean, sd = mean.Spread(), sd.Spread()
			}
			asked = append(asked, mean, sd)
		}
		return asked
	})
	if err != nil {
		return nil, err
	}
	marginals := make([]Marginal, len(names))
	for i := range marginals {
		marginals[i] = Marginal{values[2*i], values[2*i+1]}
	}
	return marginals, nil
}

func (e *Engine) namedNodes() (names []string) {
	for _, v := range e.graph.Vars() {
		if v.Named {
			names = append(names, v.Name)
		}
	}
	return names
}
