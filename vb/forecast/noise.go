package forecast

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// mostUncorrelated is the number of earlier variables with which each new one is made exactly uncorrelated.
const mostUncorrelated = 64

// noise makes standard normal variables, each with one value for each path, that are more even than independent
// draws. Each starts from evenly spaced quantiles in random order; the paths are in pairs of opposite sign; and the
// sample variances are 1 and recent correlations 0. A small linear model's mean and sd are then exact.
type noise struct {
	rng       *rand.Rand
	quantiles []float64
	recent    [][]float64
}

func newNoise(paths int, seed uint64) *noise {
	n := &noise{rng: rand.New(rand.NewPCG(seed, 0))}
	for i := range paths / 2 {
		n.quantiles = append(n.quantiles, distuv.UnitNormal.Quantile((float64(i)+0.5)/float64(paths)))
	}
	return n
}

// half is the next variable's values on the first path of each pair.
func (n *noise) half() []float64 {
	z := make([]float64, len(n.quantiles))
	for i, q := range n.quantiles {
		j := n.rng.IntN(i + 1)
		z[i] = z[j]
		z[j] = q * float64(2*n.rng.IntN(2)-1)
	}
	for _, earlier := range n.recent {
		floats.AddScaled(z, -floats.Dot(z, earlier)/float64(len(z)), earlier)
	}
	floats.Scale(math.Sqrt(float64(len(z))/floats.Dot(z, z)), z)
	if n.recent = append(n.recent, z); len(n.recent) > min(mostUncorrelated, len(z)/4) {
		n.recent = n.recent[1:]
	}
	return z
}

// extend adds size variables to each tile of paths.
func (n *noise) extend(ctx context.Context, tiles []vectors, size int) error {
	for range size {
		if err := ctx.Err(); err != nil {
			return err
		}
		z := n.half()
		for t := range tiles {
			for _, x := range z[t*lanes/2:][:lanes/2] {
				tiles[t] = append(tiles[t], x, -x)
			}
		}
	}
	return nil
}

// next returns size variables for each tile of paths.
func (n *noise) next(ctx context.Context, size int) ([]vectors, error) {
	tiles := make([]vectors, 2*len(n.quantiles)/lanes)
	for t := range tiles {
		tiles[t] = make(vectors, 0, size*lanes)
	}
	return tiles, n.extend(ctx, tiles, size)
}

// colour sets one element of each path to mean + weights . z.
func colour(to []float64, mean float64, weights []float64, z vectors) {
	vectors(to).spread(mean)
	shift(to, weights, z)
}

// shift adds weights . z to one element of each path.
func shift(to, weights []float64, z vectors) {
	for j, w := range weights {
		floats.AddScaled(to, w, z.element(j))
	}
}
