package decompose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
)

// orthonormaliser replaces square matrices of one size by the nearest orthogonal ones, (w w')^(-1/2) w.
type orthonormaliser struct {
	// step takes w and a to a (3 - a^2 w w') w / 2, and also gives w w'. It is nil for small matrices.
	step *tile.Machine
}

func newOrthonormaliser(size int) (orthonormaliser, error) {
	if size < 16 {
		return orthonormaliser{}, nil
	}
	var b expr.Builder
	w, a := b.Input("w", size*size, false), b.Input("a", 1, false)
	gram := w.MatMul(w.Transpose(size, size), size)
	next := w.Mul(a.Times(1.5)).Sub(gram.MatMul(w, size).Mul(a.Square().Mul(a).Times(0.5)))
	program, err := tile.Compile([]*expr.Expr{w, a}, []*expr.Expr{next, gram}, tile.Options{Path: simd.Best()})
	if err != nil {
		return orthonormaliser{}, err
	}
	return orthonormaliser{program.NewMachine()}, nil
}

// apply reports success.
func (o orthonormaliser) apply(w *mat.Dense) bool {
	if o.step != nil && o.newtonSchulz(w) {
		return true
	}
	var svd mat.SVD
	if !svd.Factorize(w, mat.SVDThin) {
		return false
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	w.Mul(&u, v.T())
	return true
}

// newtonSchulz repeats the step with Chen and Chow's factors a. It needs only products, which run on the vector units.
// It leaves a nearly singular w as it was, and reports false.
func (o orthonormaliser) newtonSchulz(w *mat.Dense) bool {
	size, _ := w.Dims()
	x, gram := slices.Clone(w.RawMatrix().Data), mat.NewDense(size, size, nil)
	floats.Scale(1/floats.Norm(x, 2), x)
	// least is a guess at the smallest singular value, the largest being at most 1. A wrong one only costs steps.
	least := 0.002
	for range 40 {
		a := math.Sqrt(3 / (1 + least + least*least))
		least = a * least * (3 - a*a*least*least) / 2
		o.step.Before([][]float64{x, {a}})
		o.step.After(nil, [][]float64{x, gram.RawMatrix().Data})
		// No singular value is over 1, so the trace's shortfall bounds each one's error, which the step has squared.
		if float64(size)-gram.Trace() < 1e-7 {
			copy(w.RawMatrix().Data, x)
			return true
		}
	}
	return false
}
