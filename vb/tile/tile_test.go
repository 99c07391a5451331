package tile_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
	"example.com/ensemble/vb/tile/tiletest"
)

func TestProgramsMatchTheDefinition(t *testing.T) {
	for seed := range uint64(240) {
		c, inputs, outputs := tiletest.Random(seed, 3+int(seed%20), []int{1, 3, 7, 12, 20, 45}[seed%6])
		want := expr.Evaluate(c.Rows, c.Values, outputs...)
		for _, path := range simd.Available() {
			for _, bare := range []bool{false, true} {
				t.Run(fmt.Sprint(seed, path, bare), func(t *testing.T) {
					tiletest.NewRunner(t, inputs, outputs, tile.Options{Path: path, Bare: bare}).Expect(t, c, want)
				})
			}
		}
	}
}

func TestRunningAllocatesNothing(t *testing.T) {
	_, inputs, outputs := tiletest.Random(1, 100, 9)
	for _, path := range simd.Available() {
		r := tiletest.NewRunner(t, inputs, outputs, tile.Options{Path: path})
		if n := testing.AllocsPerRun(3, func() {
			r.Machine.Before(r.In)
			r.Worker.Run(r.In, r.Out)
			r.Worker.Flush(r.Sums)
			r.Machine.After(r.Sums, r.Out)
		}); n != 0 {
			t.Errorf("%v: %v allocations", path, n)
		}
	}
}

func TestOutputsMayOverwriteInputs(t *testing.T) {
	var b expr.Builder
	x, y, unused := b.Input("x", 1, true), b.Input("y", 1, true), b.Input("unused", 1, false)
	r := tiletest.NewRunner(t, []*expr.Expr{x, y, unused}, []*expr.Expr{y, x.Add(y)}, tile.Options{Path: simd.Best()})
	r.In[0][5], r.In[1][5], r.In[2] = 2, 3, nil
	r.Machine.Before(r.In)
	r.Worker.Run(r.In, r.In)
	if r.In[0][5] != 3 || r.In[1][5] != 5 {
		t.Errorf("got %v and %v, want 3 and 5", r.In[0][5], r.In[1][5])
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
	_, inputs, outputs := tiletest.Random(1, 110, 12)
	for b.Loop() {
		if _, err := tile.Compile(inputs, outputs, tile.Options{Path: simd.Best()}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(expr.Order(outputs...))), "expressions")
}
