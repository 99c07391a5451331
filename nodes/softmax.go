package nodes

import (
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() { model.Register[softmaxNode]() }

// Softmax turns logits into weights that sum to 1 along the last dimension. It is linearised at the mean.
func Softmax(logits *model.Var) *model.Var { return apply(softmaxNode{}, logits) }

type softmaxNode struct{ unary }

func (softmaxNode) Kind() string { return "softmax" }

// Moments uses dp = p (dc - sum of p dc).
func (softmaxNode) Moments(in []model.Moments) model.Moments {
	logits, n := in[0].Shared(), in[0].Shape().Last()
	p := softmax(logits.Mean, n)
	return centred(logits, p, n).Linearised(p, p, p.Zero())
}

// centred is each logit less the weighted mean of its run of n.
func centred(logits model.Moments, weights *expr.Expr, n int) model.Moments {
	run := expr.Table(logits.Size(), func(i int) int { return i / n })
	return logits.Sub(logits.Scale(weights).Scatter(run, logits.Size()/n).Take(run))
}

func softmax(logits *expr.Expr, n int) *expr.Expr {
	return logits.Sub(logits.LogSumExp(n).Repeat(n)).Exp()
}

// expectedLogWeights bounds E[log softmax(c)] from below by E[c] - logsumexp(E[c] + V[c]/2).
func expectedLogWeights(logits model.Moments, n int) *expr.Expr {
	return logits.Mean.Sub(logits.Mean.Add(logits.Var().Times(0.5)).LogSumExp(n).Repeat(n))
}

// drawChoice picks one of each run of n by the Gumbel-max trick, and marks it with a 1.
func drawChoice(logits *expr.Expr, n int, noise model.Noise) *expr.Expr {
	scores := logits.Sub(noise.Uniform(logits.Size()).Log().Neg().Log())
	return scores.Less(scores.MaxAcross(n).Repeat(n)).Neg().Plus(1)
}
