package models

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/models/decompose"
	"example.com/ensemble/vb"
)

// posterior is a copy of the blocks of a fit, to be changed and loaded again.
type posterior []vb.Block

// of returns the block that holds the named node alone, or nil.
func (p posterior) of(name string) *vb.Block {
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
	for weights, biases := range map[string]string{firstWeights: firstBiases, shortcut: lastBiases} {
		if b := p.of(weights); b != nil {
			if offsets := p.of(biases); offsets != nil {
				for i, c := range centre {
					floats.AddScaled(offsets.Mean, c, matrix(b.Mean, k).RawRowView(i))
				}
			}
			replace(b.Mean, inverse.T())
			replace(b.Precision, squared(w)) // a weight's precision follows its input's mean square
		}
	}
	b, s := p.of(sourcesNode), p.sources()
	for row := range slices.Chunk(b.Mean, k) {
		floats.Sub(row, centre)
	}
	s.Copy(decompose.Project(s, w))
	rule := squared(inverse.T())
	if b.Form != vb.FormDiagonal {
		rule = congruence(&inverse)
	}
	width, _ := rule.Dims()
	precisions := matrix(b.Precision, len(b.Precision)/width)
	precisions.Copy(decompose.Project(precisions, rule))
	return nil
}

// congruence is the matrix that takes a packed symmetric P to M' P M.
func congruence(m *mat.Dense) *mat.Dense {
	k, _ := m.Dims()
	rule := mat.NewDense(expr.Triangle(k), expr.Triangle(k), nil)
	for i := range k {
		for j := range i + 1 {
			row := rule.RawRowView(expr.Packed(i, j))
			for a := range k {
				for b := range k {
					row[expr.Packed(a, b)] += m.At(a, i) * m.At(b, j)
				}
			}
		}
	}
	return rule
}

// usedVariance is the variance of a source's means under which the fit has pruned it.
const usedVariance = 1e-3

// rotate turns the sources that are in use to independent ones by FastICA.
func (p posterior) rotate(rng *rand.Rand) error {
	s := p.sources()
	rows, k := s.Dims()
	principal, err := decompose.PCA(s, k)
	if err != nil {
		return err
	}
	used := 0
	for used < k && principal.Eigenvalues[used] > usedVariance {
		used++
	}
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

// startMixtures gives each source a mixture prior that fits its means.
func (p posterior) startMixtures(st *starter, components int) {
	var centres, widths, logits []float64
	s := p.sources()
	_, k := s.Dims()
	for j := range k {
		m := decompose.FitMixture(mat.Col(nil, j, s), components)
		if _, sd := decompose.Moments(matrix(mat.Col(nil, j, s), s.RawMatrix().Rows)); sd[0]*sd[0] < usedVariance {
			m.SDs = slices.Repeat([]float64{1}, components)
		}
		centres, widths = append(centres, m.Centres...), append(widths, mapped(m.SDs, math.Log)...)
		logits = append(logits, mapped(m.Weights, func(w float64) float64 { return math.Log(w * float64(components)) })...)
	}
	st.set(centresNode, centres, 0.1)
	st.set(widthsNode, widths, 0.1)
	st.set(logitsNode, logits, 0.1)
}

// order sorts the sources by the variance of the standardised channels x that each explains linearly, and gives
// each the sign of its closest channel.
func (p posterior) order(x *mat.Dense) error {
	s := p.sources()
	rows, k := s.Dims()
	_, channels := x.Dims()
	covariance := mat.NewDense(k, channels, nil)
	for row := range rows {
		for j, value := range x.RawRowView(row) {
			for i, source := range s.RawRowView(row) {
				if !math.IsNaN(value) {
					covariance.RawRowView(i)[j] += source * value
				}
			}
		}
	}
	_, sds := decompose.Moments(s)
	energy := func(i int) float64 { return floats.Norm(covariance.RawRowView(i), 2) / max(sds[i], 0.1) }
	ranked := expr.Table(k, func(i int) int { return i })
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(energy(b), energy(a)) })
	signed := mat.NewDense(k, k, nil)
	for to, from := range ranked {
		row := covariance.RawRowView(from)
		signed.Set(to, from, math.Copysign(1, floats.Max(row)+floats.Min(row)))
	}
	for _, name := range []string{centresNode, widthsNode, logitsNode, firstWeights + ".scales", shortcut + ".scales"} {
		if b := p.of(name); b != nil {
			if replace(b.Precision, squared(signed)); name == centresNode {
				replace(b.Mean, signed)
			} else {
				replace(b.Mean, squared(signed))
			}
		}
	}
	return p.transform(signed, make([]float64, k))
}
