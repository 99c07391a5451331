// Package posterior holds the forms that a Gaussian block of the posterior can take. A form says how the precision P
// is stored, and does all the algebra that depends on that.
package posterior

import (
	"context"
	"math"
	"slices"

	"example.com/ensemble/internal/band"
	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Form is the pattern of a block's precision. Covariances are stored in the same pattern. Each form is [Local] or
// [Tied].
type Form interface {
	// Width is the number of precisions that are stored for each row, or for a global block.
	Width() int
	// Place is where a row stores the tie of its element i to element j of the row gap before, or -1 if it has none.
	Place(i, gap, j int) int
	// Moments describes the block at each of some lags, given its means and covariances there.
	Moments(lags []int, means, covariances []*expr.Expr) []model.Moments
	// Draw returns the function that turns standard normal numbers, in place, into deviations from the mean. The
	// precision holds one row after another, or one for all rows.
	Draw(precision []float64) (func(normals []float64), error)
}

// Local is a form whose algebra is written as expressions, and so is part of the program that reads it. The same
// expressions serve a global block, a block in each row, and rows that share one precision.
type Local interface {
	Form
	// Invert returns the covariance, and pivots whose product is the determinant of P.
	Invert(precision *expr.Expr) (covariance, pivots *expr.Expr)
	// Step is a change of P towards a target. P stays positive definite along it, unless the pace is [Undamped].
	Step(precision, target *expr.Expr, pace Pace) *expr.Expr
	// Solve is Sigma x.
	Solve(covariance, x *expr.Expr) *expr.Expr
}

// Tied is a form that other rows read, so that a solver does its algebra between the passes over the rows.
type Tied interface {
	Form
	// Reach is the number of a row's precisions that the row lag later can read.
	Reach(lag int) int
	// Needs is about how many numbers the solver holds for so many tiles, and its arithmetic for each row.
	Needs(tiles int) (numbers, work float64)
	// Programs are the solver's computations, for which kernels can be generated.
	Programs() []*tile.Runner
	// Solver makes a solver for the precisions that load writes, a tile at a time.
	Solver(tiles int, load func(tile int, rows []float64), o tile.Options) (Solver, error)
}

// Solver factorises one precision after another; [band.Solver] describes the methods.
type Solver interface {
	Factorise(ctx context.Context, pool *parallel.Pool, guarded bool, covariance band.Tiled) (logDet float64)
	Solve(pool *parallel.Pool, x, y band.Tiled) (quadratic float64)
	Accept()
	Lift(tile int, precision []float64)
	// Step is [Local.Step] on a tile, and overwrites the target. The guard keeps P positive definite.
	Step(precision, target []float64, pace Pace)
}

// Of returns the form of a block of so many elements that the cost reads at lags up to the given one.
func Of(size, lag int, independent bool) Form {
	switch {
	case independent && lag == 0:
		return localDiagonal{diagonal{size}}
	case independent:
		return laggedDiagonal{diagonal{size}}
	case lag == 0:
		return Dense(size)
	default:
		return banded{joint{band.Shape{Size: size, Lag: lag}}}
	}
}

// Pace is how far a precision steps towards its target, 2 dCp/dSigma, which is its fixed point.
type Pace int

const (
	// Cautious goes half way, because the target moves with the precision.
	Cautious Pace = iota
	// Bold goes as far as is safe, for a search that backtracks cheaply.
	Bold
	// Exact goes all the way, because the target does not depend on the precision.
	Exact
	// Undamped is target - P, whatever that leads to. It is the gradient of C, and serves to measure curvature.
	Undamped
)

// rate is the largest share of the way that a pace goes. It stops short of 1 so that P stays positive when it is
// vastly larger than its target.
func (p Pace) rate() float64 {
	return [...]float64{Cautious: 0.5, Bold: 1 - 1e-9, Exact: 1 - 1e-9, Undamped: 1}[p]
}

// OnDiagonal returns a row of a form of so many elements, with one value on its diagonal and another elsewhere.
func OnDiagonal(f Form, size int, diagonal, elsewhere float64) []float64 {
	row := slices.Repeat([]float64{elsewhere}, f.Width())
	for i := range size {
		row[f.Place(i, 0, i)] = diagonal
	}
	return row
}

// UnitEntropy is the entropy of a Gaussian of variance 1.
var UnitEntropy = (1 + math.Log(2*math.Pi)) / 2

// Belief is a block as expressions, at each lag at which it is read.
type Belief struct {
	Form               Form
	Lags               []int
	Means, Covariances []*expr.Expr
	Moments            []model.Moments
	// Precision and Pivots are nil unless the form is local.
	Precision, Pivots *expr.Expr
}

// Read returns the belief of a local form. The covariance is frozen: derivatives stop at it.
func Read(f Local, mean, precision *expr.Expr) *Belief {
	covariance, pivots := f.Invert(precision)
	q := &Belief{Form: f, Lags: []int{0}, Precision: precision, Pivots: pivots}
	q.Means = []*expr.Expr{mean}
	q.Covariances = []*expr.Expr{covariance.Frozen()}
	q.Moments = f.Moments(q.Lags, q.Means, q.Covariances)
	return q
}

// NegativeEntropy is E[log q] of a run of a local block's elements, given the earlier ones.
func (q *Belief) NegativeEntropy(from, size int) *expr.Expr {
	return q.Pivots.Slice(from, from+size).Log().Sum().Times(0.5).Plus(-UnitEntropy * float64(size))
}

// Target is 2 dCp/dSigma, given the derivative for a covariance. A stored element off the diagonal stands for two, so
// its derivative is doubled already.
func (q *Belief) Target(derivative *expr.Expr) *expr.Expr {
	return derivative.Mul(derivative.Builder().Const(OnDiagonal(q.Form, q.Means[0].Size(), 2, 1)...))
}
