package nodes

import (
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

func init() { model.Register[categorical]() }

// Categorical is a class, counted from 0, whose probabilities are the softmax of the logits' last dimension.
func Categorical(logits *model.Var) model.Law { return law(categorical{}, logits) }

type categorical struct{}

func (categorical) Kind() string { return "categorical" }

func (categorical) Shape(in []model.Shape) (model.Shape, error) {
	shape, err := commonShape(in, 1)
	if err == nil && shape.Last() < 2 {
		err = fmt.Errorf("it needs one logit for each of at least two classes, not the shape (%v)", shape)
	}
	return shape.Outer(), err
}

func (categorical) Check(value float64, in []model.Shape) error {
	if n := in[0].Last(); value != math.Floor(value) || value < 0 || value >= float64(n) {
		return fmt.Errorf("with %d logits a class is a whole number from 0 to %d, or one of %d labels, not %v", n, n-1, n, value)
	}
	return nil
}

// classes gives the logits of each element, and the class to which each belongs.
func (categorical) classes(dims []int, logits model.Moments) (wide model.Moments, class *expr.Expr, n int) {
	n = logits.Shape().Last()
	wide = logits.Stretch(append(slices.Clip(dims), n))
	return wide, counting(logits.Mean.Builder(), n).Tile(wide.Size() / n), n
}

// counting is 0, 1, ..., n-1.
func counting(b *expr.Builder, n int) *expr.Expr {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(i)
	}
	return b.Const(numbers...)
}

// contrastVariances are the variances of c - p . c, with p the softmax of the mean logits. Unlike the logits' own,
// they leave out a shift of all logits together, which changes no probability.
func contrastVariances(logits model.Moments, n int) *expr.Expr {
	return centred(logits.Shared(), softmax(logits.Mean, n), n).Var().AtLeast(0)
}

// logProbabilities bounds E[log softmax(c)] from below by E[c] - logsumexp(E[c] + V[c - p . c]/2). That holds for any
// p which sums to 1, and for the softmax it is exact to first order in the variances.
func logProbabilities(logits model.Moments, n int) *expr.Expr {
	return logits.Mean.Sub(logits.Mean.Add(contrastVariances(logits, n).Times(0.5)).LogSumExp(n).Repeat(n))
}

// Cost is -E[log softmax(logits)] of the class seen.
func (c categorical) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	logits, class, n := c.classes(x.Dims, in[0])
	return logProbabilities(logits, n).Mul(class.Equal(x.Mean.Repeat(n))).SumAcross(n).Neg()
}

// Predict gives the moments of the class's number. A class's probability is taken as 1 over the sum, for all
// classes, of its expected odds against them: 1 / p = 1 + sum of (1 / E[logistic(difference)] - 1).
func (c categorical) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	logits, class, n := c.classes(dims, in[0])
	logits, pairs := logits.Shared(), logits.Size()*n
	own := logits.Take(expr.Table(pairs, func(i int) int { return i / n }))
	wins, _ := logistic(own.Sub(logits.Take(expr.Table(pairs, func(i int) int { return i/(n*n)*n + i%n }))))
	p := wins.AtLeast(1e-300).Reciprocal().Plus(-1).SumAcross(n).Reciprocal()
	p = p.Div(p.SumAcross(n).Repeat(n))
	mean = p.Mul(class).SumAcross(n)
	return mean, p.Mul(class.Sub(mean.Repeat(n)).Square()).SumAcross(n)
}

func (c categorical) Draw(dims []int, in []model.Moments, noise model.Noise) *expr.Expr {
	logits, class, n := c.classes(dims, in[0])
	return drawChoice(logits.Mean, n, noise).Mul(class).SumAcross(n)
}
