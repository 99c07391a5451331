package engine

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/model"
	"example.com/ensemble/nodes"
)

func learnNetwork(t *testing.T, o Options) *Snapshot {
	t.Helper()
	data := curvedTable(rand.New(rand.NewPCG(7, 0)), 700, 5, 0.05)
	return must(Learn(t.Context(), networkGraph(data, 7), data, o))(t)
}

func reopened(t *testing.T, f *Snapshot) *Snapshot {
	t.Helper()
	var file bytes.Buffer
	if err := f.Write(&file); err != nil {
		t.Fatal(err)
	}
	return must(Read(bytes.NewReader(file.Bytes()), int64(file.Len())))(t)
}

func TestTheCostNeverRises(t *testing.T) {
	final := map[Method]float64{}
	for _, method := range []Method{LBFGS, Newton} {
		for _, family := range []Family{Diagonal, Blocks} {
			fit := learnNetwork(t, Options{Method: method, Family: family, Sweeps: 200, Tolerance: Never})
			if len(fit.Trace) != 200 || !slices.IsSortedFunc(fit.Trace, func(a, b float64) int { return int(math.Ceil(b - a)) }) {
				t.Errorf("%s, %s: the cost rose, or there were not 200 sweeps but %d", method, family, len(fit.Trace))
			}
			final[method] = fit.Cost
		}
	}
	if final[LBFGS] >= final[Newton] {
		t.Errorf("the accelerated rule reached %v, and the plain one %v", final[LBFGS], final[Newton])
	}
}

func TestAnyNumberOfThreadsGivesTheSameBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	one := learnNetwork(t, Options{Sweeps: 60, Threads: 1})
	for _, threads := range []int{2, 5} {
		if many := learnNetwork(t, Options{Sweeps: 60, Threads: threads}); !reflect.DeepEqual(many.Posterior, one.Posterior) {
			t.Errorf("%d threads end at %v, and one at %v", threads, many.Cost, one.Cost)
		}
	}
}

func TestEveryPathAgrees(t *testing.T) {
	want := learnNetwork(t, Options{Sweeps: 8, Path: simd.Go.String(), Bare: true}).Cost
	for _, path := range simd.Available() {
		for _, bare := range []bool{false, true} {
			wantNear(t, "the cost on "+path.String(), learnNetwork(t, Options{Sweeps: 8, Path: path.String(), Bare: bare}).Cost, want, 1e-8*math.Abs(want))
		}
	}
}

func TestSavingAndResumingChangesNothing(t *testing.T) {
	for _, method := range []Method{LBFGS, Newton} {
		const total = 90
		whole := learnNetwork(t, Options{Method: method, Sweeps: total, Tolerance: Never})
		fit := learnNetwork(t, Options{Method: method, Sweeps: 3, Tolerance: Never})
		for fit.Sweeps() < total { // often enough to stop at stages' ends and amid refused steps
			fit = must(Resume(t.Context(), reopened(t, fit), Options{Sweeps: 3, Tolerance: Never}))(t)
		}
		if !reflect.DeepEqual(fit.Posterior, whole.Posterior) || !slices.Equal(fit.Trace, whole.Trace) {
			t.Errorf("%s: in pieces the cost ends at %v, and unbroken at %v", method, fit.Cost, whole.Cost)
		}
	}
}

func TestOneSweepDoesNotConverge(t *testing.T) {
	if fit := learnNetwork(t, Options{Sweeps: 1}); fit.Converged || fit.Sweeps() != 1 {
		t.Errorf("converged: %v, after %d sweeps", fit.Converged, fit.Sweeps())
	}
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	data := curvedTable(rand.New(rand.NewPCG(7, 0)), 700, 5, 0.05)
	fit, err := Learn(ctx, networkGraph(data, 7), data, Options{Report: func(p Progress) {
		if p.Sweeps == 25 {
			cancel()
		}
	}})
	cancel()
	if !errors.Is(err, context.Canceled) || fit == nil || fit.Converged {
		t.Fatalf("the error is %v", err)
	}
	wantNear(t, "the cost", fit.Cost, learnNetwork(t, Options{Sweeps: 25}).Cost, 0)
}

