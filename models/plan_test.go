package models

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

func reopened(t *testing.T, fit *vb.Fit) *vb.Fit {
	t.Helper()
	var file bytes.Buffer
	if err := fit.Write(&file); err != nil {
		t.Fatal(err)
	}
	return sure(vb.Read(bytes.NewReader(file.Bytes()), int64(file.Len())))
}

func sameFit(a, b *vb.Fit) bool {
	return reflect.DeepEqual(a.Posterior, b.Posterior) && slices.Equal(a.Trace, b.Trace) && a.Converged == b.Converged
}

func addMean(g *model.Graph, _ Settings) error {
	vague := func(name string) *model.Var { return g.Latent(name, nodes.Gaussian(g.Const(0), g.SD(3))) }
	g.Observe("y", nodes.Gaussian(g.Latent("mu", nodes.Gaussian(g.Const(0), vague("spread"))), vague("noise")))
	return nil
}

// registered adds a model of one mean for the length of a test.
func registered(t *testing.T, plan ...Step) {
	t.Helper()
	if err := Register(Stock{Name: "mean", Graph: addMean, Plan: plan}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { delete(stocks, "mean") })
}

var fewValues = table.FromRows([]string{"y"}, []float64{1, 2, 4, 3, 7, 5})

func TestAPlanIsResumedAtTheStepThatItReached(t *testing.T) {
	var done []string
	shake := func(name string) Step {
		return Step{Name: name, Do: func(r *Run) error {
			done = append(done, name)
			return r.Set("mu", []float64{10 * r.Rand.Float64()})
		}}
	}
	skipped := shake("skipped")
	skipped.When = func(*Run) bool { return false }
	registered(t, Step{Name: "start", Do: func(r *Run) error { return r.Start(nil) }},
		shake("first"), Step{Name: "three", Sweeps: 3}, skipped, shake("second"), Step{Name: "four", Sweeps: 4}, shake("third"))
	var stages []string
	report := func(p vb.Progress) { stages = append(stages, p.Stage) }
	whole := sure(Fit(t.Context(), "mean", fewValues, Settings{}, vb.Options{Report: report}))
	want := strings.Fields("three three three four four four four learning")
	if !slices.Equal(stages[:8], want) || !slices.Equal(done, []string{"first", "second", "third"}) {
		t.Fatalf("the steps were %v, and the sweeps %v", done, stages)
	}
	for sweeps, left := range map[int]string{2: "second third", 3: "third", 5: "third", 9: ""} {
		part := reopened(t, sure(Fit(t.Context(), "mean", fewValues, Settings{}, vb.Options{Sweeps: sweeps})))
		done, stages = nil, nil
		rest := sure(Resume(t.Context(), part, vb.Options{Report: report}))
		if strings.Join(done, " ") != left || len(stages) != whole.Sweeps()-sweeps || !sameFit(rest, whole) {
			t.Errorf("after %d sweeps it took the steps %v and %d sweeps, to a cost of %v", sweeps, done, len(stages), rest.Cost)
		}
	}
}

func TestAStepHoldsWhatItNames(t *testing.T) {
	var moved []bool
	look := func(name string) Step {
		return Step{Name: name, Do: func(r *Run) error {
			for _, m := range sure(r.Marginals("mu", "spread", "noise")) {
				moved = append(moved, m.Mean[0] != 1)
			}
			return nil
		}}
	}
	start := func(r *Run) error { return r.Start(map[string][]float64{"mu": {1}, "spread": {1}, "noise": {1}}) }
	registered(t, Step{Name: "start", Do: start},
		Step{Name: "mean", Sweeps: 5, Hold: []string{"noise"}, HoldHyperparameters: true}, look("held"),
		Step{Name: "free", Sweeps: 5}, look("freed"))
	sure(Fit(t.Context(), "mean", fewValues, Settings{}, vb.Options{}))
	if want := []bool{true, false, false, true, true, true}; !slices.Equal(moved, want) {
		t.Errorf("the latents moved as %v", moved)
	}
}

