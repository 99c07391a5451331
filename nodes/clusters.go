package nodes

import (
	"errors"
	"fmt"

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

// Cost is -logsumexp of the scores: the optimum over the responsibilities.
func (clusters) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	c := newComponents(x.Size(), in)
	cost := c.scores(x).LogSumExp(c.k).Neg()
	if x.Seen != nil {
		cost = cost.Mul(x.Seen.MaxAcross(c.n))
	}
	return cost
}

// Predict takes the weights at their means.
func (clusters) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	c := newComponents(model.Global(dims...).Size(), in)
	return c.blend(softmax(c.logits.Mean, c.k), c.centres.Mean, c.variances().Add(c.centres.Var()))
}

// Components has the responsibilities as its weights. With slopes, a hole also follows the elements seen.
func (clusters) Components(x model.Moments, in []model.Moments) (weights, means, variances, noise *expr.Expr) {
	c := newComponents(x.Size(), in)
	means = c.centres.Mean
	noise = c.variances()
	if c.slopes != nil && x.Seen != nil {
		gap, conditional, _ := c.complete(x.Mean.Tile(c.k).Sub(means), x.Seen)
		seen := x.Seen.Tile(c.k)
		means = seen.Select(means, means.Add(gap))
		noise = seen.Select(noise, conditional)
	}
	return softmax(c.scores(x), c.k), means, c.centres.Var(), noise
}

// Explain blends the components by their responsibilities.
func (d clusters) Explain(x model.Moments, in []model.Moments) (mean, variance, noise *expr.Expr) {
	c := newComponents(x.Size(), in)
	weights, means, variances, noise := d.Components(x, in)
	mean, variance = c.blend(weights, means, variances)
	return mean, variance, weights.Repeat(c.n).Mul(noise).SumDown(c.n)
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
