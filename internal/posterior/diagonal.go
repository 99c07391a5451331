package posterior

import (
	"context"
	"math"

	"example.com/ensemble/internal/band"
	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// diagonal is the pattern of independent elements.
type diagonal struct{ size int }

func (d diagonal) Width() int { return d.size }

func (diagonal) Place(i, gap, j int) int {
	if gap > 0 || i != j {
		return -1
	}
	return i
}

func (diagonal) Moments(_ []int, means, variances []*expr.Expr) (moments []model.Moments) {
	for n, mean := range means {
		moments = append(moments, model.Independent(mean, variances[n]))
	}
	return moments
}

func (diagonal) Draw(precision []float64) (func([]float64), error) { return band.Draw(precision, 1, 0) }

type localDiagonal struct{ diagonal }

func (localDiagonal) Invert(precision *expr.Expr) (variances, pivots *expr.Expr) {
	return precision.Reciprocal(), precision
}

func (localDiagonal) Solve(variances, x *expr.Expr) *expr.Expr { return variances.Mul(x) }

// A cautious step goes half way in the logarithm, within these ratios of the target to P.
const leastRatio, mostRatio = 0.25, 100

func (localDiagonal) Step(precision, target *expr.Expr, pace Pace) *expr.Expr {
	constant := precision.Builder().Const
	gap := target.Sub(precision)
	switch pace {
	case Cautious:
		return precision.Mul(target.Div(precision).AtLeast(leastRatio).Min(constant(mostRatio)).Sqrt().Plus(-1))
	case Bold:
		return constant(0).Less(target).Select(gap.Times(pace.rate()), precision.Times(-0.5))
	case Exact:
		return gap.Max(precision.Times(-pace.rate()))
	default:
		return gap
	}
}

// laggedDiagonal holds independent elements that later rows read.
type laggedDiagonal struct{ diagonal }

func (d laggedDiagonal) Reach(int) int                   { return d.size }
func (laggedDiagonal) Needs(int) (numbers, work float64) { return 0, 0 }
func (laggedDiagonal) Programs() []*tile.Runner          { return nil }

func (d laggedDiagonal) Solver(tiles int, load func(int, []float64), _ tile.Options) (Solver, error) {
	return &diagonalSolver{tiles: tiles, length: d.size * tile.Lanes, load: load}, nil
}

type diagonalSolver struct {
	tiles, length int // length is that of a tile
	load          func(tile int, rows []float64)
	variances     band.Tiled
}

func (s *diagonalSolver) Factorise(_ context.Context, _ *parallel.Pool, _ bool, variances band.Tiled) (logDet float64) {
	s.variances = variances
	for t := range s.tiles {
		values := variances.At(t)[:s.length]
		s.load(t, values)
		for i, precision := range values {
			values[i] = 1 / precision
			logDet += math.Log(precision)
		}
	}
	return logDet
}

func (s *diagonalSolver) Solve(_ *parallel.Pool, x, y band.Tiled) (quadratic float64) {
	for t := range s.tiles {
		x, y := x.At(t), y.At(t)
		for i, variance := range s.variances.At(t)[:s.length] {
			quadratic += y[i] * y[i] * variance
			x[i] *= variance
		}
	}
	return quadratic
}

// Step needs no guard, since it keeps the target from being negative.
func (s *diagonalSolver) Step(precision, target []float64, pace Pace) {
	for i, x := range target {
		target[i] = pace.rate() * (max(x, 0) - precision[i])
	}
}

func (*diagonalSolver) Accept()             {}
func (*diagonalSolver) Lift(int, []float64) {}