func TestFaultyPlansAreRefused(t *testing.T) {
	for want, m := range map[string]Stock{
		"needs a name and a graph": {Name: "mean"},
		`"fa" already`:             {Name: "fa", Graph: addMean},
		`"learning" is not one`:    {Name: "mean", Graph: addMean, Plan: []Step{{Name: "learning"}}},
	} {
		if err := Register(m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	registered(t, Step{Name: "too soon", Sweeps: 1})
	if _, err := Fit(t.Context(), "mean", fewValues, Settings{}, vb.Options{}); !errors.Is(err, errNotStarted) {
		t.Errorf("a plan without a start gives %v", err)
	}
}

// countdown is a context that ends when it has been asked that many times, so it can end at any point where a fit
// looks. It serves one thread.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func smallProblem(rows int) *table.Table {
	m := simulate.Mixture{Sources: 3, Hidden: 6, Channels: 5, WeightSD: 1, BiasSD: 1, NoiseSD: 0.1}
	return sure(m.Make(104, rows)).Data
}

func TestCancellingAnywhereAndResumingEndsAsAnUnbrokenFit(t *testing.T) {
	small := Settings{Sources: 3, Hidden: 4, Activation: "tanh"}
	for _, c := range []struct {
		name, model string
		data        *table.Table
		s           Settings
		restarts    int
	}{
		{"condensed", "fa", smallProblem(64), Settings{Sources: 2}, 0},
		{"race", "nifa", smallProblem(64), small, 0},
		{"default restarts", "pnl", smallProblem(32), Settings{Sources: 2, Hidden: 1}, 0},
		{"sizes and restarts", "ifa", smallProblem(64), Settings{}, 2},
		{"sizes on a sample", "fa", smallProblem(3100), Settings{}, 0},
		{"samples", "ifa", smallProblem(3100), Settings{Sources: 2}, 0},
		{"states", "lds", oscillator(64, 32, 1, 0), driven, 2},
		{"network", "ndfa", oscillator(64, 32, 1, 0), Settings{Sources: 2, Hidden: 3, Sequence: "run"}, 0},
		{"pruning", "mixture", smallProblem(64), Settings{Components: 3}, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			const never, points = 1 << 30, 5
			o := vb.Options{Threads: 1, Tolerance: 1e-3, Restarts: c.restarts}
			clock := &countdown{t.Context(), never}
			whole := sure(Fit(clock, c.model, c.data, c.s, o))
			looks := never - clock.left
			// One fit is cancelled again and again, a little later each time since some steps start afresh.
			fit, err := Fit(&countdown{t.Context(), 0}, c.model, c.data, c.s, o)
			stops := 0
			for ; errors.Is(err, context.Canceled); stops++ {
				if fit == nil || fit.Data.Rows() != c.data.Rows() || len(fit.Graph.Vars()) == 0 {
					t.Fatalf("stop %d left no fit of all rows", stops)
				}
				clock.left = (stops + 1) * looks / (points * points * 2)
				fit, err = Resume(clock, reopened(t, fit), o)
			}
			if err != nil || stops < points || !sameFit(fit, whole) || !bytes.Equal(fit.Recipe, whole.Recipe) {
				t.Errorf("after %d stops the cost is %v, not %v (%v)", stops, fit.Cost, whole.Cost, err)
			}
		})
	}
}

func TestASearchIsResumedWithoutItsFinishedSizes(t *testing.T) {
	data, sweeps := smallProblem(64), 0
	o := vb.Options{Threads: 1, Tolerance: 1e-3, Report: func(vb.Progress) { sweeps++ }}
	whole := sure(Fit(t.Context(), "ifa", data, Settings{}, o))
	all := sweeps
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelling := o
	cancelling.Report = func(vb.Progress) {
		if sweeps++; sweeps == all+2*all/3 {
			cancel()
		}
	}
	part, _ := Fit(ctx, "ifa", data, Settings{}, cancelling)
	if rest := sure(Resume(t.Context(), reopened(t, part), o)); sweeps != 2*all || !sameFit(rest, whole) {
		t.Errorf("the two parts took %d sweeps, and the whole %d", sweeps-all, all)
	}
}

