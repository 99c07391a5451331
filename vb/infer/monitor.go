package infer

import (
	"context"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/forecast"
)

// Monitor uses a fit on rows as they arrive. Each call takes the next rows, and a row's result depends on no later
// one: a model with delays is filtered, where [Apply] smooths it. It is not safe for concurrent use.
type Monitor struct {
	*attacher
	filter *forecast.Filter // nil without delays
	scores func() ([]float64, error)
	rows   int
}

// NewMonitor starts at the beginning of a sequence.
func NewMonitor(fit *vb.Fit, o Options) (*Monitor, error) {
	a, err := newAttacher(fit, o)
	if err != nil || !hasDelays(fit.Graph) {
		return &Monitor{attacher: a}, err
	}
	filter, err := forecast.NewFilter(fit, o.Options)
	if err != nil {
		return nil, err
	}
	return &Monitor{attacher: a, filter: filter, scores: filter.Query(func(v *vb.View) *expr.Expr {
		_, allowance, shares := scoreParts(v, fit.Graph)
		return expr.Concat(settled(v, fit.Graph), allowance, shares)
	})}, nil
}

// Apply takes rows, and returns the posteriors of the named nodes in them, as [Apply] does.
func (m *Monitor) Apply(ctx context.Context, rows *table.Table, names ...string) ([]vb.Marginal, error) {
	names, err := appliedNodes(m.fit.Graph, names)
	if err != nil {
		return nil, err
	}
	values, err := m.take(ctx, rows, readMarginals(names), func() (values [][]float64, err error) {
		for _, name := range names {
			marginal, err := m.filter.Marginal(name)
			if err != nil {
				return nil, err
			}
			values = append(values, marginal.Mean, marginal.SD)
		}
		return values, nil
	})
	return pairUp(values), err
}

// Score takes rows, and returns their scores, as [Score] does.
func (m *Monitor) Score(ctx context.Context, rows *table.Table) (Scores, error) {
	nodes, err := observations(m.fit.Graph)
	if err != nil {
		return Scores{}, err
	}
	values, err := m.take(ctx, rows, readScores, m.latestScores)
	if err != nil {
		return Scores{}, err
	}
	return newScores(m.fit, nodes, values), nil
}

// latestScores is [readScores] of the filter's row.
func (m *Monitor) latestScores() (columns [][]float64, err error) {
	values, err := m.scores()
	if err != nil {
		return nil, err
	}
	isSettled := values[0] != 0
	if values[0] = m.filter.Cost(); !isSettled {
		values[1] -= values[0] // that is the cost of the wide prior of first rows, and no sign of a fault
	}
	for i := range values {
		columns = append(columns, values[i:i+1])
	}
	return columns, nil
}

// take reads independent rows from their engines, and others from the filter after each one.
func (m *Monitor) take(ctx context.Context, rows *table.Table, read reader, latest func() ([][]float64, error)) (all [][]float64, err error) {
	if rows, err = match(m.fit, rows); err != nil {
		return nil, err
	}
	first := m.rows
	if m.rows += rows.Rows(); m.filter == nil {
		return m.solved(ctx, rows, first, read)
	}
	for row := range rows.Rows() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := m.filter.Step(rows, row); err != nil {
			return nil, err
		}
		values, err := latest()
		if err != nil {
			return nil, err
		}
		if row == 0 {
			all = make([][]float64, len(values))
		}
		for i := range all {
			all[i] = append(all[i], values[i]...)
		}
	}
	return all, nil
}
