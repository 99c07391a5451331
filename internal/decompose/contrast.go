package decompose

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/expr"
)

// Contrast names the function G by which FastICA measures non-Gaussianity.
type Contrast string

// The contrasts.
const (
	LogCosh Contrast = "logcosh" // G(y) = log cosh y; suits most sources
	Exp     Contrast = "exp"     // G(y) = -exp(-y^2 / 2); suits very heavy tails and outliers
	Cube    Contrast = "cube"    // G(y) = y^4 / 4, the kurtosis; suits light tails
)

type contrast struct {
	// terms returns G(y), G'(y) and the sag G''(0) - G''(y), which is zero on padding.
	terms func(y *expr.Expr) (value, slope, sag *expr.Expr)
	// bend is G''(0), and gaussian is E[G] of a standard normal variable.
	bend, gaussian float64
}

var contrasts = map[Contrast]contrast{
	LogCosh: {func(y *expr.Expr) (value, slope, sag *expr.Expr) {
		return y.Times(2).Softplus().Sub(y).Plus(-math.Ln2), y.Tanh(), y.Tanh().Square()
	}, 1, 0.374567207491438},
	Exp: {func(y *expr.Expr) (value, slope, sag *expr.Expr) {
		bell := y.Square().Times(-0.5).Exp()
		return bell.Neg(), y.Mul(bell), y.Square().Plus(-1).Mul(bell).Plus(1)
	}, 1, -1 / math.Sqrt2},
	Cube: {func(y *expr.Expr) (value, slope, sag *expr.Expr) {
		return y.Square().Square().Times(0.25), y.Square().Mul(y), y.Square().Times(-3)
	}, 0, 0.75},
}

// contrastPass takes a contrast's expectations over whitened rows z, for directions that are the rows of w.
type contrastPass struct {
	// update gives E[z G'(w z)] - E[G''(w z)] w for the directions that move together.
	update *RowPass
	// gaps gives E[G(w z)] - E[G(normal)] for all the directions.
	gaps *RowPass
}

func newContrastPass(white *mat.Dense, c contrast, moving, threads int) (p contrastPass, err error) {
	data := newTiled(white)
	size, share := data.cols, 1/float64(data.rows)
	p.update, err = data.compile(threads, moving*size, func(z, w, _ *expr.Expr) *expr.Expr {
		_, slope, sag := c.terms(w.MatMul(z, size))
		return slope.OuterSum(z).Times(share).Add(sag.SumRows().Times(share).Plus(-c.bend).Repeat(size).Mul(w))
	})
	if err != nil {
		return p, err
	}
	p.gaps, err = data.compile(threads, size*size, func(z, w, weight *expr.Expr) *expr.Expr {
		value, _, _ := c.terms(w.MatMul(z, size))
		return value.Mul(weight).SumRows().Times(share).Plus(-c.gaussian)
	})
	return p, err
}

func (p contrastPass) step(w *mat.Dense) *mat.Dense {
	units, size := w.Dims()
	return mat.NewDense(units, size, p.update.Run(w.RawMatrix().Data).RawRowView(0))
}

func (p contrastPass) negentropies(w *mat.Dense) []float64 {
	gaps := p.gaps.Run(w.RawMatrix().Data).RawRowView(0)
	return floats.MulTo(gaps, gaps, gaps)
}
