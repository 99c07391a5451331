package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// The network's moments are approximate, so its cost is checked against draws from q, with nothing of the engine.
func TestNetworkDataCostMatchesMonteCarlo(t *testing.T) {
	const rows, channels, draws = 400, 6, 1500
	for _, hidden := range [][]int{{10}, {8, 8}} {
		rng := rand.New(rand.NewPCG(5, 0))
		data := curvedTable(rng, rows, channels, 0)
		fit := must(Learn(t.Context(), networkGraph(data, hidden...), data, Options{Sweeps: 800}))(t)
		if noise := must(fit.Marginals("noise"))(t)[0].Mean[0]; noise > math.Log(0.15) {
			t.Fatalf("hidden %v: the network has not learned, with a noise sd of %v", hidden, math.Exp(noise))
		}
		blocks := map[string]Block{}
		for _, b := range fit.Posterior {
			blocks[b.Nodes[0]] = b
		}
		draw := func(name string) []float64 {
			b := blocks[name]
			values := make([]float64, len(b.Mean))
			for i, mean := range b.Mean {
				values[i] = mean + rng.NormFloat64()/math.Sqrt(b.Precision[i])
			}
			return values
		}
		total := 0.0
		for range draws {
			layer, q := mat.NewDense(rows, 2, nil), blocks["sources"]
			for row := range rows { // the second source from its marginal, and the first given that
				p := q.Precision[3*row:]
				second := rng.NormFloat64() / math.Sqrt(p[2]-p[1]*p[1]/p[0])
				layer.SetRow(row, []float64{q.Mean[2*row] - p[1]/p[0]*second + rng.NormFloat64()/math.Sqrt(p[0]), q.Mean[2*row+1] + second})
			}
			for depth := 1; depth <= len(hidden)+1; depth++ {
				biases, next := draw(fmt.Sprint("net.biases", depth)), &mat.Dense{}
				next.Mul(layer, mat.NewDense(layer.RawMatrix().Cols, len(biases), draw(fmt.Sprint("net.weights", depth))))
				next.Apply(func(_, j int, y float64) float64 {
					if depth > len(hidden) {
						return y + biases[j]
					}
					return math.Tanh(y + biases[j])
				}, next)
				layer = next
			}
			for j, logSD := range draw("noise") {
				for row, x := range data.Columns[j].Values {
					z := (x - layer.At(row, j)) / math.Exp(logSD)
					total += z*z/2 + logSD + math.Log(2*math.Pi)/2
				}
			}
		}
		wantNear(t, fmt.Sprint("hidden ", hidden, ": the data's cost a value"), fit.Costs["data"]/(rows*channels), total/(draws*rows*channels), 0.002)
	}
}
