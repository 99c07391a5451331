package forecast

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
)

// unknown is one element of a latent, or one hole of an observation, in the row of that age in its sequence.
type unknown struct {
	node         *model.Var
	age, element int
}

// belief is a Gaussian over some unknowns.
type belief struct {
	unknowns   []unknown
	mean       []float64
	covariance *mat.SymDense // nil if there are no unknowns
	// slopes says how each mean moves with the global latents; see [sensitivity]. It is nil if none does.
	slopes [][]float64
}

// places gives the place in b of each of the unknowns, or -1.
func (b belief) places(unknowns []unknown) []int {
	index := make(map[unknown]int, len(b.unknowns))
	for i, u := range b.unknowns {
		index[u] = i + 1
	}
	places := make([]int, len(unknowns))
	for i, u := range unknowns {
		places[i] = index[u] - 1
	}
	return places
}

// about is the belief about the given unknowns. Those that b lacks are independent standard normals.
func (b belief) about(unknowns []unknown) belief {
	if len(unknowns) == 0 {
		return belief{}
	}
	n := len(unknowns)
	out := belief{unknowns: unknowns, mean: make([]float64, n), covariance: mat.NewSymDense(n, nil)}
	if b.slopes != nil {
		out.slopes = newSlopes(n, len(b.slopes[0]))
	}
	places := b.places(unknowns)
	for i, from := range places {
		if from < 0 {
			out.covariance.SetSym(i, i, 1)
			continue
		}
		out.mean[i] = b.mean[from]
		if b.slopes != nil {
			copy(out.slopes[i], b.slopes[from])
		}
		for j, other := range places[:i+1] {
			if other >= 0 {
				out.covariance.SetSym(i, j, b.covariance.At(from, other))
			}
		}
	}
	return out
}

// revised joins a posterior to the unknowns of b that it leaves out. The posterior starts with the unknowns of
// prior, which is b's belief about them and has the given precision. The others depend on the new row only through
// those: with K = Cov(others, prior) precision, their mean moves by K (m - mu) and their covariance by K (V - S) K'.
func (b belief) revised(prior belief, precision *mat.SymDense, posterior belief) belief {
	var others []unknown
	for i, place := range posterior.places(b.unknowns) {
		if place < 0 {
			others = append(others, b.unknowns[i])
		}
	}
	if len(others) == 0 {
		return posterior
	}
	n, read := len(others), len(prior.unknowns)
	out := b.about(slices.Concat(others, posterior.unknowns))
	copy(out.mean[n:], posterior.mean)
	if out.slopes != nil {
		copy(out.slopes[n:], posterior.slopes)
	}
	if read > 0 {
		var gain, spread, moved, cross mat.Dense
		whole := mat.DenseCopyOf(out.covariance)
		gain.Mul(whole.Slice(0, n, n, n+read), precision)
		cross.Mul(&gain, mat.DenseCopyOf(posterior.covariance).Slice(0, read, 0, len(posterior.mean)))
		spread.Sub(cross.Slice(0, n, 0, read), whole.Slice(0, n, n, n+read))
		moved.Mul(&spread, gain.T())
		for i := range n {
			for j := range read {
				out.mean[i] += gain.At(i, j) * (posterior.mean[j] - prior.mean[j])
				if out.slopes != nil && posterior.slopes != nil {
					floats.AddScaled(out.slopes[i], gain.At(i, j), posterior.slopes[j])
					floats.AddScaled(out.slopes[i], -gain.At(i, j), prior.slopes[j])
				}
			}
			for j := range i + 1 {
				out.covariance.SetSym(i, j, whole.At(i, j)+moved.At(i, j))
			}
			for j := range posterior.mean {
				out.covariance.SetSym(i, n+j, cross.At(i, j))
			}
		}
	}
	for i := range posterior.mean {
		for j := range i + 1 {
			out.covariance.SetSym(n+i, n+j, posterior.covariance.At(i, j))
		}
	}
	return out
}
