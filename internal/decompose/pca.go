package decompose

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// rankTolerance is the share of the largest eigenvalue below which another is rounding error.
	rankTolerance = 1e-12
	fillPasses    = 8
)

var errNotFinite = errors.New("the data hold a value that is infinite or too large to square")

// Principal is a principal component analysis: x is about Mean + Scores * Loadings().
type Principal struct {
	Mean []float64
	// Scores has one uncorrelated, unit-variance column a component. Columns past Rank are zero.
	Scores *mat.Dense
	// Components has one unit-length row a component, with its largest entry positive. Rows past Rank are zero.
	Components *mat.Dense
	// Eigenvalues are all the covariance's (divisor n), one a column of x, largest first.
	Eigenvalues []float64
	// Rank is the number of eigenvalues that are not zero.
	Rank int
}

// PCA finds the k leading principal components of x, which may be wide, rank-deficient or have holes.
// Holes are filled by a few passes of the low-rank fit. The columns are centred but not scaled.
func (l Limits) PCA(x *mat.Dense, k int) (*Principal, error) {
	if k < 1 {
		return nil, fmt.Errorf("cannot find %d principal components: at least one is needed", k)
	}
	filled, err := l.FillLowRank(x, k)
	if err != nil {
		return nil, err
	}
	return l.completePCA(filled, k)
}

// FillLowRank returns x with its holes filled from k principal components, or x itself if it has none.
func (l Limits) FillLowRank(x *mat.Dense, k int) (*mat.Dense, error) {
	rows, cols := x.Dims()
	if len(completeRows(x)) == rows {
		return x, nil
	}
	means, _ := Moments(x)
	filled := mat.DenseCopyOf(x)
	for i := range rows {
		fillHoles(filled.RawRowView(i), means)
	}
	k = min(k, cols-1)
	var fit mat.Dense
	for pass := 0; pass < fillPasses && k > 0; pass++ {
		p, err := l.completePCA(filled, k)
		if err != nil {
			return nil, err
		}
		// Shrinking each component by its share of noise, as probabilistic PCA does, keeps sparse rows from overfitting.
		noise := floats.Sum(p.Eigenvalues[k:]) / float64(cols-k)
		fit.Mul(p.Scores, p.scaledComponents(func(variance float64) float64 { return (variance - noise) / math.Sqrt(variance) }))
		filled.Copy(x)
		for i := range rows {
			floats.Add(fit.RawRowView(i), p.Mean)
			fillHoles(filled.RawRowView(i), fit.RawRowView(i))
		}
	}
	return filled, nil
}

// Loadings returns the components, each times its standard deviation.
func (p *Principal) Loadings() *mat.Dense { return p.scaledComponents(math.Sqrt) }

// Whitening returns the components, each over its standard deviation: a row's scores are Whitening() * (x - Mean).
func (p *Principal) Whitening() *mat.Dense {
	return p.scaledComponents(func(variance float64) float64 { return 1 / math.Sqrt(variance) })
}

func (p *Principal) scaledComponents(factor func(variance float64) float64) *mat.Dense {
	out := mat.DenseCopyOf(p.Components)
	for c := range min(p.Rank, out.RawMatrix().Rows) {
		floats.Scale(factor(p.Eigenvalues[c]), out.RawRowView(c))
	}
	return out
}

func (l Limits) completePCA(x *mat.Dense, k int) (*Principal, error) {
	z, means := centred(x)
	order := float64(min(x.Dims()))
	work := order * order * (float64(max(x.Dims())) + 10*order) // the Gram matrix, and its eigenvectors
	return interruptible(l, work, func() (*Principal, error) { return l.centredPCA(z, means, k) })
}

func (l Limits) centredPCA(z *mat.Dense, means []float64, k int) (*Principal, error) {
	rows, cols := z.Dims()
	// The rows' Gram matrix has the covariance's eigenvalues, and is the smaller of the two for wide data.
	wide := cols > rows
	var gram *mat.SymDense
	if wide {
		gram = &mat.SymDense{}
		gram.SymOuterK(1/float64(rows), z)
	} else {
		gram = l.scatter(z, 1/float64(rows))
	}
	values, vectors, err := leadingEigen(gram)
	if err != nil {
		return nil, err
	}
	p := &Principal{Mean: means, Components: mat.NewDense(k, cols, nil), Eigenvalues: make([]float64, cols), Rank: len(values)}
	copy(p.Eigenvalues, values)
	for c := range min(k, p.Rank) {
		component := p.Components.RawRowView(c)
		if wide {
			mat.NewVecDense(cols, component).MulVec(z.T(), vectors.RowView(c))
		} else {
			copy(component, vectors.RawRowView(c))
		}
		floats.Scale(leadingSign(component)/floats.Norm(component, 2), component)
	}
	p.Scores = l.Project(z, p.Whitening())
	return p, nil
}

// leadingSign is the sign of the entry of largest size.
func leadingSign(v []float64) float64 { return math.Copysign(1, floats.Max(v)+floats.Min(v)) }

// leadingEigen returns the eigenvalues of s that are clearly positive, largest first, and their vectors as rows.
func leadingEigen(s *mat.SymDense) ([]float64, *mat.Dense, error) {
	var eigen mat.EigenSym
	if trace := s.Trace(); math.IsNaN(trace) || math.IsInf(trace, 0) || !eigen.Factorize(s, true) {
		return nil, nil, errNotFinite
	}
	all, size := eigen.RawValues(), s.SymmetricDim()
	var values []float64
	vectors := mat.NewDense(size, size, nil)
	for c := size - 1; c >= 0 && all[c] > max(0, rankTolerance*all[size-1]); c-- {
		mat.Col(vectors.RawRowView(len(values)), c, eigen.RawQ())
		values = append(values, all[c])
	}
	return values, vectors, nil
}