func TestCheckpointsResumeAsAnUnbrokenFit(t *testing.T) {
	data, o := smallProblem(64), vb.Options{Threads: 1, Tolerance: 1e-3, Restarts: 2}
	whole := sure(Fit(t.Context(), "ifa", data, Settings{}, o))
	var saved []*vb.Fit
	saving := o
	saving.CheckpointEvery = 1
	saving.Checkpoint = func(f *vb.Fit) error {
		saved = append(saved, reopened(t, f))
		return nil
	}
	if !sameFit(sure(Fit(t.Context(), "ifa", data, Settings{}, saving)), whole) || len(saved) < 4 {
		t.Fatalf("%d checkpoints changed the fit", len(saved))
	}
	for i := 0; i < len(saved); i += len(saved) / 4 {
		if fit := sure(Resume(t.Context(), saved[i], o)); !sameFit(fit, whole) {
			t.Errorf("checkpoint %d of %d leads to a cost of %v, not %v", i, len(saved), fit.Cost, whole.Cost)
		}
	}
}

// noLoops are kernels for a graph that hold no loop.
type noLoops struct{ fingerprint string }

func (k noLoops) Graph() string                          { return k.fingerprint }
func (noLoops) Loop(string) (loop simd.Loop, found bool) { return loop, false }

func TestOptionsOfThreadsKernelsAndLimitsLeaveTheFitAlone(t *testing.T) {
	data := smallProblem(32)
	for name, s := range map[string]Settings{"pnl": {Sources: 2, Hidden: 1}, "nfa": {Sources: 2, Hidden: 3}} {
		plain := vb.Options{Threads: 1, Tolerance: 1e-3}
		sweeps := 0
		plain.Report = func(vb.Progress) { sweeps++ }
		want := sure(Fit(t.Context(), name, data, s, plain))
		all := sweeps
		o := plain
		o.Threads, o.Sweeps = 2, engine.DefaultSweeps
		o.Kernels = noLoops{sure(sure(Graph(name, data, s)).Fingerprint())}
		o.Checkpoint, o.CheckpointEvery = func(*vb.Fit) error { return nil }, 1
		if got := sure(Fit(t.Context(), name, data, s, o)); !sameFit(got, want) || sweeps != 2*all {
			t.Errorf("%s costs %v after %d sweeps in all, not %v after %d", name, got.Cost, sweeps-all, want.Cost, all)
		}
	}
}

func TestNewRowsGiveOneFitOnAnyThreads(t *testing.T) {
	few := sure(Fit(t.Context(), "ifa", smallProblem(64), Settings{Sources: 2}, vb.Options{Tolerance: 1e-3}))
	more := func(threads int) *vb.Fit {
		return sure(Resume(t.Context(), few, vb.Options{Threads: threads, Sweeps: 3}, WithData(smallProblem(300))))
	}
	if one, two := more(1), more(2); !sameFit(one, two) || two.Data.Rows() != 300 {
		t.Errorf("one thread reaches a cost of %v, and two %v", one.Cost, two.Cost)
	}
}

func TestUnfinishedFitsOfFormat1Resume(t *testing.T) {
	for _, file := range []string{"v1-unfinished-nifa.fit", "v1-unfinished-ndfa.fit", "v1-early-lds.fit"} {
		old := sure(vb.Open("testdata/" + file))
		r := sure(recipeOf(old))
		if r.Unfinished != nil {
			r.Settings = r.Unfinished.Asked
		}
		o := vb.Options{Threads: 1, Tolerance: 1e-3}
		resumed, fresh := sure(Resume(t.Context(), old, o)), sure(Fit(t.Context(), r.Model, old.Data, r.Settings, o))
		if gap := resumed.Cost - fresh.Cost; !resumed.Converged || gap > 1 || gap < -1 {
			t.Errorf("%s goes on to a cost of %v, and a new fit reaches %v", file, resumed.Cost, fresh.Cost)
		}
	}
}
