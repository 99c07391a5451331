package posterior

import (
	"example.com/ensemble/internal/band"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// joint is the pattern of a row's packed matrix, followed by its full matrix with each earlier row in reach.
type joint struct{ band.Shape }

func (f joint) Moments(lags []int, means, covariances []*expr.Expr) (moments []model.Moments) {
	// The rows at all lags make one Gaussian vector. A covariance of two rows is stored with the later one.
	k := f.Size
	var index []int
	for row := range len(lags) * k {
		for column := range row + 1 {
			early, late := row/k, column/k
			index = append(index, late*f.Width()+f.Place(column%k, lags[early]-lags[late], row%k))
		}
	}
	all := model.Joint(expr.Concat(means...), expr.Concat(covariances...).Take(index))
	for n := range lags {
		moments = append(moments, all.Slice(n*k, (n+1)*k))
	}
	return moments
}

func (f joint) Draw(precision []float64) (func([]float64), error) {
	return band.Draw(precision, f.Size, f.Lag)
}

// Dense is the form of a packed symmetric matrix.
func Dense(size int) Local { return dense{joint{band.Shape{Size: size}}} }

type dense struct{ joint }

func (dense) Invert(precision *expr.Expr) (covariance, pivots *expr.Expr) { return precision.Inverse() }

func (f dense) Solve(covariance, x *expr.Expr) *expr.Expr {
	return x.MatMul(covariance.Unpack(), f.Size)
}

// Step takes, where the target may be indefinite, the largest of a few rates that leaves enough of P in every
// direction: a quarter, or half of what a target of zero would leave.
func (f dense) Step(precision, target *expr.Expr, pace Pace) *expr.Expr {
	constant := precision.Builder().Const
	gap := target.Sub(precision)
	if pace == Exact || pace == Undamped {
		return gap.Times(pace.rate())
	}
	rate := constant(0)
	for _, tried := range []float64{1.0 / 32, 0.5, 0.9, Bold.rate()} {
		if tried <= pace.rate() {
			spare := precision.Times(1 - min(0.25, (1-tried)/2)).Add(gap.Times(tried))
			positive := constant(0).Less(spare.Pivots()).Sum()
			rate = constant(float64(f.Size)-0.5).Less(positive).Select(constant(tried), rate)
		}
	}
	return gap.Mul(rate)
}

// banded ties each row to the earlier ones in reach.
type banded struct{ joint }

func (f banded) Reach(lag int) int { return f.Width() - lag*f.Size*f.Size }

func (f banded) Needs(tiles int) (numbers, work float64) {
	f.Tiles = tiles
	return f.Numbers(), float64(f.Width()) * float64(f.Lag*f.Size)
}

func (f banded) Solver(tiles int, load func(int, []float64), o tile.Options) (Solver, error) {
	f.Tiles = tiles
	solver, err := band.New(f.Shape, load, o)
	return bandSolver{solver, o.Path}, err
}

type bandSolver struct {
	*band.Solver
	path simd.Path
}

func (s bandSolver) Step(precision, target []float64, pace Pace) {
	s.path.Axpy(target, target, -1, precision)
	s.path.Axpy(target, target, pace.rate()-1, target)
}
