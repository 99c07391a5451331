package infer

import (
	"slices"

	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
)

// explanation describes an observation as a noiseless value, of the given mean and variance, plus noise. Those of a
// categorical observation are of the indicator of each class.
type explanation struct{ mean, variance, noise *expr.Expr }

func isDiscrete(node *model.Var) bool {
	_, discrete := node.Node.(model.Discrete)
	return discrete
}

func isCoupled(node *model.Var) bool {
	_, coupled := node.Node.(model.Coupled)
	return coupled
}

// classes is the number of values that a categorical observation can take, or 0 for any other.
func classes(node *model.Var) int {
	if isDiscrete(node) && len(node.Inputs) > 0 && node.Inputs[0].Shape().Size() > node.Shape().Size() {
		return node.Inputs[0].Shape().Last()
	}
	return 0
}

// explain describes an observation given the rest of its row.
func explain(v *vb.View, node *model.Var) explanation {
	if coupled, ok := node.Node.(model.Coupled); ok {
		mean, variance, noise := coupled.Explain(v.Moments(node), v.Inputs(node))
		return explanation{mean, variance, noise}
	}
	return foresee(v, node)
}

// foresee describes an observation given its inputs alone.
func foresee(v *vb.View, node *model.Var) explanation {
	law, dims, in := node.Node.(model.Distribution), node.Shape().Dims, v.Inputs(node)
	if n := classes(node); n > 0 {
		p := probabilities(v, node, n)
		return explanation{p, p.Zero(), p.Sub(p.Square())}
	}
	mean, total := law.Predict(dims, in)
	if len(in) == 0 {
		return explanation{mean, mean.Zero(), total}
	}
	// The noiseless value's sd is half its change between the first input's mean less and plus one sd. That is exact
	// for a location.
	sd := in[0].Var().AtLeast(0).Sqrt()
	high, _ := law.Predict(dims, withLocation(in, in[0].Mean.Add(sd)))
	low, _ := law.Predict(dims, withLocation(in, in[0].Mean.Sub(sd)))
	variance := high.Sub(low).Times(0.5).Square().Min(total)
	return explanation{mean, variance, total.Sub(variance)}
}

// withLocation returns the inputs with the first known to be the given value.
func withLocation(in []model.Moments, location *expr.Expr) []model.Moments {
	if len(in) == 0 {
		return nil
	}
	return slices.Concat([]model.Moments{sampling.Known(location, in[0].Dims)}, in[1:])
}

// probabilities are those of each of n classes, for one element after another.
func probabilities(v *vb.View, node *model.Var, n int) *expr.Expr {
	shape, costs := node.Shape(), make([]*expr.Expr, n)
	for class := range costs {
		x := sampling.Known(v.Builder().Fill(float64(class), shape.Size()), shape.Dims)
		costs[class] = node.Node.(model.Distribution).Cost(x, v.Inputs(node))
	}
	logs := expr.Concat(costs...).Transpose(n, shape.Size()).Neg()
	return logs.Sub(logs.LogSumExp(n).Repeat(n)).Exp()
}
