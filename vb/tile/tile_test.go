package tile_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/expr/exprtest"
	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
)

// runner runs a program on whole arrays whose rows lie one after another, a worker for each tile.
type runner struct {
	inputs, outputs []*expr.Expr
	program         *tile.Program
	machine         *tile.Machine
	worker          *tile.Worker
	in, out         [][]float64
	sums            []float64
}

func newRunner(t testing.TB, inputs, outputs []*expr.Expr, o tile.Options) *runner {
	t.Helper()
	p, err := tile.Compile(inputs, outputs, o)
	if err != nil {
		t.Fatal(err)
	}
	room := func(of []*expr.Expr) (slices [][]float64) {
		for _, e := range of {
			slices = append(slices, make([]float64, e.Size()*tile.Lanes))
		}
		return slices
	}
	m := p.NewMachine()
	return &runner{inputs, outputs, p, m, m.NewWorker(), room(inputs), room(outputs), make([]float64, p.Sums())}
}

func (r *runner) run(rows int, values map[*expr.Expr][]float64) [][]float64 {
	for i, e := range r.inputs {
		copy(r.in[i], values[e])
	}
	r.machine.Before(r.in)
	results, total := make([][]float64, len(r.outputs)), make([]float64, len(r.sums))
	for first := 0; first < rows; first += tile.Lanes {
		for i, e := range r.inputs {
			for at := 0; e.PerRow() && at < len(r.in[i]); at++ {
				r.in[i][at] = values[e][(first+at%tile.Lanes)*e.Size()+at/tile.Lanes]
			}
		}
		r.worker.Run(r.in, r.out)
		for i, e := range r.outputs {
			for at := 0; e.PerRow() && at < len(r.out[i]); at++ {
				results[i] = append(results[i], r.out[i][at%e.Size()*tile.Lanes+at/e.Size()])
			}
		}
		if first > 0 { // the first two tiles are flushed together
			r.worker.Flush(r.sums)
			simd.Go.Axpy(total, total, 1, r.sums)
		}
	}
	r.machine.After(total, r.out)
	for i, e := range r.outputs {
		if !e.PerRow() {
			results[i] = r.out[i][:e.Size()]
		}
	}
	return results
}

func randomProgram(seed uint64, steps, largest int) (c *exprtest.Case, inputs, outputs []*expr.Expr) {
	c = exprtest.New(seed, 3*tile.Lanes, steps, largest)
	outputs = append(expr.Gradient(c.Cost, c.Inputs...), c.Cost, c.Cost.Tanh(), c.Cost, c.Inputs[0], c.Inputs[1].Zero())
	return c, append(slices.Clone(c.Inputs), c.Group), append(outputs, c.Parts[len(c.Parts)-3:]...)
}

func TestProgramsMatchTheDefinition(t *testing.T) {
	for seed := range uint64(240) {
		c, inputs, outputs := randomProgram(seed, 3+int(seed%20), []int{1, 3, 7, 12, 20, 45}[seed%6])
		want := expr.Evaluate(c.Rows, c.Values, outputs...)
		for _, path := range simd.Available() {
			for _, bare := range []bool{false, true} {
				r := newRunner(t, inputs, outputs, tile.Options{Path: path, Bare: bare})
				for range 2 { // nothing may be left over from the first run
					for i, got := range r.run(c.Rows, c.Values) {
						if !slices.EqualFunc(got, want[i], func(a, b float64) bool { return exprtest.Near(a, b, 1e-10) }) {
							t.Fatalf("seed %d, %v, bare %v: output %d is\n%v, want\n%v", seed, path, bare, i, got, want[i])
						}
					}
				}
			}
		}
	}
}

func TestRunningAllocatesNothing(t *testing.T) {
	_, inputs, outputs := randomProgram(1, 100, 9)
	for _, path := range simd.Available() {
		r := newRunner(t, inputs, outputs, tile.Options{Path: path})
		if n := testing.AllocsPerRun(3, func() {
			r.machine.Before(r.in)
			r.worker.Run(r.in, r.out)
			r.worker.Flush(r.sums)
			r.machine.After(r.sums, r.out)
		}); n != 0 {
			t.Errorf("%v: %v allocations", path, n)
		}
	}
}

func TestOutputsMayOverwriteInputs(t *testing.T) {
	var b expr.Builder
	x, y, unused := b.Input("x", 1, true), b.Input("y", 1, true), b.Input("unused", 1, false)
	r := newRunner(t, []*expr.Expr{x, y, unused}, []*expr.Expr{y, x.Add(y)}, tile.Options{Path: simd.Best()})
	r.in[0][5], r.in[1][5], r.in[2] = 2, 3, nil
	r.machine.Before(r.in)
	r.worker.Run(r.in, r.in)
	if r.in[0][5] != 3 || r.in[1][5] != 5 {
		t.Errorf("got %v and %v, want 3 and 5", r.in[0][5], r.in[1][5])
	}
}

func TestCompileRefuses(t *testing.T) {
	b := expr.Builder{Scope: "centred"}
	x, huge := b.Input("x", 2, true), b.Input("huge", 1<<40, true)
	for want, output := range map[string]*expr.Expr{
		"centred: a value for each row depends on a sum": x.Sub(x.SumRows()),
		`needs the input "other"`:                        b.Input("other", 1, false),
		"too large":                                      huge.Exp(),
	} {
		_, err := tile.Compile([]*expr.Expr{x, huge}, []*expr.Expr{output}, tile.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	_, inputs, outputs := randomProgram(1, 110, 12)
	for b.Loop() {
		if _, err := tile.Compile(inputs, outputs, tile.Options{Path: simd.Best()}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(expr.Order(outputs...))), "expressions")
}
