package tile_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/internal/tile/tiletest"
	"example.com/ensemble/model/expr"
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
	c, inputs, outputs := tiletest.Random(1, 100, 9)
	for _, path := range simd.Available() {
		r := tiletest.NewRunner(t, inputs, outputs, tile.Options{Path: path})
		r.Run(c.Rows, c.Values)
		passes := tile.NewPasses(path, c.Rows/tile.Lanes, 2)
		stop := passes.Start(1)
		if n := testing.AllocsPerRun(3, func() { passes.Run(t.Context(), &r.Runner, 0, nil) }); n != 0 {
			t.Errorf("%v: %v allocations", path, n)
		}
		stop()
	}
}

func TestOutputsMayOverwriteInputsAndForksKeepTheirOwnGlobals(t *testing.T) {
	var r tile.Runner
	xs, ys, gain := make([]float64, tile.Lanes), make([]float64, tile.Lanes), []float64{1}
	x, y := r.Input("x", 1, true, tile.At(xs)), r.Input("y", 1, true, tile.At(ys))
	r.Output(y, tile.At(xs))
	r.Output(x.Add(y).Mul(r.Input("gain", 1, false, tile.At(gain))), tile.At(ys))
	if err := r.Compile(tile.Options{Path: simd.Best()}); err != nil {
		t.Fatal(err)
	}
	r.Before()
	fork := r.Fork()
	gain[0] = 10
	fork.Before()
	xs[5], ys[5] = 2, 3
	r.Run(0, 0)
	fork.Run(0, 0)
	if xs[5] != 5 || ys[5] != 80 {
		t.Errorf("got %v and %v, want 5 and 80", xs[5], ys[5])
	}
}

func TestPassesGiveTheSameBitsOnAnyThreadsAndStopWithTheContext(t *testing.T) {
	const tiles = 50
	sum := func(ctx context.Context, threads int) float64 {
		r := tile.Runner{RowAt: func(n, lane int) (int, bool) { return n*tile.Lanes + lane, true }}
		total := make([]float64, 1)
		x := r.InputRows("x", 1, func(row int) []float64 { return []float64{float64(row + 1)} })
		r.OutputRows(x.Log().SumRows(), &total)
		if err := r.Compile(tile.Options{Path: simd.Best(), Threads: threads}); err != nil {
			t.Fatal(err)
		}
		passes := tile.NewPasses(simd.Best(), tiles, 7)
		defer passes.Start(threads)()
		passes.Run(ctx, &r, 0, nil)
		return total[0]
	}
	want, _ := math.Lgamma(tiles*tile.Lanes + 1)
	if one, three := sum(t.Context(), 1), sum(t.Context(), 3); one != three || math.Abs(one-want) > 1e-9 {
		t.Errorf("one thread gives %v and three %v, want %v", one, three, want)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := sum(ended, 2); got != 0 {
		t.Errorf("tiles that sum to %v were run after the context had ended", got)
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
