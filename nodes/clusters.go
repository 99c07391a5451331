package nodes

import (
	"errors"
	"fmt"
	"math"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() {
	model.Register[clusters]()
	model.Register[membership]()
}

// Clusters is a mixture of Gaussians over whole rows: all elements of a value come from one component. The centres
// have the shape (components x elements), or (components) for a scalar; the log sds stretch to that; and the weights
// are the softmax of one logit for each component. A component that the data do not need loses its weight.
func Clusters(centres, logSDs, logits *model.Var) model.Law {
	return law(clusters{}, centres, logSDs, logits)
}

// CorrelatedClusters is [Clusters] with a full covariance in each component: element j deviates from its centre by
// the sum over i < j of a slope times the deviation of element i, plus noise of the log sd. The slopes have the
// shape (components x pairs), with (j, i) in the order (1, 0), (2, 0), (2, 1), (3, 0) and so on.
func CorrelatedClusters(centres, logSDs, logits, slopes *model.Var) model.Law {
	return law(clusters{}, centres, logSDs, logits, slopes)
}

type clusters struct{}

func (clusters) Kind() string { return "clusters" }

func (clusters) Shape(in []model.Shape) (model.Shape, error) {
	if len(in) != 4 {
		if err := wantInputs(in, 3); err != nil {
			return model.Shape{}, err
		}
	}
	shape, err := model.Common(in[:2]...)
	k := in[2].Size()
	switch {
	case err != nil:
		return shape, err
	case len(in[2].Dims) != 1:
		return shape, fmt.Errorf("it needs a vector of logits, one for each component, not the shape (%v)", in[2])
	case len(shape.Dims) == 0 || len(shape.Dims) > 2 || shape.Dims[0] != k:
		return shape, fmt.Errorf("with %d logits the centres and log sds need the shape (%d) or (%d x elements), not (%v)", k, k, k, shape)
	}
	value := model.Shape{PerRow: shape.PerRow || in[2].PerRow, Dims: shape.Dims[1:]}
	if len(in) == 4 {
		if pairs := expr.Triangle(value.Size() - 1); len(in[3].Dims) != 2 || in[3].Dims[0] != k || in[3].Dims[1] != pairs {
			return shape, fmt.Errorf("the slopes need the shape (%d x %d), not (%v)", k, pairs, in[3])
		}
		value.PerRow = value.PerRow || in[3].PerRow
	}
	return value, nil
}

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

// precisions are the expected precision matrices, E[(I - A)' W (I - A)] for the slopes A and noise precisions W.
func (c components) precisions() *expr.Expr {
	b, n := c.centres.Mean.Builder(), c.n
	diagonal := expr.Table(c.k*n, func(i int) int { return i*n + i%n })
	slopeAt := expr.Table(len(c.to), func(p int) int { return c.to[p]*n + c.from[p]%n })
	shear := b.Fill(1, c.k*n).Scatter(diagonal, c.k*n*n).Sub(c.slopes.Mean.Scatter(slopeAt, c.k*n*n))
	noise := c.logSDs.Var().Sub(c.logSDs.Mean).Times(2).Exp()
	doubt := c.slopes.Var().Mul(noise.Take(c.to)).Scatter(c.from, c.k*n).Scatter(diagonal, c.k*n*n)
	return shear.Transpose(n, n).BatchMatMul(shear.Mul(noise.Repeat(n)), expr.Dims{Batch: c.k, I: n, K: n, J: n}).Add(doubt)
}

// complete fills the holes of each component's deviations with their conditional means. It also returns their
// variances, and what they add to each component's cost: log det(precision of the holes / 2 pi) / 2.
func (c components) complete(gap, seen *expr.Expr) (filled, variance, cost *expr.Expr) {
	n, hole, all := c.n, seen.Neg().Plus(1), c.precisions()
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

// Cost is -logsumexp of the scores: the optimum over the responsibilities.
func (clusters) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	c := newComponents(x.Size(), in)
	cost := c.scores(x).LogSumExp(c.k).Neg()
	if x.Seen != nil {
		cost = cost.Mul(x.Seen.MaxAcross(c.n))
	}
	return cost
}

// Predict takes the weights and slopes at their means.
func (clusters) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	c := newComponents(model.Global(dims...).Size(), in)
	noise := noiseVariance(c.logSDs)
	if c.slopes != nil {
		precisions, n := c.precisions(), c.n
		parts := make([]*expr.Expr, c.k)
		for k := range parts {
			covariance, _ := precisions.Slice(k*n*n, (k+1)*n*n).Pack(n).Inverse()
			parts[k] = covariance.Diagonal()
		}
		noise = expr.Concat(parts...)
	}
	return c.blend(softmax(c.logits.Mean, c.k), c.centres.Mean, noise.Add(c.centres.Var()))
}

func (clusters) Draw(dims []int, in []model.Moments, noise model.Noise) *expr.Expr {
	c := newComponents(model.Global(dims...).Size(), in)
	values := c.centres.Mean.Add(c.correlate(c.logSDs.Mean.Exp().Mul(noise.Normal(c.k * c.n))))
	return values.Mul(drawChoice(c.logits.Mean, c.k, noise).Repeat(c.n)).SumDown(c.n)
}

// Membership is the probability of each component, for a variable that follows [Clusters] or [CorrelatedClusters].
func Membership(x *model.Var) *model.Var {
	if _, ok := x.Node.(clusters); !ok {
		x.Graph().Fail(x.Errorf("only a mixture over whole rows has a membership"))
	}
	return apply(membership{}, append([]*model.Var{x}, x.Inputs...)...)
}

type membership struct{}

func (membership) Kind() string { return "membership" }

func (membership) Shape(in []model.Shape) (model.Shape, error) {
	if len(in) == 0 {
		return model.Shape{}, errors.New("it takes a mixture and that mixture's inputs")
	}
	if _, err := (clusters{}).Shape(in[1:]); err != nil {
		return model.Shape{}, err
	}
	return model.Shape{PerRow: in[0].PerRow, Dims: in[3].Dims}, nil
}

func (membership) Moments(in []model.Moments) model.Moments {
	c := newComponents(in[0].Size(), in[1:])
	return model.Known(softmax(c.scores(in[0]), c.k))
}
