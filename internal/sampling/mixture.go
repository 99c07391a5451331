package sampling

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/model/expr"
)

// Mixture finds the quantiles of elements that are each a mixture of Gaussians. The means and variances hold one
// component after another.
func Mixture(weights, means, variances *expr.Expr, probabilities []float64) *Quantiles {
	k := weights.Size()
	size := means.Size() / k
	newSolver := func() solver {
		var m mixture
		return func(arguments []float64, found func(i, element int, quantile float64)) {
			for element := range size {
				m = m[:0]
				for c, weight := range arguments[:k] {
					at := k + c*size + element
					if weight > negligible {
						m = append(m, component{weight, distuv.Normal{Mu: arguments[at], Sigma: arguments[at+k*size]}})
					}
				}
				for i, p := range probabilities {
					found(i, element, m.quantile(p))
				}
			}
		}
	}
	return &Quantiles{
		probabilities: probabilities,
		size:          size,
		open:          weights.Builder().Const(1),
		arguments:     expr.Concat(weights.Spread(), means.Spread(), variances.AtLeast(tiny*tiny).Sqrt().Spread()),
		newSolver:     newSolver,
	}
}

const (
	// negligible is a probability too small to matter.
	negligible = 1e-12
	// mostSteps of a search are enough for bisection alone to reach the precision of a float64.
	mostSteps = 60
)

type component struct {
	weight float64
	distuv.Normal
}

type mixture []component

// quantile solves for the distribution function by Newton's method, and bisects where a step would leave the bracket.
// The answer lies between the least and the greatest of the components' own quantiles.
func (m mixture) quantile(p float64) float64 {
	z := distuv.UnitNormal.Quantile(p)
	low, high := math.Inf(1), math.Inf(-1)
	x := 0.0
	for _, c := range m {
		own := c.Mu + z*c.Sigma
		low, high = min(low, own), max(high, own)
		x += c.weight * own
	}
	for step := 0; step < mostSteps && low < high; step++ {
		excess, density := -p, 0.0
		for _, c := range m {
			excess += c.weight * c.CDF(x)
			density += c.weight * c.Prob(x)
		}
		switch {
		case math.Abs(excess) < 1e-9*min(p, 1-p):
			return x
		case excess > 0:
			high = x
		default:
			low = x
		}
		x -= excess / density
		if !(x > low && x < high) {
			x = (low + high) / 2
		}
	}
	return (low + high) / 2
}
