package simulate

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model/table"
)

const (
	// calibrationRows is how many rows are always made. They alone set the scales, whatever the number asked for.
	calibrationRows = 2000
	// maxCells limits the rows times the widest layer: 2 GiB of values.
	maxCells = 1 << 28
)

// Problem is observed data, in columns x1, x2, ..., with the sources s1, s2, ... that caused them.
type Problem struct {
	Data, Sources *table.Table
}

// recipe makes a problem's observations and sources.
type recipe struct {
	width int // of the widest layer
	build func(g generator) (data, sources *mat.Dense)
}

func (r recipe) run(name string, seed uint64, rows int) (Problem, error) {
	if limit := maxCells / r.width; rows < 1 || rows > limit {
		return Problem{}, fmt.Errorf("cannot simulate %d rows: this problem can have 1 to %d", rows, limit)
	}
	hash := fnv.New64a()
	hash.Write([]byte(name))
	stream := func(i uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, hash.Sum64()+i)) }
	data, sources := r.build(generator{max(rows, calibrationRows), stream(0), stream(1), stream(2)})
	return Problem{Data: firstRows(data, rows, "x"), Sources: firstRows(sources, rows, "s")}, nil
}

func firstRows(x *mat.Dense, rows int, prefix string) *table.Table {
	names := make([]string, x.RawMatrix().Cols)
	for j := range names {
		names[j] = prefix + strconv.Itoa(j+1)
	}
	return table.FromRows(names, x.RawMatrix().Data[:rows*len(names)])
}

// generator keeps three random streams apart, so that the number of rows changes none of them.
type generator struct {
	rows                   int
	mixing, signals, noise *rand.Rand
}

// fill makes a matrix row by row.
func (g generator) fill(cols int, value func(row, col int) float64) *mat.Dense {
	x := mat.NewDense(g.rows, cols, nil)
	return transform(x, func(i, j int, _ float64) float64 { return value(i, j) })
}

func transform(x *mat.Dense, f func(row, col int, v float64) float64) *mat.Dense {
	x.Apply(f, x)
	return x
}

// sources makes super-Gaussian columns, sinh of a Gaussian, then as many sub-Gaussian ones, asinh of a wide Gaussian.
func (g generator) sources(count int) *mat.Dense {
	return standardise(g.fill(count, func(_, j int) float64 {
		if 2*j < count {
			return math.Sinh(g.signals.NormFloat64())
		}
		return math.Asinh(4 * g.signals.NormFloat64())
	}))
}

func (g generator) weights(outputs, inputs int, sd float64) *mat.Dense {
	return transform(mat.NewDense(outputs, inputs, nil), func(int, int, float64) float64 { return sd * g.mixing.NormFloat64() })
}

// mix returns x times the transpose of weights.
func (g generator) mix(x, weights *mat.Dense) *mat.Dense {
	return g.fill(weights.RawMatrix().Rows, func(i, j int) float64 { return floats.Dot(x.RawRowView(i), weights.RawRowView(j)) })
}

// mixRandomly mixes x into standardised channels by Gaussian weights.
func (g generator) mixRandomly(x *mat.Dense, channels int) *mat.Dense {
	return standardise(g.mix(x, g.weights(channels, x.RawMatrix().Cols, 1)))
}

func (g generator) addNoise(x *mat.Dense, sd float64) *mat.Dense {
	return transform(x, func(_, _ int, v float64) float64 { return v + sd*g.noise.NormFloat64() })
}

func standardise(x *mat.Dense) *mat.Dense {
	_, scaling := decompose.Standardise(x.Slice(0, calibrationRows, 0, x.RawMatrix().Cols).(*mat.Dense))
	return scaling.Apply(x)
}
