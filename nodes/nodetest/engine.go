package nodetest

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// checkGradients compares the derivatives of the observation's cost, for each input's means and variances, with
// central differences along a random direction.
func (t trial) checkGradients(e *vb.Engine) {
	t.Helper()
	g := e.Graph()
	if g.HasDelays() {
		return // the engine adds up the derivatives for each lag outside the node's maths
	}
	total := func(v *vb.View) *expr.Expr { return v.Total(v.Cost(g.Var("y")).Sum()) }
	for i := range t.Inputs {
		in := g.Var(fmt.Sprint("input", i))
		found, err := e.Query(func(v *vb.View) []*expr.Expr {
			m := v.Moments(in)
			mean, variance := m.Mean, m.Var()
			return append(expr.Gradient(total(v), mean, variance), mean, variance)
		})
		t.must(err)
		gradients, point := found[:2], found[2:]
		for part, name := range []string{"means", "variances"} {
			const step = 1e-5
			direction, slope := t.normals(len(point[part])), 0.0
			for _, side := range []float64{step, -step, 0} {
				moved := [][]float64{slices.Clone(point[0]), slices.Clone(point[1])}
				floats.AddScaled(moved[part], side, direction)
				for j, variance := range moved[1] {
					moved[1][j] = math.Sqrt(variance)
				}
				t.must(e.Set(in.Name, moved[0], moved[1]))
				if side != 0 {
					cost, err := e.Query(func(v *vb.View) []*expr.Expr { return []*expr.Expr{total(v)} })
					t.must(err)
					slope += cost[0][0] / (2 * side)
				}
			}
			what := fmt.Sprintf("the gradient for the %s of input %d, against finite differences", name, i)
			t.near(what, floats.Dot(gradients[part], direction), slope, 1e-5*(1+floats.Norm(gradients[part], 2)))
		}
	}
}

// checkPaths learns for a few sweeps on each vector path, with and without fused loops.
func (t trial) checkPaths(g *model.Graph, data *table.Table) {
	t.Helper()
	var first []float64
	for _, path := range simd.Available() {
		for _, bare := range []bool{true, false} {
			e := t.engine(g, data, vb.Options{Path: path.String(), Bare: bare, Sweeps: 3, Tolerance: vb.Never})
			before, err := e.Evaluate()
			t.must(err)
			f, err := e.Complete(t.Context(), engine.Stage{Name: "learning"})
			t.must(err)
			if first == nil {
				first = []float64{before, f.Cost}
			}
			t.near(fmt.Sprintf("the cost on the %v path", path), before, first[0], 1e-9*(1+math.Abs(before)))
			t.near(fmt.Sprintf("the cost after learning on the %v path", path), f.Cost, first[1], 1e-4*(1+math.Abs(before)))
		}
	}
}

// checkSaving starts and learns a fit, and reopens it.
func (t trial) checkSaving(e *vb.Engine) {
	t.Helper()
	before, err := e.Evaluate()
	t.must(err)
	f, err := e.Complete(t.Context(), engine.Stage{Name: "learning", Sweeps: 20})
	t.must(err)
	if !(f.Cost < before) {
		t.Errorf("learning took the cost from %v to %v", before, f.Cost)
	}
	var file bytes.Buffer
	t.must(f.Write(&file))
	opened, err := vb.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
	t.must(err)
	e, err = fits.Restore(opened, vb.Options{})
	t.must(err)
	cost, err := e.Evaluate()
	t.must(err)
	t.near("the cost of the reopened fit (are the node's settings exported fields?)", cost, f.Cost, 1e-9*(1+math.Abs(cost)))
	t.must(e.Start(t.rng))
}

// checkEmptyRow requires the last row, which is all holes, to cost nothing.
func (t trial) checkEmptyRow(y *model.Var, data *table.Table) {
	t.Helper()
	costs, err := t.engine(y.Graph(), data, vb.Options{}).Query(func(v *vb.View) []*expr.Expr { return []*expr.Expr{v.Cost(y).Sum()} })
	t.must(err)
	t.near("the cost of a row of holes", costs[0][rows-1], 0, 1e-12)
}
