// Package exprtest makes seeded random expressions, for testing whatever differentiates or runs them.
package exprtest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"example.com/ensemble/model/expr"
)

const groups = 3

// Case is a random computation, with values for its inputs.
type Case struct {
	Rows   int
	Group  *expr.Expr   // a per-row input of group numbers
	Inputs []*expr.Expr // the inputs that can be varied
	Values map[*expr.Expr][]float64
	Parts  []*expr.Expr // expressions of all kinds
	Cost   *expr.Expr   // a global scalar that depends on all the parts

	builder expr.Builder
	random  *rand.Rand
	largest int
}

// New makes a computation of about the given number of steps, on vectors of up to about the given size.
func New(seed uint64, rows, steps, largest int) *Case {
	c := &Case{Rows: rows, Values: map[*expr.Expr][]float64{}, random: rand.New(rand.NewPCG(seed, 0)), largest: largest}
	c.Group = c.builder.Input("group", 1, true)
	for range rows {
		c.Values[c.Group] = append(c.Values[c.Group], float64(c.random.IntN(groups)))
	}
	c.Parts = []*expr.Expr{c.input(c.size(), true), c.input(c.size(), false)}
	for i := range steps {
		c.builder.Scope = fmt.Sprint("part ", i/4)
		c.Parts = append(c.Parts, c.step())
	}
	c.Cost = c.builder.Const(0)
	for _, part := range c.Parts {
		term := part.Mul(c.constant(part.Size()))
		if term.PerRow() && c.random.IntN(2) == 0 {
			term = term.SumRows()
		}
		if term = term.Sum(); term.PerRow() {
			term = term.SumRows()
		}
		c.Cost = c.Cost.Add(term)
	}
	return c
}

// Near reports whether two numbers differ by at most the tolerance, relative to the larger of 1 and the second.
func Near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}

func (c *Case) size() int { return 1 + c.random.IntN(c.largest) }

func (c *Case) numbers(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = 2*c.random.Float64() - 1
	}
	return values
}

func (c *Case) constant(size int) *expr.Expr { return c.builder.Const(c.numbers(size)...) }

func (c *Case) input(size int, perRow bool) *expr.Expr {
	in := c.builder.Input(fmt.Sprint("input ", len(c.Inputs)), size, perRow)
	if perRow {
		size *= c.Rows
	}
	c.Inputs, c.Values[in] = append(c.Inputs, in), c.numbers(size)
	return in
}

func (c *Case) index(n, limit int) []int {
	return expr.Table(n, func(int) int { return c.random.IntN(limit) })
}

// recent picks a part, most often one of the last.
func (c *Case) recent() *expr.Expr {
	return c.Parts[len(c.Parts)-1-c.random.IntN(1+c.random.IntN(len(c.Parts)))]
}

// sized returns some expression of the given size.
func (c *Case) sized(size int) *expr.Expr {
	switch e, choice := c.recent(), c.random.IntN(8); {
	case choice == 0:
		return c.input(size, c.random.IntN(2) == 0)
	case choice == 1:
		return c.builder.Fill(float64(c.random.IntN(4)-1), size)
	case choice == 2:
		return c.input(size, false).Spread()
	case e.Size() == size:
		return e
	case size%e.Size() == 0:
		return e.Tile(size / e.Size())
	default:
		return e.Take(c.index(size, e.Size()))
	}
}

func (c *Case) step() *expr.Expr {
	x := c.recent()
	n := x.Size()
	positive := func() *expr.Expr { return x.Square().Plus(0.5) }
	side := func() int { return 1 + c.random.IntN(1+c.random.IntN(c.largest)) }
	steps := []func() *expr.Expr{
		func() *expr.Expr { return x.Add(c.sized(n)) },
		func() *expr.Expr { return c.sized(n).Sub(x) },
		func() *expr.Expr { return x.Mul(c.sized(n)).Add(c.sized(1)).Asinh() },
		func() *expr.Expr { return c.sized(n).Div(positive()) },
		func() *expr.Expr { return x.Max(c.input(n, false)).Min(c.input(1, true)) },
		func() *expr.Expr { return x.Less(c.constant(n)).Select(c.sized(n), c.sized(n)) },
		func() *expr.Expr { return x.Neg().Softplus() },
		func() *expr.Expr { return x.Tanh().Exp() },
		func() *expr.Expr { return positive().Log().Sub(positive().Sqrt()) },
		func() *expr.Expr { return x.NormalCDF().Plus(0.5).LogGamma() },
		func() *expr.Expr { return x.Tile(2).LogSumExp(n) },
		func() *expr.Expr { return expr.Concat(x, c.recent(), c.constant(1)).Take(c.index(c.size(), n+2)) },
		func() *expr.Expr { return x.Slice(0, (n+1)/2).Repeat(2) },
		func() *expr.Expr { size := c.size(); return x.Scatter(c.index(n, size), size) },
		func() *expr.Expr { return c.input(groups*n, false).Tanh().Lookup(c.Group, n).Mul(x) },
		func() *expr.Expr {
			k := side()
			return c.sized(k*side()).MatMul(c.sized(k*side()), k).Asinh()
		},
		func() *expr.Expr {
			d := expr.Dims{Batch: 1 + c.random.IntN(2), I: side(), K: side(), J: side()}
			return c.sized(d.Batch*d.I*d.K).BatchMatMul(c.sized(d.Batch*d.K*d.J).Transpose(d.J, d.K), d).Tanh()
		},
		func() *expr.Expr {
			k := 1 + c.random.IntN(4)
			return expr.Quadratic(c.sized(expr.Triangle(k)), c.sized(k*side())).Asinh()
		},
	}
	made := steps[c.random.IntN(len(steps))]()
	if made.Size() > 4*c.largest {
		return made.Scatter(c.index(made.Size(), c.largest), c.largest).Asinh()
	}
	return made
}
