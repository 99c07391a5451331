package nodes

import (
	"math"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func notNegative() *model.Range { return &model.Range{Low: 0, High: math.Inf(1)} }

func (slice) Traits() model.Traits   { return model.Traits{Rearranges: true} }
func (reshape) Traits() model.Traits { return model.Traits{Rearranges: true} }
func (gather) Traits() model.Traits  { return model.Traits{Rearranges: true} }
func (delay) Traits() model.Traits   { return model.Traits{Rearranges: true} }

func (sum) Traits() model.Traits    { return model.Traits{Additive: true, Monotone: true} }
func (concat) Traits() model.Traits { return model.Traits{Additive: true, Monotone: true} }
func (total) Traits() model.Traits  { return model.Traits{Additive: true} }

func (product) Traits() model.Traits { return model.Traits{Multilinear: true, Monotone: true} }
func (dot) Traits() model.Traits     { return model.Traits{Multilinear: true} }
func (linear) Traits() model.Traits  { return model.Traits{Multilinear: true} }

func (exp) Traits() model.Traits {
	return model.Traits{Monotone: true, ExactMoments: true, Range: notNegative()}
}

func (relu) Traits() model.Traits {
	return model.Traits{Monotone: true, ExactMoments: true, Range: notNegative()}
}

func (logarithm) Traits() model.Traits  { return model.Traits{Monotone: true} }
func (asinh) Traits() model.Traits      { return model.Traits{Monotone: true} }
func (reciprocal) Traits() model.Traits { return model.Traits{Monotone: true, Range: notNegative()} }
func (squareRoot) Traits() model.Traits { return model.Traits{Monotone: true, Range: notNegative()} }
func (softplus) Traits() model.Traits   { return model.Traits{Monotone: true, Range: notNegative()} }

func (tanh) Traits() model.Traits {
	return model.Traits{Monotone: true, Range: &model.Range{Low: -1, High: 1}}
}

func (softmaxNode) Traits() model.Traits { return model.Traits{Range: &model.Range{Low: 0, High: 1}} }

func (gaussian) Traits() model.Traits { return model.Traits{Gaussian: true, LogSD: true} }
func (student) Traits() model.Traits  { return model.Traits{LogSD: true} }
func (mixture) Traits() model.Traits  { return model.Traits{LogSD: true} }
func (clusters) Traits() model.Traits { return model.Traits{LogSD: true} }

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
