package infer

import (
	"context"
	"math"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

// blend is the mixture of what a row's searches say of its cells. With holes a row can have several explanations of
// about one cost, and the cheapest alone is often wrong and always too sure. Each has the weight
// exp(-cost / temperature).
type blend struct {
	temperature  float64
	least, total []float64 // by row: the lowest cost, and the sum of the weights relative to that
	// values holds the cells' means and then their sds, as columns.
	values [][]float64
}

// add takes in the values that searches have ended at.
func (b *blend) add(searches []engine.RowStart, costs []float64, values [][]float64) {
	if b.values == nil {
		rows := len(values[0])
		b.least, b.total = slices.Repeat([]float64{math.Inf(1)}, rows), make([]float64, rows)
		for range values {
			b.values = append(b.values, make([]float64, rows))
		}
	}
	cells := len(values) / 2
	for i, cost := range costs {
		row := searches[i].Row
		least := min(b.least[row], cost)
		weight := math.Exp((least - cost) / b.temperature)
		if !(weight > 0) {
			continue
		}
		b.total[row] = b.total[row]*math.Exp((least-b.least[row])/b.temperature) + weight
		b.least[row] = least
		share := weight / b.total[row]
		for j := range cells {
			mean, sd := &b.values[j][row], &b.values[cells+j][row]
			gap, own := values[j][row]-*mean, values[cells+j][row]
			*mean += share * gap
			*sd = math.Sqrt((1-share)*(*sd**sd+share*gap*gap) + share*own*own)
		}
	}
}

// blends describes the holes of a batch at each temperature. It needs latents in the rows, and no delays.
func (a *attacher) blends(ctx context.Context, data *table.Table, first int, temperatures ...float64) ([]blend, error) {
	e, s, err := a.start(ctx, data, first)
	if err != nil {
		return nil, err
	}
	solver, err := e.NewRowSolver(blendTolerance)
	if err != nil {
		return nil, err
	}
	nodes := withRole(a.fit.Graph, model.Observed)
	var searches []engine.RowStart
	for _, row := range rowsWithHoles(data, nodes) {
		searches = append(searches, engine.RowStart{Row: row, Bar: math.Inf(1)})
	}
	blends := make([]blend, len(temperatures))
	for start := range a.mostStarts {
		s.fill(searches, start)
		costs, err := solver.Solve(ctx, searches, a.steps)
		if err != nil {
			return nil, err
		}
		values, err := describe(ctx, a.fit, nodes, holeQuestion, Options{})(e)
		if err != nil {
			return nil, err
		}
		for i, temperature := range temperatures {
			blends[i].temperature = temperature
			blends[i].add(searches, costs, values)
		}
	}
	for _, search := range searches {
		if blends[0].total[search.Row] == 0 {
			return nil, errNotFinite(first + search.Row)
		}
	}
	return blends, nil
}

func rowsWithHoles(data *table.Table, nodes []*model.Var) []int {
	var columns [][]float64
	for _, node := range nodes {
		columns = append(columns, observedValues(data, node)...)
	}
	return slices.DeleteFunc(span(0, data.Rows()), func(row int) bool {
		return !slices.ContainsFunc(columns, func(values []float64) bool { return math.IsNaN(values[row]) })
	})
}
