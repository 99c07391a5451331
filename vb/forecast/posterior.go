package forecast

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
)

var errNotPositive = errors.New("a covariance is not positive definite")

// part is a latent's place in a block of the fit's posterior.
type part struct {
	*block
	from, size int
}

// block is a block of the posterior.
type block struct {
	engine.Block
	form posterior.Form
}

// partsOf finds every unknown of a fit.
func partsOf(fit *vb.Fit) (map[*model.Var]part, error) {
	if _, err := fits.Restore(fit, vb.Options{Threads: 1}); err != nil { // it checks that the posterior fits the graph
		return nil, err
	}
	parts := map[*model.Var]part{}
	for _, saved := range fit.Posterior {
		b := &block{saved, saved.Algebra()}
		from := 0
		for _, name := range b.Nodes {
			v := fit.Graph.Var(name)
			parts[v] = part{b, from, v.Shape().Size()}
			from += parts[v].size
		}
	}
	return parts, nil
}

// mean is that of a global part.
func (p part) mean() []float64 { return p.Mean[p.from:][:p.size] }

// ownPrecision is the precision of one element of one row of a per-row part, given everything else.
func (p part) ownPrecision(row, element int) float64 {
	i := p.from + element
	return p.Precision[(row*p.form.Width()+p.form.Place(i, 0, i))%len(p.Precision)]
}

func unpack(packed []float64, n int) *mat.SymDense {
	a := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			a.SetSym(i, j, packed[expr.Packed(i, j)])
		}
	}
	return a
}

func pack(a *mat.SymDense) (packed []float64) {
	for i := range a.SymmetricDim() {
		for j := range i + 1 {
			packed = append(packed, a.At(i, j))
		}
	}
	return packed
}

// root is the lower Cholesky factor of a covariance, row by row.
func root(a *mat.SymDense) [][]float64 { return sampling.Cholesky(a.SymmetricDim(), a.At) }

// invert returns the inverse of a positive definite matrix, which it overwrites, and its log determinant.
func invert(a *mat.SymDense) (inverse *mat.SymDense, logDet float64, err error) {
	factor, ok := lapack64.Potrf(a.RawSymmetric())
	if !ok {
		return nil, 0, errNotPositive
	}
	for i := range factor.N {
		logDet += 2 * math.Log(factor.Data[i*factor.Stride+i])
	}
	lapack64.Potri(factor)
	return a, logDet, nil
}
