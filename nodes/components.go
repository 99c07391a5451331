package nodes

import (
	"fmt"
	"math"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// components holds the inputs of k components of n elements, each as a k x n matrix.
type components struct {
	k, n                    int
	centres, logSDs, logits model.Moments
	slopes                  *model.Moments
	// For each slope, the places in a k x n matrix of the element that it reads and of the one that it moves.
	from, to []int
}

func newComponents(n int, in []model.Moments) components {
	c := components{k: in[2].Size(), n: n, logits: in[2]}
	parts := model.Align(in[:2]...)
	for i := range parts {
		if parts[i].Dims = []int{c.k, parts[i].Size() / c.k}; parts[i].Dims[1] != 1 && parts[i].Dims[1] != n {
			panic(expr.SizeError(fmt.Sprintf("its components have %d elements, and its value %d", parts[i].Dims[1], n)))
		}
	}
	c.centres, c.logSDs = parts[0].Stretch([]int{c.k, n}), parts[1].Stretch([]int{c.k, n})
	if len(in) == 4 {
		c.slopes = &in[3]
		for j := range c.k * n {
			for i := j - j%n; i < j; i++ {
				c.from, c.to = append(c.from, i), append(c.to, j)
			}
		}
	}
	return c
}

// scores are E[log weight] less the cost of x, for each component.
func (c components) scores(x model.Moments) *expr.Expr {
	logWeights := logProbabilities(c.logits, c.k)
	if c.slopes != nil {
		return logWeights.Sub(c.correlatedCosts(x))
	}
	seen := x.Seen
	x.Dims = []int{c.n}
	costs := gaussian{}.Cost(x.Stretch(c.centres.Dims), []model.Moments{c.centres, c.logSDs})
	if seen != nil {
		costs = costs.Mul(seen.Tile(c.k))
	}
	return logWeights.Sub(costs.SumAcross(c.n))
}

// correlatedCosts gives holes their best Gaussian posterior within each component.
func (c components) correlatedCosts(x model.Moments) *expr.Expr {
	for _, m := range []model.Moments{x, c.centres, *c.slopes} {
		if !m.Cov(m).IsZero() {
			panic(expr.SizeError("with slopes, its value, centres and slopes must be independent in the posterior, element by element"))
		}
	}
	gap, forHoles := x.Mean.Tile(c.k).Sub(c.centres.Mean), x.Mean.Builder().Const(0)
	if x.Seen != nil {
		gap, _, forHoles = c.complete(gap, x.Seen)
	}
	variance := x.Var().Tile(c.k).Add(c.centres.Var())
	explained := model.Independent(gap.Take(c.from), variance.Take(c.from)).Mul(*c.slopes).Scatter(c.to, c.k*c.n)
	deviation := model.Independent(gap, variance)
	deviation.Dims, explained.Dims = c.centres.Dims, c.centres.Dims
	return gaussian{}.Cost(deviation, []model.Moments{explained, c.logSDs}).SumAcross(c.n).Add(forHoles)
}

// precisions are the matrices E[(I - A)' W (I - A)], for noise precisions W and slopes A of the given variances.
func (c components) precisions(noise, slopeVariances *expr.Expr) *expr.Expr {
	b, n := c.centres.Mean.Builder(), c.n
	diagonal := expr.Table(c.k*n, func(i int) int { return i*n + i%n })
	slopeAt := expr.Table(len(c.to), func(p int) int { return c.to[p]*n + c.from[p]%n })
	shear := b.Fill(1, c.k*n).Scatter(diagonal, c.k*n*n).Sub(c.slopes.Mean.Scatter(slopeAt, c.k*n*n))
	doubt := slopeVariances.Mul(noise.Take(c.to)).Scatter(c.from, c.k*n).Scatter(diagonal, c.k*n*n)
	return shear.Transpose(n, n).BatchMatMul(shear.Mul(noise.Repeat(n)), expr.Dims{Batch: c.k, I: n, K: n, J: n}).Add(doubt)
}

// complete fills the holes of each component's deviations with their conditional means. It also returns their
// variances, and what they add to each component's cost: log det(precision of the holes / 2 pi) / 2.
func (c components) complete(gap, seen *expr.Expr) (filled, variance, cost *expr.Expr) {
	n, hole := c.n, seen.Neg().Plus(1)
	all := c.precisions(c.logSDs.Var().Sub(c.logSDs.Mean).Times(2).Exp(), c.slopes.Var())
	onDiagonal := seen.Scatter(expr.Table(n, func(i int) int { return expr.Packed(i, i) }), expr.Triangle(n))
	var gaps, variances, costs []*expr.Expr
	for k := range c.k {
		precision, known := all.Slice(k*n*n, (k+1)*n*n), gap.Slice(k*n, (k+1)*n).Mul(seen)
		covariance, pivots := precision.Pack(n).Mul(hole.Repeat(n).Mul(hole.Tile(n)).Pack(n)).Add(onDiagonal).Inverse()
		gaps = append(gaps, known.Sub(known.MatMul(precision, n).Mul(hole).MatMul(covariance.Unpack(), n)))
		variances = append(variances, covariance.Diagonal().Mul(hole))
		costs = append(costs, pivots.Log().Sub(hole.Times(math.Log(2*math.Pi))).Sum().Times(0.5))
	}
	return expr.Concat(gaps...), expr.Concat(variances...), expr.Concat(costs...)
}

// variances are those of the elements within each component, with the slopes at their means.
func (c components) variances() *expr.Expr {
	if c.slopes == nil {
		return noiseVariance(c.logSDs)
	}
	precisions, n := c.precisions(noiseVariance(c.logSDs).Reciprocal(), c.slopes.Mean.Zero()), c.n
	parts := make([]*expr.Expr, c.k)
	for k := range parts {
		covariance, _ := precisions.Slice(k*n*n, (k+1)*n*n).Pack(n).Inverse()
		parts[k] = covariance.Diagonal()
	}
	return expr.Concat(parts...)
}

// correlate turns independent noise into deviations from the centres, by forward substitution.
func (c components) correlate(noise *expr.Expr) *expr.Expr {
	deviation := noise
	if c.slopes != nil {
		for range c.n - 1 {
			deviation = noise.Add(deviation.Take(c.from).Mul(c.slopes.Mean).Scatter(c.to, c.k*c.n))
		}
	}
	return deviation
}

// blend gives the mean and variance of the components' means and variances under the given weights.
func (c components) blend(weights, means, variances *expr.Expr) (mean, variance *expr.Expr) {
	weights = weights.Repeat(c.n)
	mean = weights.Mul(means).SumDown(c.n)
	return mean, weights.Mul(variances.Add(means.Sub(mean.Tile(c.k)).Square())).SumDown(c.n)
}