func TestRestartsDifferAndTheCheapestIsKept(t *testing.T) {
	var ends []float64
	fit := learnNetwork(t, Options{Restarts: 3, Sweeps: 30, Report: func(p Progress) {
		if p.Sweeps == 30 {
			ends = append(ends, p.Cost)
		}
	}})
	if slices.Sort(ends); len(slices.Compact(ends)) != 3 || fit.Cost != ends[0] {
		t.Errorf("the starts ended at %v, and the fit has the cost %v", ends, fit.Cost)
	}
	wantNear(t, "the saved posterior's cost", must(must(Restore(reopened(t, fit), Options{}))(t).Evaluate())(t), fit.Cost, 0)
}

func TestAHeldNodeStays(t *testing.T) {
	data := columnY(4, 5)
	e := must(New(meanGraph(data), data, Options{}))(t)
	if err := e.Set("mu", []float64{1}, nil); err != nil {
		t.Fatal(err)
	}
	must(e.Run(t.Context(), Stage{Name: "held", Hold: []string{"mu"}}))(t)
	wantNear(t, "the held mean", must(e.Marginals("mu"))(t)[0].Mean[0], 1, 0)
	must(e.Run(t.Context(), Stage{Name: "free"}))(t)
	wantNear(t, "the freed mean", must(e.Marginals("mu"))(t)[0].Mean[0], 9/(2+1.0/9), 1e-8)
}

func TestASweepDoesNotAllocate(t *testing.T) {
	data := curvedTable(rand.New(rand.NewPCG(8, 0)), 300, 5, 0)
	e := must(New(networkGraph(data, 7), data, Options{Sweeps: 30, Threads: 1}))(t)
	if err := e.Start(rand.New(rand.NewPCG(8, 1))); err != nil {
		t.Fatal(err)
	}
	must(e.Run(t.Context(), Stage{Name: "all"}))(t)
	defer e.learner.passes.Start(1)()
	allocations := testing.AllocsPerRun(1, func() {
		for range 2 * layerInterval {
			must(e.learner.sweepOnce())(t)
			e.learner.Remeasure = 0
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestANonFiniteCostNamesItsNode(t *testing.T) {
	data := columnY(1e200, -1e200)
	if _, err := Learn(t.Context(), meanGraph(data), data, Options{}); err == nil || !strings.Contains(err.Error(), "node \"") {
		t.Errorf("the error is %v", err)
	}
}

func TestMixturesSplitAndSurviveUnderflow(t *testing.T) {
	for _, gap := range []float64{5, 5000} { // at 5000 each point's other responsibility underflows
		rng, values := rand.New(rand.NewPCG(9, 0)), make([]float64, 200)
		for i := range values {
			values[i] = gap*float64(1-2*(i%2)) + rng.NormFloat64()
		}
		data := columnY(values...)
		g := model.New(data)
		part := func(name string, sd float64) *model.Var {
			return g.Latent(name, nodes.Gaussian(g.Const(0), g.SD(sd)), model.Global(2))
		}
		g.Observe("y", nodes.Mixture(part("centres", 2*gap), part("widths", 2), part("logits", 1)))
		centres := must(must(Learn(t.Context(), g, data, Options{}))(t).Marginals("centres"))(t)[0].Mean
		wantNear(t, "the lower centre", slices.Min(centres), -gap, 0.3)
		wantNear(t, "the upper centre", slices.Max(centres), gap, 0.3)
	}
}

// With equal components a mixture is a Gaussian, so a mixture under a mixture has an exact answer to be held to.
func TestAMixtureUnderAMixtureBoundsTheEvidence(t *testing.T) {
	data := columnY(0.4, 1.7, 0.9)
	g := model.New(data)
	even := g.Const(0, 0)
	mu := g.Latent("mu", nodes.Mixture(even, g.SD(3, 3), even))
	g.Observe("y", nodes.Mixture(nodes.Concat(mu, mu), g.SD(1, 1), even))
	want := must(Learn(t.Context(), meanGraph(data), data, Options{}))(t).Cost
	wantNear(t, "the cost", must(Learn(t.Context(), g, data, Options{}))(t).Cost, want, 1e-8)
}
