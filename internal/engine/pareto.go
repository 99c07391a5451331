package engine

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// The number of importance weights is what paretoWork allows, within these bounds.
	leastDraws, mostDraws, paretoWork = 1000, 4000, 5e7
	// mostDiagnosed is the most unknowns for which k is found. In many dimensions any approximation fails it.
	mostDiagnosed = 500
	// sharpening multiplies the precisions to make q a point.
	sharpening = 1e16
)

// diagnose sets the fit's Pareto k, from the weights p(data, unknowns) / r(unknowns) of draws from r, the Gaussian
// of the fit, and from the same weights the skews of its log scales.
// The factor holds the moves of all means with the solved blocks' standard normal numbers.
func (c *curvature) diagnose(
	ctx context.Context, f *Snapshot, solved []*block, factor [][]float64, wide map[string]logScale,
) error {
	sharded := c.data.allRows != float64(c.data.rows)
	if c.unknowns() > mostDiagnosed || len(c.chains) > 0 || sharded || leastDraws*c.work > assessmentWork {
		return nil
	}
	n := len(c.mean)
	for _, b := range c.blocks {
		if f.Response == nil || !slices.Contains(solved, b) {
			own, err := c.ownFactor(b)
			if err != nil {
				return err
			}
			factor = append(factor, own...)
		}
	}
	rng, change := rand.New(rand.NewPCG(f.Seed, leastDraws)), slices.Clone(c.point)
	floats.Scale(sharpening, change[n:])
	logWeights := make([]float64, min(max(int(paretoWork/c.work), leastDraws), mostDraws))
	scales := map[string][]float64{}
	for i := range logWeights {
		clear(change[:n])
		z := normals(len(factor), rng)
		for j, column := range factor {
			floats.AddScaled(change[:n], z[j], column)
		}
		for name, scale := range wide {
			scales[name] = append(scales[name], scale.Mean+change[scale.place])
		}
		// The entropy of the point is the same for all draws, so the cost is -log p and a constant.
		cost := c.visit(change, 1)
		if err := ctx.Err(); err != nil {
			return err
		}
		logWeights[i] = or(floats.Dot(z, z)/2-cost, math.Inf(-1), isFinite)
	}
	k := ParetoK(logWeights)
	if !isFinite(k) {
		return nil
	}
	squares := floats.ScaleTo(make([]float64, len(logWeights)), 2, logWeights)
	effective := math.Exp(2*floats.LogSumExp(logWeights) - floats.LogSumExp(squares))
	f.ParetoK = &k
	f.Efficiency = effective / float64(len(logWeights))
	if f.Efficiency > leastSkewedEfficiency && f.Efficiency < mostSkewedEfficiency && k < mostSkewedK {
		for name, from := range wide {
			f.Response.Skews[name] = skewOf(from.Normal, scales[name], logWeights)
		}
	}
	return nil
}

// ownFactor returns moves of the means, one for each unknown of a block, whose squares sum to q's covariance.
func (c *curvature) ownFactor(b *block) (moves [][]float64, err error) {
	point := c.point[len(c.mean):]
	draw, err := b.form.Draw(c.precisionField(&point, b).get())
	if err != nil {
		return nil, b.vars[0].Errorf("%w", err)
	}
	unknowns := len(c.meanField(&c.mean, b).get())
	for i := range unknowns {
		values, move := make([]float64, unknowns), c.means.vector()
		values[i] = 1
		draw(values)
		c.meanField(&move, b).set(values)
		moves = append(moves, move)
	}
	return moves, nil
}

// ParetoK estimates the shape of the upper tail of importance weights from their logarithms, by fitting a
// generalised Pareto distribution to the largest 3 sqrt(n) with Zhang and Stephens' estimator. The weights have a
// finite variance if k < 0.5; above 0.7 the proposal misses an important part of the target. Weights that are all
// equal, up to rounding, give 0.
func ParetoK(logWeights []float64) float64 {
	sorted := slices.Sorted(slices.Values(logWeights))
	n := min(len(sorted)/5, int(3*math.Sqrt(float64(len(sorted)))))
	if n < 5 {
		return math.NaN()
	}
	top, cut := sorted[len(sorted)-1], sorted[len(sorted)-n-1]
	if top-cut < 0.01 {
		return 0
	}
	excess := sorted[len(sorted)-n:]
	for i, x := range excess {
		excess[i] = math.Exp(x-top) - math.Exp(cut-top)
	}
	shape := func(theta float64) (k float64) {
		for _, x := range excess {
			k += math.Log1p(-theta*x) / float64(n)
		}
		return k
	}
	// The estimate of theta = -k / scale is its mean over a grid, weighted by the profile likelihood.
	grid := make([]float64, 30+int(math.Sqrt(float64(n))))
	likelihood := make([]float64, len(grid))
	for j := range grid {
		grid[j] = 1/excess[n-1] + (1-math.Sqrt(float64(len(grid))/(float64(j)+0.5)))/(3*max(excess[(n+2)/4-1], 1e-300))
		k := shape(grid[j])
		likelihood[j] = float64(n) * (math.Log(-grid[j]/k) - k - 1)
	}
	theta, total := 0.0, floats.LogSumExp(likelihood)
	for j := range grid {
		theta += grid[j] * math.Exp(likelihood[j]-total)
	}
	return shape(theta)
}
