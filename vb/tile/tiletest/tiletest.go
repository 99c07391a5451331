// Package tiletest runs compiled programs in tests, and checks them against the definition of each operation.
package tiletest

import (
	"slices"
	"testing"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/expr/exprtest"
	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
)

// Runner is a program with the memory to run it on one goroutine.
type Runner struct {
	Program *tile.Program
	Machine *tile.Machine
	Worker  *tile.Worker
	In, Out [][]float64
	Sums    []float64

	inputs, outputs []*expr.Expr
}

// NewRunner compiles a program, or fails the test.
func NewRunner(t testing.TB, inputs, outputs []*expr.Expr, o tile.Options) *Runner {
	t.Helper()
	p, err := tile.Compile(inputs, outputs, o)
	if err != nil {
		t.Fatal(err)
	}
	room := func(of []*expr.Expr) (arrays [][]float64) {
		for _, e := range of {
			arrays = append(arrays, make([]float64, e.Size()*tile.Lanes))
		}
		return arrays
	}
	m := p.NewMachine()
	return &Runner{p, m, m.NewWorker(), room(inputs), room(outputs), make([]float64, p.Sums()), inputs, outputs}
}

// Run is [expr.Evaluate] by way of the program, for no rows or at least two whole tiles.
func (r *Runner) Run(rows int, values map[*expr.Expr][]float64) [][]float64 {
	for i, e := range r.inputs {
		copy(r.In[i], values[e])
	}
	r.Machine.Before(r.In)
	results, total := make([][]float64, len(r.outputs)), make([]float64, len(r.Sums))
	for first := 0; first < rows; first += tile.Lanes {
		for i, e := range r.inputs {
			for at := 0; e.PerRow() && at < len(r.In[i]); at++ {
				r.In[i][at] = values[e][(first+at%tile.Lanes)*e.Size()+at/tile.Lanes]
			}
		}
		r.Worker.Run(r.In, r.Out)
		for i, e := range r.outputs {
			for at := 0; e.PerRow() && at < len(r.Out[i]); at++ {
				results[i] = append(results[i], r.Out[i][at%e.Size()*tile.Lanes+at/e.Size()])
			}
		}
		if first > 0 { // the first two tiles are flushed together
			r.Worker.Flush(r.Sums)
			simd.Go.Axpy(total, total, 1, r.Sums)
		}
	}
	r.Machine.After(total, r.Out)
	for i, e := range r.outputs {
		if !e.PerRow() {
			results[i] = r.Out[i][:e.Size()]
		}
	}
	return results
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
