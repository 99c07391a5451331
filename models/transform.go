package models

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
)

// posterior is a copy of the blocks of a fit, to be changed and loaded again.
type posterior []engine.Block

// of returns the block that holds the named node alone, or nil.
func (p posterior) of(name string) *engine.Block {
	for i := range p {
		if slices.Equal(p[i].Nodes, []string{name}) {
			return &p[i]
		}
	}
	return nil
}

// matrix views values as a matrix of the given number of rows.
func matrix(values []float64, rows int) *mat.Dense {
	return mat.NewDense(rows, len(values)/rows, values)
}

func (p posterior) sources() *mat.Dense {
	b := p.of(sourcesNode)
	return matrix(b.Mean, len(b.Mean)/b.Size)
}

func squared(m mat.Matrix) *mat.Dense {
	var out mat.Dense
	out.MulElem(m, m)
	return &out
}

// replace sets a matrix, held in values, to left times itself.
func replace(values []float64, left mat.Matrix) {
	rows, _ := left.Dims()
	var product mat.Dense
	product.Mul(left, matrix(values, rows))
	copy(values, product.RawMatrix().Data)
}

// transform changes the sources to w (s - centre), and the weights that read them so that the mixing's output stays.
func (p posterior) transform(w *mat.Dense, centre []float64) error {
	var inverse mat.Dense
	if err := inverse.Inverse(w); err != nil {
		return err
	}
	k := len(centre)
	for _, reader := range [][2]string{{firstWeights, firstBiases}, {shortcut, lastBiases}} {
		weights, biases := reader[0], reader[1]
		if b := p.of(weights); b != nil {
			if offsets := p.of(biases); offsets != nil {
				for i, c := range centre {
					floats.AddScaled(offsets.Mean, c, matrix(b.Mean, k).RawRowView(i))
				}
			}
			replace(b.Mean, inverse.T())
			replace(b.Precision, squared(w)) // a weight's precision follows its input's mean square
		}
		if b := p.of(weights + ".scales"); b != nil { // and its prior variance follows its own
			variances := mapped(b.Mean, func(logSD float64) float64 { return math.Exp(2 * logSD) })
			replace(variances, squared(inverse.T()))
			b.Mean = mapped(variances, func(variance float64) float64 { return math.Log(variance) / 2 })
		}
	}
	b := p.of(sourcesNode)
	for row := range slices.Chunk(b.Mean, k) {
		floats.Sub(row, centre)
	}
	project(b.Mean, w)
	if b.Form == engine.FormDiagonal {
		project(b.Precision, squared(inverse.T()))
		return nil
	}
	for stretch := range slices.Chunk(b.Precision, stretchRows*expr.Triangle(k)) {
		precisions := matrix(stretch, len(stretch)/expr.Triangle(k))
		congruence, err := decompose.NewRowPass(precisions, k*k, func(precision, m, _ *expr.Expr) *expr.Expr {
			return m.Transpose(k, k).MatMul(precision.Unpack().MatMul(m, k), k).Pack(k)
		})
		if err != nil {
			return err
		}
		precisions.Copy(congruence.Run(inverse.RawMatrix().Data))
	}
	return nil
}

// stretchRows is the number of rows that are transformed at a time.
const stretchRows = 1 << 15

// project multiplies each row of values by a square matrix.
func project(values []float64, w *mat.Dense) {
	k, _ := w.Dims()
	rows := matrix(values, len(values)/k)
	rows.Copy(decompose.Project(rows, w))
}

// usedVariance is the variance of a source's means under which the fit has pruned it.
const usedVariance = 1e-3

// livesIn reports whether each of the leading principal components of x keeps a fair share of its variance in the
// given rows. One that does not is a rare event, which would be pruned without its rows.
func livesIn(x *mat.Dense, components int, rows []int) bool {
	const fairShare = 0.2
	all, err := decompose.PCA(x, components)
	if err != nil {
		return false
	}
	used := min(usedDirections(all), components)
	if used == 0 {
		return false
	}
	kept, err := decompose.PCA(mat.DenseCopyOf(decompose.TakeRows(all.Scores, rows).Slice(0, len(rows), 0, used)), 1)
	return err == nil && kept.Eigenvalues[used-1] > fairShare
}

func usedDirections(sources *decompose.Principal) (used int) {
	for used < len(sources.Eigenvalues) && sources.Eigenvalues[used] > usedVariance {
		used++
	}
	return used
}

// rotate turns the sources that are in use to independent ones by FastICA.
func (p posterior) rotate(rng *rand.Rand) error {
	s := p.sources()
	rows, k := s.Dims()
	principal, err := decompose.PCA(s, k)
	if err != nil {
		return err
	}
	used := usedDirections(principal)
	if used == 0 || rows <= used {
		return nil
	}
	independent, err := decompose.FastICA(s, decompose.ICAOptions{Sources: used, Starts: 6}, rng)
	if err != nil {
		return err
	}
	// The pruned directions complete the rotation: they are the null space of the unmixing.
	var svd mat.SVD
	var basis mat.Dense
	svd.Factorize(independent.Unmixing, mat.SVDFullV)
	svd.VTo(&basis)
	w := mat.DenseCopyOf(basis.T())
	w.Copy(independent.Unmixing)
	return p.transform(w, independent.Mean)
}

// order returns the signed permutation that sorts the sources by the variance of the standardised channels that each
// explains linearly, and gives each the sign of its closest channel.
func (p posterior) order(c channels, data *table.Table) (*mat.Dense, error) {
	s := p.sources()
	_, k := s.Dims()
	covariance, sums := mat.NewDense(k, len(c.names), nil), make([]float64, k)
	for j, name := range c.names {
		column, err := data.Column(name)
		if err != nil {
			return nil, err
		}
		clear(sums)
		for row, value := range column.Values {
			if !math.IsNaN(value) {
				floats.AddScaled(sums, (value-c.centre[j])/c.scale[j], s.RawRowView(row))
			}
		}
		covariance.SetCol(j, sums)
	}
	data.Peers().Sum(covariance.RawMatrix().Data)
	sds, means := make([]float64, k), make([]float64, data.Rows())
	for i := range sds {
		_, sds[i], _ = data.Moments(mat.Col(means, i, s))
	}
	energy := func(i int) float64 { return floats.Norm(covariance.RawRowView(i), 2) / max(sds[i], 0.1) }
	ranked := expr.Table(k, func(i int) int { return i })
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(energy(b), energy(a)) })
	signed := mat.NewDense(k, k, nil)
	for to, from := range ranked {
		row := covariance.RawRowView(from)
		signed.Set(to, from, math.Copysign(1, floats.Max(row)+floats.Min(row)))
	}
	return signed, nil
}

// permute applies a signed permutation to the sources, their priors and their weights.
func (p posterior) permute(signed *mat.Dense) error {
	k, _ := signed.Dims()
	for _, name := range []string{centresNode, widthsNode, logitsNode, firstWeights + ".scales", shortcut + ".scales"} {
		b := p.of(name)
		if b == nil {
			continue
		}
		replace(b.Precision, squared(signed))
		switch name {
		case centresNode:
			replace(b.Mean, signed)
		case widthsNode, logitsNode:
			replace(b.Mean, squared(signed))
		}
	}
	return p.transform(signed, make([]float64, k))
}
