package decompose

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
)

// orthonormaliser replaces square matrices of one size by the nearest orthogonal ones, (w w')^(-1/2) w.
type orthonormaliser struct {
	// step takes x and a to a (3 - a^2 x x') x / 2, and also gives x x'. It is nil for small matrices.
	step       *tile.Runner
	x, a, gram []float64
}

func newOrthonormaliser(size int) (orthonormaliser, error) {
	if size < 16 {
		return orthonormaliser{}, nil
	}
	o := orthonormaliser{&tile.Runner{}, make([]float64, size*size), make([]float64, 1), make([]float64, size*size)}
	x, a := o.step.Input("x", size*size, false, tile.At(o.x)), o.step.Input("a", 1, false, tile.At(o.a))
	gram := x.MatMul(x.Transpose(size, size), size)
	o.step.Output(x.Mul(a.Times(1.5)).Sub(gram.MatMul(x, size).Mul(a.Square().Mul(a).Times(0.5))), tile.At(o.x))
	o.step.Output(gram, tile.At(o.gram))
	return o, o.step.Compile(tile.Options{Path: simd.Best()})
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
	x, gram := o.x, mat.NewDense(size, size, o.gram)
	floats.ScaleTo(x, 1/floats.Norm(w.RawMatrix().Data, 2), w.RawMatrix().Data)
	// least is a guess at the smallest singular value, the largest being at most 1. A wrong one only costs steps.
	least := 0.002
	for range 40 {
		a := math.Sqrt(3 / (1 + least + least*least))
		least = a * least * (3 - a*a*least*least) / 2
		o.a[0] = a
		o.step.Before()
		o.step.After(nil)
		// No singular value is over 1, so the trace's shortfall bounds each one's error, which the step has squared.
		if float64(size)-gram.Trace() < 1e-7 {
			copy(w.RawMatrix().Data, x)
			return true
		}
	}
	return false
}
