// Package tiletest runs compiled programs in tests, and checks them against the definition of each operation.
package tiletest

import (
	"context"
	"slices"
	"testing"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/expr/exprtest"
)

// Runner is a program that reads and writes row-major values.
type Runner struct {
	tile.Runner
	path    simd.Path
	values  map[*expr.Expr][]float64
	results [][]float64
}

// NewRunner compiles a program, or fails the test.
func NewRunner(t testing.TB, inputs, outputs []*expr.Expr, o tile.Options) *Runner {
	t.Helper()
	r := &Runner{path: o.Path, results: make([][]float64, len(outputs))}
	r.RowAt = func(n, lane int) (int, bool) { return n*tile.Lanes + lane, true }
	for _, in := range inputs {
		if in.PerRow() {
			r.InputRows(in.Name(), in.Size(), func(row int) []float64 { return r.values[in][row*in.Size():] })
		} else {
			r.Input(in.Name(), in.Size(), false, func(_, _ int) []float64 { return r.values[in] })
		}
	}
	r.Inputs = inputs // of the caller's builder
	for i, out := range outputs {
		r.OutputRows(out, &r.results[i])
	}
	if err := r.Compile(o); err != nil {
		t.Fatal(err)
	}
	return r
}

// Run is [expr.Evaluate] by way of the program, for whole tiles of rows.
func (r *Runner) Run(rows int, values map[*expr.Expr][]float64) [][]float64 {
	r.values = values
	for i, out := range r.Outputs {
		r.results[i] = make([]float64, out.Size())
		if out.PerRow() {
			r.results[i] = make([]float64, rows*out.Size())
		}
	}
	passes := tile.NewPasses(r.path, rows/tile.Lanes, 2)
	defer passes.Start(1)()
	passes.Run(context.Background(), &r.Runner, 0, nil)
	return r.results
}

// Random is a seeded random program: a cost with its gradients, and outputs of every other kind.
func Random(seed uint64, steps, largest int) (c *exprtest.Case, inputs, outputs []*expr.Expr) {
	c = exprtest.New(seed, 3*tile.Lanes, steps, largest)
	outputs = append(expr.Gradient(c.Cost, c.Inputs...), c.Cost, c.Cost.Tanh(), c.Cost, c.Inputs[0], c.Inputs[1].Zero())
	return c, append(slices.Clone(c.Inputs), c.Group), append(outputs, c.Parts[len(c.Parts)-3:]...)
}

// Expect runs the program twice, so that anything left over from the first run shows, and fails the test unless it
// gives the wanted values to 1e-10.
func (r *Runner) Expect(t testing.TB, c *exprtest.Case, want [][]float64) {
	t.Helper()
	for range 2 {
		for i, got := range r.Run(c.Rows, c.Values) {
			if !slices.EqualFunc(got, want[i], func(a, b float64) bool { return exprtest.Near(a, b, 1e-10) }) {
				t.Fatalf("output %d is\n%v, want\n%v", i, got, want[i])
			}
		}
	}
}
