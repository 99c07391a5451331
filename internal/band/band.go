package band

import (
	"context"
	"math"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

const lanes = tile.Lanes

// widestSeparator is the most scalars, lag times size, to which a row may be tied on the lanes.
const widestSeparator = 96

// A guarded pivot that falls under leastPivot times its accepted value returns to that value, or to its own size if
// that is more. To stop at the limit would push the next pivot under it too, and so on down the series.
const leastPivot = 0.4

// Shape describes a matrix with blocks of the given size for the rows of whole tiles, each tied to Lag earlier ones.
type Shape struct{ Tiles, Size, Lag int }

// Width is the number of elements in one row.
func (s Shape) Width() int { return expr.Triangle(s.Size) + s.Lag*s.Size*s.Size }

// entries calls visit for each stored element, which ties element i of a row to element j of the row gap before.
func (s Shape) entries(visit func(place, i, gap, j int)) {
	for i := range s.Size {
		for j := range i + 1 {
			visit(expr.Packed(i, j), i, 0, j)
		}
		for n := range s.Lag * s.Size {
			visit(s.Place(i, 1+n/s.Size, n%s.Size), i, 1+n/s.Size, n%s.Size)
		}
	}
}

// Place is where a row stores the tie of its element i to element j of the row gap before.
func (s Shape) Place(i, gap, j int) int {
	if gap == 0 {
		return expr.Packed(i, j)
	}
	return expr.Triangle(s.Size) + ((gap-1)*s.Size+i)*s.Size + j
}

// Tiled is an array whose tiles are Stride apart.
type Tiled struct {
	Values []float64
	Stride int
}

func newTiled(tiles, size int) Tiled { return Tiled{make([]float64, tiles*size*lanes), size * lanes} }

// At starts at a tile. It may run on past the tile's end.
func (t Tiled) At(tile int) []float64 { return t.Values[tile*t.Stride:] }

// Solver holds the factors of one matrix after another. None of its methods allocates.
type Solver struct {
	Shape
	load    func(tile int, rows []float64)
	scratch tile.Port // a tile of the matrix
	path    simd.Path
	method  method

	ctx                     context.Context // of the factorisation in hand
	guarded                 bool
	pivots, accepted, lifts Tiled
}

// method is a way of factorising.
type method interface {
	factorise(pool *parallel.Pool, covariance Tiled) (logDet float64)
	solve(pool *parallel.Pool, x, y Tiled) (quadratic float64)
}

// New makes a solver for the matrices that load writes, a tile at a time and on any of the threads.
func New(shape Shape, load func(tile int, rows []float64), o tile.Options) (*Solver, error) {
	s := &Solver{Shape: shape, load: load, scratch: tile.Scratch(max(o.Threads, 1), shape.Width()), path: o.Path}
	s.pivots, s.accepted, s.lifts = newTiled(s.Tiles, s.Size), newTiled(s.Tiles, s.Size), newTiled(s.Tiles, s.Size)
	var err error
	if runs := s.runs(); runs > 0 {
		s.method, err = newStretches(s, runs, o)
	} else {
		s.method = newWhole(s)
	}
	return s, err
}

// Numbers is about how many a [Solver] holds.
func (s Shape) Numbers() float64 {
	rows, k, w := float64(s.Tiles*lanes), float64(s.Size), float64(s.half())
	const guardAndCore = 7 // for each scalar: three pivots, and in the core two values and two places
	if runs := float64(s.runs()); runs > 0 {
		return rows*k*(guardAndCore+k/2+2*w) + runs*lanes*6*w*w
	}
	return (rows + float64(s.Lag)) * k * (guardAndCore + 2*(w+k))
}

// runs is the number of runs into which the tiles are cut, or 0 if the separators would be most of the work.
func (s Shape) runs() int {
	const fewestTiles = 6 // for each row of a separator
	if s.half() > widestSeparator || s.Tiles < fewestTiles*s.Lag {
		return 0
	}
	// The separators cost in proportion to the runs, and a run to its tiles. An even number suits most machines.
	return max(2*int(math.Sqrt(float64(s.Tiles/s.Lag)/32)), 1)
}

// Factorise loads a matrix, writes the blocks of its inverse that lie inside the band, and returns its log
// determinant, which is NaN if it is not positive definite or the context ends.
//
// If guarded, it first raises the diagonal wherever a pivot would fall well under half of the accepted matrix's.
// The matrix is then positive definite, and is changed only in the rows that needed it; see [Solver.Lift].
func (s *Solver) Factorise(ctx context.Context, pool *parallel.Pool, guarded bool, covariance Tiled) float64 {
	s.ctx = ctx
	s.guarded = guarded
	return s.method.factorise(pool, covariance)
}

// Accept makes the last matrix the one against which later ones are guarded.
func (s *Solver) Accept() { s.pivots, s.accepted = s.accepted, s.pivots }

// Lift adds to a tile of the last matrix what the guard added.
func (s *Solver) Lift(tile int, rows []float64) {
	for i := range s.Size {
		diagonal := rows[expr.Packed(i, i)*lanes:][:lanes]
		s.path.Axpy(diagonal, diagonal, 1, lanesOf(s.lifts.At(tile), i))
	}
}

// Solve replaces x by Sigma x, where Sigma is the inverse of the last matrix, and returns y' Sigma y.
func (s *Solver) Solve(pool *parallel.Pool, x, y Tiled) float64 { return s.method.solve(pool, x, y) }
