package separate

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
)

const (
	gridRows      = 5000 // from which a map is learned
	maxGridPoints = 50_000
	maxGridBytes  = 1 << 30
)

// grid is a regular array of points with one axis a source. The first axis runs fastest.
type grid struct {
	Side int `json:"side"`
	Axes int `json:"axes"`
}

func (g grid) size() float64 { return math.Pow(float64(g.Side), float64(g.Axes)) }

func (g grid) points() int { return int(g.size()) }

func (g grid) has(points int) bool { return g.Side >= 2 && g.Axes >= 1 && g.size() == float64(points) }

func (g grid) stride(axis int) int { return grid{g.Side, axis}.points() }

func (g grid) index(point, axis int) int { return point / g.stride(axis) % g.Side }

// position runs from -1 to 1 along an axis.
func (g grid) position(point, axis int) float64 {
	return 2*float64(g.index(point, axis))/float64(g.Side-1) - 1
}

// tabulate returns a value for each point and axis.
func (g grid) tabulate(value func(point, axis int) float64) *mat.Dense {
	out := mat.NewDense(g.points(), g.Axes, nil)
	out.Apply(func(point, axis int, _ float64) float64 { return value(point, axis) }, out)
	return out
}

// chooseGrid sizes a map that keeps valuesPerPoint numbers at each point, and refuses one that is too large.
func (j *job) chooseGrid(valuesPerPoint func(axes int) float64) (grid, error) {
	axes := cmp.Or(j.Sources, min(2, j.x.RawMatrix().Cols))
	g := grid{cmp.Or(j.Grid, max(5, min(60, int(math.Pow(400, 1/float64(axes))+0.5)))), axes}
	if g.Side < 2 {
		return g, fmt.Errorf("a grid needs at least 2 points along each source, not %d", g.Side)
	}
	if bytes := 8 * g.size() * valuesPerPoint(axes); g.size() > maxGridPoints || bytes > maxGridBytes {
		return g, fmt.Errorf("a grid of %d points along each of %d sources has %.6g points and needs %.3g GiB, past the limit of %d points and 1 GiB: "+
			"memory and time grow exponentially with the sources, so ask for fewer or use another method",
			g.Side, axes, g.size(), bytes/(1<<30), maxGridPoints)
	}
	return g, nil
}

// mapStart is where the learning of a grid method begins.
type mapStart struct {
	sphering linearMap
	x        *mat.Dense // sphered rows
	linear   *decompose.Independent
}

// startMap whitens the leading components, one a source. The others are scaled as the last of those is, because
// whitening them too would blow up the noise.
func (j *job) startMap(sources int) (mapStart, error) {
	p, err := decompose.Limits{Context: j.ctx}.PCA(j.x, min(j.x.Dims()))
	if err != nil {
		return mapStart{}, err
	}
	start := mapStart{sphering: linearMap{p.Mean, rowsOf(p.Components)[:p.Rank]}}
	for c, row := range start.sphering.Weights {
		floats.Scale(1/math.Sqrt(p.Eigenvalues[min(c, sources-1)]), row)
	}
	start.x = start.sphering.apply(decompose.Subsample(j.x, gridRows, j.rng))
	start.linear, err = j.linearFit(start.x, sources)
	return start, err
}

// plane lays points, given by their sources, on a turn of the linear solution.
func (s mapStart) plane(sources, turn *mat.Dense) *mat.Dense {
	return product(sources, product(turn, s.linear.Mixing.T()))
}
