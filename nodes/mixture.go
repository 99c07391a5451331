package nodes

import (
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() { model.Register[mixture]() }

// Mixture gives each element its own mixture of Gaussians. The last dimension of the inputs runs over the
// components, whose weights are the softmax of the logits.
func Mixture(centres, logSDs, logits *model.Var) model.Law {
	return law(mixture{}, centres, logSDs, logits)
}

type mixture struct{}

func (mixture) Kind() string { return "mixture" }

func (mixture) Shape(in []model.Shape) (model.Shape, error) {
	common, err := commonShape(in, 3)
	return common.Outer(), err
}

// components stretches a mixture's inputs to one value for each element and component.
func (mixture) components(dims []int, in []model.Moments) (parts []model.Moments, logWeights *expr.Expr, n int) {
	in = model.Align(in...)
	n = in[0].Shape().Last()
	wide := append(slices.Clip(dims), n)
	weights := model.Known(expectedLogWeights(in[2], n))
	weights.Dims = in[2].Dims
	return []model.Moments{in[0].Stretch(wide), in[1].Stretch(wide)}, weights.Stretch(wide).Mean, n
}

// Cost is -logsumexp(E[log weight] - a component's cost): the optimum over the responsibilities.
func (m mixture) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	parts, logWeights, n := m.components(x.Dims, in)
	x.Dims = append(slices.Clip(x.Dims), 1)
	return logWeights.Sub(gaussian{}.Cost(x.Stretch(parts[0].Dims), parts)).LogSumExp(n).Neg()
}

func (m mixture) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	parts, logWeights, n := m.components(dims, in)
	return blend(parts, softmax(logWeights, n), func(e *expr.Expr) *expr.Expr { return e.SumAcross(n) },
		func(e *expr.Expr) *expr.Expr { return e.Repeat(n) })
}

func (m mixture) Draw(dims []int, in []model.Moments, noise model.Noise) *expr.Expr {
	parts, logWeights, n := m.components(dims, in)
	return gaussian{}.Draw(parts[0].Dims, parts, noise).Mul(drawChoice(logWeights, n, noise)).SumAcross(n)
}

// blend gives the mean and variance of Gaussian components under the given weights. sum adds over the components,
// and spread repeats a value for each.
func blend(parts []model.Moments, weights *expr.Expr, sum, spread func(*expr.Expr) *expr.Expr) (mean, variance *expr.Expr) {
	means, variances := gaussian{}.Predict(parts[0].Dims, parts)
	mean = sum(weights.Mul(means))
	return mean, sum(weights.Mul(variances.Add(means.Sub(spread(mean)).Square())))
}
