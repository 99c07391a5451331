package cases

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr/exprtest"
	"example.com/ensemble/vb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// learn starts an engine and runs it for the sweeps that the options give.
func (c Case) learn(t *testing.T, rows int, o vb.Options) *vb.Engine {
	g, data, err := c.Build(rows)
	must(t, err)
	o.Tolerance = vb.Never
	e, err := engine.New(g, data, o.ForEngine())
	must(t, err)
	must(t, e.Start(rand.New(rand.NewPCG(1, 0))))
	_, err = e.Run(context.Background(), engine.Stage{Name: "learning"})
	must(t, err)
	return e
}

// Compare checks that the kernels run, and that they give the bare interpreter's cost, and its means and precisions
// after sweeps that follow the gradients.
func (c Case) Compare(t *testing.T, kernels, ofAnotherGraph tile.Kernels) {
	outcome := func(e *vb.Engine) []float64 {
		numbers := fits.Of(e).Trace
		for _, b := range e.Posterior() {
			numbers = slices.Concat(numbers, b.Mean, b.Precision)
		}
		return numbers
	}
	const sweeps = 4
	for _, rows := range []int{7, 150} {
		want := outcome(c.learn(t, rows, vb.Options{Sweeps: sweeps, Bare: true, Path: "go"}))
		if !(want[sweeps-1] < want[0]) {
			t.Errorf("%s: the cost did not fall, so no gradient was tested", c.Name)
		}
		for _, path := range simd.Available() {
			e := c.learn(t, rows, vb.Options{Sweeps: sweeps, Kernels: kernels, Path: path.String()})
			for i, got := range outcome(e) {
				if !exprtest.Near(got, want[i], 1e-10) {
					t.Fatalf("%s, %d rows, %v: number %d is %v, want %v", c.Name, rows, path, i, got, want[i])
				}
			}
			for _, p := range e.Programs() {
				loops, err := tile.Loops(p.Outputs)
				must(t, err)
				for _, l := range loops {
					if _, found := kernels.Loop(l.Body.Fingerprint()); !found {
						t.Fatalf("%s, %d rows: the kernels lack the loop %v", c.Name, rows, l.Body)
					}
				}
			}
		}
	}
	g, data, err := c.Build(9)
	must(t, err)
	if _, err := engine.New(g, data, engine.Options{Kernels: ofAnotherGraph}); err == nil {
		t.Errorf("%s took another graph's kernels", c.Name)
	}
}

// Time prints the nanoseconds of a sweep over 1000 rows on one thread: bare, with the built-in loops, and with the
// kernels. Each is the least of several medians.
func (c Case) Time(t *testing.T, kernels tile.Kernels) {
	options := []vb.Options{{Bare: true}, {}, {Kernels: kernels}}
	medians := make([][]time.Duration, len(options))
	for range 5 {
		for i, o := range options {
			var times []time.Duration
			last := time.Now()
			o.Sweeps, o.Threads, o.Report = 60, 1, func(vb.Progress) { times, last = append(times, time.Since(last)), time.Now() }
			c.learn(t, 1000, o)
			slices.Sort(times)
			medians[i] = append(medians[i], times[len(times)/2])
		}
	}
	fmt.Printf("%d %d %d\n", slices.Min(medians[0]), slices.Min(medians[1]), slices.Min(medians[2]))
}
