package nodes

import (
	"math"

	"example.com/ensemble/model"
)

// This file holds what the built-in nodes declare about themselves; see [model.Traits] and [model.Logarithmic].

func notNegative() *model.Range { return &model.Range{Low: 0, High: math.Inf(1)} }

func (slice) Traits() model.Traits   { return model.Traits{Rearranges: true} }
func (reshape) Traits() model.Traits { return model.Traits{Rearranges: true} }
func (gather) Traits() model.Traits  { return model.Traits{Rearranges: true} }
func (delay) Traits() model.Traits   { return model.Traits{Rearranges: true} }

func (sum) Traits() model.Traits {
	return model.Traits{Additive: true, Monotone: true, KeepsSign: true}
}
func (concat) Traits() model.Traits {
	return model.Traits{Additive: true, Monotone: true, KeepsSign: true}
}
func (total) Traits() model.Traits { return model.Traits{Additive: true, KeepsSign: true} }

func (product) Traits() model.Traits {
	return model.Traits{Multilinear: true, Monotone: true, KeepsSign: true}
}
func (dot) Traits() model.Traits    { return model.Traits{Multilinear: true, KeepsSign: true} }
func (linear) Traits() model.Traits { return model.Traits{Multilinear: true} }

func (exp) Traits() model.Traits {
	return model.Traits{Exponential: true, Monotone: true, Positive: true, ExactMoments: true, Range: notNegative()}
}

func (relu) Traits() model.Traits {
	return model.Traits{Monotone: true, ExactMoments: true, Range: notNegative()}
}

func (logarithm) Traits() model.Traits { return model.Traits{Monotone: true} }
func (asinh) Traits() model.Traits     { return model.Traits{Monotone: true} }

func (reciprocal) Traits() model.Traits {
	return model.Traits{Monotone: true, KeepsSign: true, Range: notNegative()}
}

func (squareRoot) Traits() model.Traits {
	return model.Traits{Monotone: true, KeepsSign: true, Range: notNegative()}
}

func (softplus) Traits() model.Traits {
	return model.Traits{Monotone: true, Positive: true, Range: notNegative()}
}

func (tanh) Traits() model.Traits {
	return model.Traits{Monotone: true, Range: &model.Range{Low: -1, High: 1}}
}

func (softmaxNode) Traits() model.Traits {
	return model.Traits{Positive: true, Range: &model.Range{Low: 0, High: 1}}
}

func (gaussian) Traits() model.Traits { return model.Traits{Gaussian: true, LogSD: true} }
func (student) Traits() model.Traits  { return model.Traits{LogSD: true} }
func (mixture) Traits() model.Traits  { return model.Traits{LogSD: true} }
func (clusters) Traits() model.Traits { return model.Traits{LogSD: true} }

func (exp) Log(in []*model.Var, _ func(*model.Var) *model.Var) *model.Var { return in[0] }

func (gather) Log(in []*model.Var, log func(*model.Var) *model.Var) *model.Var {
	return Gather(log(in[0]), in[1])
}

func (product) Log(in []*model.Var, log func(*model.Var) *model.Var) *model.Var {
	return Sum(log(in[0]), log(in[1]))
}
