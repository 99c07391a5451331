package expr_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/expr/exprtest"
)

// expectSameSums checks that both ways of summing e over the rows give the same values and derivatives.
func expectSameSums(t *testing.T, what string, rows int, values map[*expr.Expr][]float64, inputs []*expr.Expr, e *expr.Expr) {
	t.Helper()
	r := rand.New(rand.NewPCG(2, 0))
	weight, coefficients := e.Builder().Input("weight", 1, true), e.Builder().Const(normal(r, e.Size())...)
	values[weight] = normal(r, rows)
	results := func(sum *expr.Expr) [][]float64 {
		return expr.Evaluate(rows, values, append(expr.Gradient(sum.Mul(coefficients).Sum(), append(inputs, weight)...), sum)...)
	}
	want := results(e.Mul(weight).SumRows())
	for i, got := range results(e.WeightedSumRows(weight)) {
		expect(t, fmt.Sprint(what, ", result ", i), got, want[i])
	}
}

func TestWeightedSumRows(t *testing.T) {
	for seed := range uint64(150) {
		c := exprtest.New(seed, 3, 8, 5)
		x := expr.Concat(c.Parts...)
		gain := c.Inputs[1].Sum()
		linear := gain.Tile(2*x.Size()).MatMul(x.Mul(gain).Neg(), x.Size()).Sub(gain).Add(x.Sum())
		expectSameSums(t, fmt.Sprint("seed ", seed), c.Rows, c.Values, c.Inputs, expr.Concat(x, linear))
	}
}

func TestWeightedSumOfALayersVariance(t *testing.T) {
	const rows = 3
	r := rand.New(rand.NewPCG(3, 0))
	for _, size := range [][3]int{{1, 2, 1}, {1, 2, 30}, {3, 9, 1}, {3, 9, 4}, {3, 4, 40}, {2, 1, 9}} {
		for variant := range 8 {
			k, h, n := size[0], size[1], size[2]
			var b expr.Builder
			s, u := b.Input("s", expr.Triangle(k), variant%2 == 0), b.Input("u", k*h, true)
			weights, shortcut := b.Input("weights", h*n, false), b.Input("shortcut", k*n, false)
			first, slope := b.Input("first", k*h, false), b.Input("slope", h, true)
			inputs, values := []*expr.Expr{s, u, weights, shortcut, first, slope}, map[*expr.Expr][]float64{}
			for _, in := range inputs {
				values[in] = normal(r, rows*in.Size())
			}
			if variant >= 4 {
				u = first.Mul(slope.Tanh().Tile(k))
			}
			jacobian := u.MatMul(weights, h).Add(shortcut.Times(float64(variant / 2 % 2)))
			expectSameSums(t, fmt.Sprint(size, variant), rows, values, inputs, expr.Quadratic(s, jacobian))
		}
	}
}
