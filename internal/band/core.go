package band

import (
	"math"

	"example.com/ensemble/internal/parallel"
)

// core is the part of a matrix that is solved in sequence: some of its scalars, in an order of their own.
type core struct {
	*sequence
	solver *Solver
	// For each scalar, its tile and its place in that.
	tiles, places []int
	x, y          []float64
}

// newCore makes a core of the given rows and shape, whose scalar j is the given element of a lane of a tile.
func newCore(s *Solver, rows int, shape Shape, locate func(j int) (tile, element, lane int)) *core {
	c := &core{sequence: newSequence(rows, shape), solver: s}
	c.inverse, c.x, c.y = make([]float64, len(c.factor)), make([]float64, c.columns), make([]float64, c.columns)
	for j := range c.columns {
		tile, element, lane := locate(j)
		c.tiles, c.places = append(c.tiles, tile), append(c.places, element*lanes+lane)
	}
	return c
}

func (c *core) gather(to []float64, from Tiled) {
	for j, tile := range c.tiles {
		to[j] = from.At(tile)[c.places[j]]
	}
}

func (c *core) scatter(to Tiled, from []float64) {
	for j, tile := range c.tiles {
		to.At(tile)[c.places[j]] = from[j]
	}
}

// assembler writes a core's matrix with the lifts on its diagonal.
type assembler interface{ assemble(lifts []float64) }

// settle factorises and inverts the core, and returns its log determinant.
func (c *core) settle(matrix assembler) float64 {
	s, lifts := c.solver, c.x
	clear(lifts)
	matrix.assemble(lifts)
	var guard []float64
	if s.guarded {
		guard = lifts
		c.gather(guard, s.accepted)
	}
	logDet, lifted := c.factorise(s.ctx, guard)
	if lifted { // again, so that the bits are those of the lifted matrix when it is loaded later
		matrix.assemble(lifts)
		logDet, _ = c.factorise(s.ctx, nil)
	}
	if math.IsNaN(logDet) {
		return logDet
	}
	c.scatter(s.lifts, lifts)
	for j := range c.y {
		c.y[j] = c.pivot(j)
	}
	c.scatter(s.pivots, c.y)
	c.invert(s.ctx)
	if s.ctx.Err() != nil {
		return math.NaN()
	}
	return logDet
}

// whole makes every row part of the core. It suits short series and long lags.
type whole struct{ *core }

func newWhole(s *Solver) *whole {
	return &whole{newCore(s, s.Tiles*lanes, s.Shape, func(j int) (tile, element, lane int) {
		return j / s.Size % s.Tiles, j % s.Size, j / s.Size / s.Tiles
	})}
}

func (w *whole) assemble(lifts []float64) {
	s := w.solver
	rows := s.scratch(0, 0)
	for tile := 0; tile < s.Tiles && s.ctx.Err() == nil; tile++ {
		s.load(tile, rows)
		for lane := range lanes {
			start := w.start(lane*s.Tiles + tile)
			for place, offset := range w.offsets {
				w.factor[start+offset] = rows[place*lanes+lane]
			}
		}
	}
	for j, lift := range lifts {
		w.column(w.factor, j)[0] += lift
	}
}

func (w *whole) factorise(_ *parallel.Pool, covariance Tiled) float64 {
	logDet := w.settle(w)
	if math.IsNaN(logDet) {
		return logDet
	}
	for row := range w.solver.Tiles * lanes {
		start, out := w.start(row), covariance.At(row % w.solver.Tiles)[row/w.solver.Tiles:]
		for place, offset := range w.offsets {
			out[place*lanes] = w.inverse[start+offset]
		}
	}
	return logDet
}

func (w *whole) solve(_ *parallel.Pool, x, y Tiled) float64 {
	w.gather(w.x, x)
	w.gather(w.y, y)
	quadratic := w.sequence.solve(w.x, w.y)
	w.scatter(x, w.x)
	return quadratic
}
