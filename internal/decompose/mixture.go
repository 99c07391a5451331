package decompose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	mixtureSample     = 1000
	mixtureIterations = 60
	// sdFloor is the narrowest component, as a share of the values' standard deviation.
	sdFloor = 0.05
)

// Mixture is a univariate mixture of Gaussians.
type Mixture struct {
	Centres, SDs, Weights []float64
}

// FitMixture fits k >= 1 Gaussians to the values by EM, ignoring holes. It keeps the better of two starts, side by
// side and nested, which suit light and heavy tails. No weight is zero and no SD is under a twentieth of the values'
// own (or of 1, if they are constant). Long input is thinned to evenly spaced quantiles.
func FitMixture(values []float64, k int) Mixture {
	sample := quantileSample(values, mixtureSample)
	mean, sd := stat.PopMeanStdDev(sample, nil)
	if sample[0] == sample[len(sample)-1] {
		sd = 1
	}
	var apart, nested Mixture
	for c := range k {
		position := (float64(c) + 0.5) / float64(k)
		apart.add(sample[int(position*float64(len(sample)))], sd/float64(k), 1/float64(k))
		nested.add(mean, sd*math.Pow(8, position-0.5), 1/float64(k))
	}
	if nested.learn(sample, sdFloor*sd) > apart.learn(sample, sdFloor*sd) {
		return nested
	}
	return apart
}

// quantileSample returns at most limit evenly spaced order statistics, or one zero if there are only holes.
func quantileSample(values []float64, limit int) []float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(sorted) == 0 {
		return []float64{0}
	}
	slices.Sort(sorted)
	sample := make([]float64, min(limit, len(sorted)))
	for i := range sample {
		sample[i] = sorted[int((float64(i)+0.5)*float64(len(sorted))/float64(len(sample)))]
	}
	return sample
}

func (m *Mixture) add(centre, sd, weight float64) {
	m.Centres, m.SDs, m.Weights = append(m.Centres, centre), append(m.SDs, sd), append(m.Weights, weight)
}

// learn runs EM and returns the mean log likelihood, up to a constant.
func (m *Mixture) learn(sample []float64, floor float64) float64 {
	k, n := len(m.Centres), float64(len(sample))
	offsets, shares := make([]float64, k), make([]float64, k)
	previous := math.Inf(-1)
	for range mixtureIterations {
		for c := range k {
			offsets[c] = math.Log(m.Weights[c] / m.SDs[c])
		}
		counts, sums, squares := make([]float64, k), make([]float64, k), make([]float64, k)
		var likelihood float64
		for _, v := range sample {
			for c := range k {
				z := (v - m.Centres[c]) / m.SDs[c]
				shares[c] = offsets[c] - z*z/2
			}
			likelihood += Softmax(shares) / n
			for c, share := range shares {
				d := v - m.Centres[c]
				counts[c] += share
				sums[c] += share * d
				squares[c] += share * d * d
			}
		}
		const pseudoCount = 1e-3
		for c := range k {
			count := counts[c] + pseudoCount
			shift := sums[c] / count
			m.Centres[c] += shift
			m.SDs[c] = math.Sqrt(max(squares[c]/count-shift*shift, floor*floor))
			m.Weights[c] = count / (n + float64(k)*pseudoCount)
		}
		if likelihood-previous < 2e-5 {
			return likelihood
		}
		previous = likelihood
	}
	return previous
}

// Softmax turns log weights into probabilities in place, and returns the log of the weights' sum.
func Softmax(logs []float64) float64 {
	top := floats.Max(logs)
	var total float64
	for c, v := range logs {
		logs[c] = 0
		if v-top > -36 { // anything smaller is lost in the sum
			logs[c] = math.Exp(v - top)
			total += logs[c]
		}
	}
	floats.Scale(1/total, logs)
	return top + math.Log(total)
}
