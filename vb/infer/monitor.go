package infer

import (
	"context"
	"slices"

	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/forecast"
)

// Monitor uses a fit on rows as they arrive. Each call takes the next rows, and a row's result depends on no later
// one: a model with delays is filtered, where [Apply] smooths it, and its rows must come in time order. It is
// not safe for concurrent use.
type Monitor struct {
	*attacher
	filter *forecast.Filter // nil without delays
	scores func() ([]float64, error)
	rows   int

	probabilities []float64
	quantiles     map[*model.Var]*filteredQuantiles
}

// NewMonitor starts at the beginning of a sequence.
func NewMonitor(fit *vb.Fit, o Options) (*Monitor, error) {
	a, err := newAttacher(fit, o)
	if err != nil {
		return nil, err
	}
	m := &Monitor{attacher: a, probabilities: o.Quantiles, quantiles: map[*model.Var]*filteredQuantiles{}}
	if !fit.Graph.HasDelays() {
		return m, nil
	}
	if m.filter, err = forecast.NewFilter(fit, o.Options); err != nil {
		return nil, err
	}
	m.filter.NoForecasts = true
	m.scores = m.filter.Query(func(v *vb.View) *expr.Expr {
		_, allowance, shares := scoreParts(v, fit.Graph)
		return expr.Concat(settled(v, fit.Graph), allowance, shares)
	})
	return m, nil
}

// Apply takes rows, and returns the posteriors of the named nodes in them, as [Apply] does.
func (m *Monitor) Apply(ctx context.Context, rows *table.Table, names ...string) (vb.Estimate, error) {
	nodes, err := appliedNodes(m.fit.Graph, names)
	if err != nil {
		return vb.Estimate{}, err
	}
	o := Options{Options: m.options, Quantiles: m.probabilities}
	values, err := m.take(ctx, rows, readNodes(ctx, m.fit, nodes, o), func() (values [][]float64, err error) {
		for _, node := range nodes {
			marginal, err := m.filter.Marginal(node.Name)
			if err != nil {
				return nil, err
			}
			quantiles, err := m.latestQuantiles(ctx, node, marginal)
			if err != nil {
				return nil, err
			}
			values = slices.Concat(values, [][]float64{marginal.Mean, marginal.SD}, quantiles)
		}
		return values, nil
	})
	if err != nil {
		return vb.Estimate{}, err
	}
	return joinNodes(rows, nodes, values, m.probabilities), nil
}

// filteredQuantiles finds a node's quantiles in a filter's rows. The filter shows a row that reads holes in another
// view than a complete one, so the query's first number says which of the ways applies.
type filteredQuantiles struct {
	ways  []*sampling.Quantiles
	query func() ([]float64, error)
}

// latestQuantiles gives a node's quantiles in the filter's row.
func (m *Monitor) latestQuantiles(ctx context.Context, node *model.Var, marginal vb.Marginal) ([][]float64, error) {
	if len(m.probabilities) == 0 {
		return nil, nil
	}
	f := m.quantiles[node]
	if f == nil {
		f = &filteredQuantiles{}
		m.quantiles[node] = f
		f.query = m.filter.Query(func(v *vb.View) *expr.Expr {
			way := v.Builder().Const(float64(len(f.ways))).Spread()
			p := sampling.NewPosterior(v)
			q := p.Value(node, m.probabilities)
			if node.Role == model.Observed {
				q = unseenQuantiles(v, p, node, m.probabilities)[0].Quantiles
			}
			if f.ways = append(f.ways, q); q == nil {
				return way
			}
			return expr.Concat(way, q.Parameters().Spread())
		})
	}
	values, err := f.query()
	if err != nil {
		return nil, err
	}
	q := f.ways[int(values[0])]
	if q == nil {
		return sampling.Gaussian(marginal.Mean, marginal.SD, m.probabilities), nil
	}
	found, err := q.Find(ctx, values[1:], samplingOptions(m.options))
	sampling.KeepKnown(found, marginal.Mean, marginal.SD)
	return found, err
}

// Score takes rows, and returns their scores, as [Score] does.
func (m *Monitor) Score(ctx context.Context, rows *table.Table) (Scores, error) {
	nodes, err := observations(m.fit)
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
	if rows, err = readerOf(m.fit, m.options).Read(rows, columnsOf(m.fit, model.Observed, model.Input)); err != nil {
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
