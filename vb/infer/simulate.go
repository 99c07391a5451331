package infer

import (
	"context"
	"math"
	"math/rand/v2"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/tile"
)

// A simulation makes this many draws of the global latents, and follows one path in each lane for each.
const simulationDraws = 32

// simulated predicts the targets of a model with delays from sample paths, in the layout of [describe]. With no data
// to hold it, a Gaussian posterior would follow a single path and be far too sure of it.
func simulated(ctx context.Context, fit *vb.Fit, inputs *table.Table, o vb.Options, targets []*model.Var) ([][]float64, error) {
	var means, squares [][]float64
	for _, v := range targets {
		for range len(v.Columns) * max(classes(v), 1) {
			means, squares = append(means, make([]float64, inputs.Rows())), append(squares, make([]float64, inputs.Rows()))
		}
	}
	rng := rand.New(rand.NewPCG(o.Seed, 0))
	for draw := range simulationDraws {
		s, err := drawPaths(ctx, fit, inputs, tile.Lanes, rng, o)
		if err != nil {
			return nil, err
		}
		first := 0
		for _, v := range targets {
			size, n := len(v.Columns), max(classes(v), 1)
			for i, value := range s.rows[v] {
				row, count := i/size/tile.Lanes, float64(draw*tile.Lanes+i/size%tile.Lanes+1)
				for class := range n {
					x, column := value, first+i%size*n+class
					if n > 1 {
						x = indicator(value == float64(class))
					}
					gap := x - means[column][row]
					means[column][row] += gap / count
					squares[column][row] += gap * (x - means[column][row])
				}
			}
			first += size * n
		}
	}
	for _, column := range squares {
		for row, sum := range column {
			column[row] = math.Sqrt(sum / (simulationDraws*tile.Lanes - 1))
		}
	}
	return append(means, squares...), nil
}
