package expr_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/expr/exprtest"
)

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for seed := range uint64(400) {
		c := exprtest.New(seed, 3, 2+int(seed%14), 1+int(seed%7))
		r := rand.New(rand.NewPCG(seed, 1))
		for i, gradient := range expr.Evaluate(c.Rows, c.Values, expr.Gradient(c.Cost, c.Inputs...)...) {
			in := c.Inputs[i]
			start, direction := c.Values[in], normal(r, len(gradient))
			want := fd.Derivative(func(step float64) float64 {
				c.Values[in] = floats.AddScaledTo(make([]float64, len(start)), start, step, direction)
				return expr.Evaluate(c.Rows, c.Values, c.Cost)[0][0]
			}, 0, &fd.Settings{Formula: fd.Central, Step: 1e-6})
			c.Values[in] = start
			if got := floats.Dot(gradient, direction); !exprtest.Near(got, want, 1e-6) {
				t.Errorf("seed %d, %s: the derivative is %v, want %v", seed, in.Name(), got, want)
			}
		}
	}
}

func normal(r *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = r.NormFloat64()
	}
	return values
}

func positiveDefinite(r *rand.Rand, n int) (full *mat.SymDense, packed []float64) {
	full = &mat.SymDense{}
	full.SymOuterK(1, mat.NewDense(n, 2*n, normal(r, 2*n*n)))
	for i := range n {
		for j := range i + 1 {
			packed = append(packed, full.At(i, j))
		}
	}
	return full, packed
}

func expect(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-10) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestSymmetricMatricesMatchGonum(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, n := range []int{1, 2, 3, 8, 12, 13, 24, 25, 51} {
		for _, perRow := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}} {
			const width = 3
			var b expr.Builder
			s, j := b.Input("s", expr.Triangle(n), perRow[0]), b.Input("j", n*width, perRow[1])
			full, packed := positiveDefinite(r, n)
			jacobian := mat.NewDense(n, width, normal(r, n*width))
			inverse, pivots := s.Inverse()
			got := expr.Evaluate(1, map[*expr.Expr][]float64{s: packed, j: jacobian.RawMatrix().Data},
				inverse.Unpack(), pivots, s.Pivots(), expr.Quadratic(s, j))

			var wantInverse mat.Dense
			var factor mat.Cholesky
			if err := wantInverse.Inverse(full); err != nil || !factor.Factorize(full) {
				t.Fatal("the test's matrix is singular")
			}
			var wantPivots, wantQuadratic []float64
			for i := range n {
				wantPivots = append(wantPivots, math.Pow(factor.RawU().At(i, i), 2))
			}
			for i := range width {
				wantQuadratic = append(wantQuadratic, mat.Inner(jacobian.ColView(i), full, jacobian.ColView(i)))
			}
			for i, want := range [][]float64{wantInverse.RawMatrix().Data, wantPivots, wantPivots, wantQuadratic} {
				expect(t, fmt.Sprintf("order %d, per row %v, result %d", n, perRow, i), got[i], want)
			}
		}
	}
}

func TestExactValues(t *testing.T) {
	var b expr.Builder
	x, row, group := b.Input("x", 6, false), b.Input("row", 2, true), b.Input("group", 1, true)
	values := map[*expr.Expr][]float64{x: {1, 2, 3, 4, 5, 6}, row: {1, 2, 10, 20}, group: {2, 0}}
	left, right := x.Slice(0, 2).Scatter([]int{0, 2}, 4), x.Slice(4, 5).Scatter([]int{3}, 4)
	for i, c := range []struct {
		e    *expr.Expr
		want []float64
	}{
		{x.Transpose(2, 3), []float64{1, 4, 2, 5, 3, 6}},
		{x.MatMul(x, 3), []float64{22, 28, 49, 64}},
		{row.MatMul(x, 2), []float64{9, 12, 15, 90, 120, 150}},
		{row.MatMul(row, 1), []float64{1, 2, 2, 4, 100, 200, 200, 400}},
		{x.SumAcross(3), []float64{6, 15}},
		{x.SumDown(3).Sum(), []float64{21}},
		{x.MaxAcross(2).Min(b.Const(5)), []float64{2, 4, 5}},
		{x.Times(1000).LogSumExp(3), []float64{3000, 6000}},
		{x.Diagonal().Equal(b.Const(3)), []float64{0, 1, 0}},
		{x.Slice(0, 2).Repeat(2).Square().Plus(1), []float64{2, 2, 5, 5}},
		{x.Lookup(group, 2), []float64{5, 6, 1, 2}},
		{expr.Concat(row, x.Column(5, 6)).Neg().SumRows(), []float64{-11, -22, -12}},
		{left.Add(right), []float64{1, 0, 2, 5}},
		{left.Add(left), []float64{2, 0, 4, 0}},
		{x.Neg().Sub(x.Neg().Neg()).Times(2).Times(0.25), []float64{-1, -2, -3, -4, -5, -6}},
		{expr.Gradient(x.Mul(x.Frozen()).Sum(), x)[0], values[x]},
		{expr.Gradient(row.Sum().SumRows(), row)[0], []float64{1, 1, 1, 1}},
	} {
		expect(t, fmt.Sprint("case ", i), expr.Evaluate(2, values, c.e)[0], c.want)
	}
}

func TestEqualExpressionsAreShared(t *testing.T) {
	var b expr.Builder
	x, y := b.Input("x", 6, true), b.Input("y", 6, true)
	for i, pair := range [][2]*expr.Expr{
		{x.Add(y).Exp(), y.Add(x).Exp()},
		{x.Transpose(2, 3).Transpose(3, 2), x},
		{expr.Concat(x, y).Slice(6, 12), y},
		{x.Times(1).Plus(0).Neg().Neg(), x},
		{b.Const(1, 2).Times(2), b.Const(2, 4)},
	} {
		if pair[0] != pair[1] {
			t.Errorf("pair %d differs", i)
		}
	}
	if !slices.Equal(expr.Order(x.Frozen()), []*expr.Expr{x}) {
		t.Error("freezing costs work")
	}
}

func TestMisfitsPanicWithSizeError(t *testing.T) {
	var b expr.Builder
	x, y := b.Input("x", 6, false), b.Input("y", 4, false)
	for i, misfit := range []func(){
		func() { x.Add(y) },
		func() { x.MatMul(y, 4) },
		func() { x.Slice(4, 7) },
		func() { x.Slice(4, 2) },
		func() { x.SumAcross(4) },
		func() { x.Scatter([]int{0, 1, 2, 3, 4, 9}, 6) },
		func() { y.Inverse() },
	} {
		func() {
			defer func() {
				if _, ok := recover().(expr.SizeError); !ok {
					t.Errorf("case %d did not panic with a SizeError", i)
				}
			}()
			misfit()
		}()
	}
}

func Example() {
	var b expr.Builder
	x, mean := b.Input("x", 1, true), b.Input("mean", 1, false)
	cost := x.Sub(mean).Square().Times(0.5).SumRows()
	values := map[*expr.Expr][]float64{x: {1, 2, 6}, mean: {2}}
	fmt.Println(expr.Evaluate(3, values, cost, expr.Gradient(cost, mean)[0]))
	// Output: [[8.5] [-3]]
}
