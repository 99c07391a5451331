package infer

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// simulated predicts the targets of a model with delays from sample paths, in the layout of [describe]. With no data
// to hold it, a Gaussian posterior would follow a single path and be far too sure of it. The paths in the lanes of one
// tile share a draw of the global latents.
func simulated(
	ctx context.Context, fit *vb.Fit, inputs *table.Table, o Options, targets []*model.Var,
) ([][]float64, error) {
	rows := inputs.Rows()
	paths := sampling.Count(o.Quantiles)
	var means, sds [][]float64
	for _, v := range targets {
		for range len(v.Columns) * max(classes(v), 1) {
			means = append(means, make([]float64, rows))
			sds = append(sds, make([]float64, rows))
		}
	}
	var kept [][]float64 // by column: each row's value on every path, if quantiles are wanted
	if len(o.Quantiles) > 0 {
		if err := memory.Check(8 * float64(len(means)) * float64(rows) * float64(paths)); err != nil {
			return nil, fmt.Errorf("keeping %d paths of %d rows for their quantiles %w", paths, rows, err)
		}
		for range means {
			kept = append(kept, make([]float64, rows*paths))
		}
	}
	rng := rand.New(rand.NewPCG(o.Seed, 0))
	for done := 0; done < paths; done += tile.Lanes {
		s, err := drawPaths(ctx, fit, inputs, tile.Lanes, rng, o.Options)
		if err != nil {
			return nil, err
		}
		s.eachCell(targets, func(column, row, lane int, x float64) {
			gap := x - means[column][row]
			means[column][row] += gap / float64(done+lane+1)
			sds[column][row] += gap * (x - means[column][row])
			if kept != nil {
				kept[column][row*paths+done+lane] = x
			}
		})
	}
	for _, column := range sds {
		for row, squares := range column {
			column[row] = math.Sqrt(squares / float64(paths-1))
		}
	}
	quantiles := make([][]float64, len(o.Quantiles)*len(means))
	for column, values := range kept {
		for sample := range slices.Chunk(values, paths) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			sampling.Order(sample, o.Quantiles, func(i int, x float64) {
				quantiles[i*len(means)+column] = append(quantiles[i*len(means)+column], x)
			})
		}
	}
	return slices.Concat(means, sds, quantiles), nil
}

// eachCell visits the drawn values of the targets' columns. A categorical column has one for each class's indicator.
func (s *sampler) eachCell(targets []*model.Var, visit func(column, row, path int, x float64)) {
	first := 0
	for _, v := range targets {
		size, n := len(v.Columns), max(classes(v), 1)
		for i, value := range s.rows[v] {
			step := i / size
			for class := range n {
				x := value
				if n > 1 {
					x = indicator(value == float64(class))
				}
				visit(first+i%size*n+class, step/s.paths, step%s.paths, x)
			}
		}
		first += size * n
	}
}
