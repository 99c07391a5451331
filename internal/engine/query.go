package engine

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/model/expr"
)

// Query computes expressions of the data and the posterior. A per-row result holds one row after another.
func (e *Engine) Query(ask func(*View) []*expr.Expr) ([][]float64, error) {
	v := e.newView("query", tracePaths(e.graph, true), false)
	var asked []*expr.Expr
	if err := v.build(func() { asked = ask(v) }); err != nil {
		return nil, err
	}
	p := v.program
	p.RowAt = e.data.rowAt
	results := make([][]float64, len(asked))
	numbers := 0.0
	for i, value := range asked {
		size := value.Size()
		if value.PerRow() {
			size *= e.data.rows
		}
		numbers += float64(size)
		if err := memory.Check(8 * numbers); err != nil {
			return nil, fmt.Errorf("the result %w", err)
		}
		results[i] = make([]float64, size)
		p.OutputRows(value, &results[i])
	}
	if err := p.Compile(e.tileOptions()); err != nil {
		return nil, err
	}
	ctx := e.interruptible(e.context(), p)
	passes := e.newPasses(p.Sums())
	defer passes.Start(e.options.Threads)()
	for _, c := range e.tied() {
		if v.beliefs[c.block] == nil {
			continue
		}
		if err := c.prepare(e.tileOptions()); err != nil {
			return nil, err
		}
		if math.IsNaN(c.invert(ctx, passes.Pool, 0)) {
			return nil, cmp.Or(ctx.Err(), c.block.vars[0].Errorf("its posterior's precision is not positive definite"))
		}
	}
	passes.Run(ctx, p, 0, nil)
	return results, ctx.Err()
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
