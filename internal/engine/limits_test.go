package engine

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// lagGraph is a level that follows its own value of so many rows before.
func lagGraph(data *table.Table, lag int) *model.Graph {
	g := model.New(data)
	level := g.Latent("level", nodes.Gaussian(nodes.Delay(g.Ref("level"), lag), g.SD(1)), model.Rows())
	g.Observe("y", nodes.Gaussian(level, g.SD(1)))
	return g
}

func TestWhatCannotFitIsRefusedBeforeItIsAllocated(t *testing.T) {
	if memory.Check(500e9) == nil {
		t.Skip("this machine has room for the cases")
	}
	data := columnY(make([]float64, 3_000_000)...)
	wide := model.New(data)
	wide.Latent("level", nodes.Gaussian(wide.Const(0), wide.SD(1)), model.Rows(16_000_000))
	wide.Observe("y", nodes.Gaussian(wide.Const(0), wide.SD(1)))
	for name, g := range map[string]*model.Graph{"a wide row": wide, "a long lag": lagGraph(data, MaxBand)} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := New(g, data, Options{})
		runtime.ReadMemStats(&after)
		if _, ok := errors.AsType[*memory.Error](err); !ok || !strings.Contains(err.Error(), `node "level"`) {
			t.Errorf("%s: the error is %v", name, err)
		}
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 500e6 {
			t.Errorf("%s: %d bytes were allocated first", name, spent)
		}
	}
}

func TestTheFootprintIsWhatLearningHolds(t *testing.T) {
	curved := curvedTable(rand.New(rand.NewPCG(1, 0)), 30_000, 4, 0.1)
	series := columnY(make([]float64, 20_000)...)
	cases := map[string]struct {
		graph *model.Graph
		data  *table.Table
	}{
		"rows apart": {networkGraph(curved, 3), curved},
		"short lag":  {lagGraph(series, 8), series},
		"long lag":   {lagGraph(series, 100), series},
	}
	held := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for name, c := range cases {
		before := held()
		e := must(New(c.graph, c.data, Options{Sweeps: 1}))(t)
		fit := must(e.Complete(t.Context(), Stage{}))(t)
		actual := held() - before
		runtime.KeepAlive(fit)
		if counted := e.footprint(learning).bytes(); counted < 0.9*actual || counted > 1.3*actual {
			t.Errorf("%s: %.3g bytes are counted, and %.3g held", name, counted, actual)
		}
	}
}

// countdown is a context that ends when it has been asked so many times, so that a test needs no clock.
type countdown struct {
	context.Context
	left atomic.Int64
}

func endingAfter(t *testing.T, questions int64) *countdown {
	c := &countdown{Context: t.Context()}
	c.left.Store(questions)
	return c
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingStopsTheBuildingOfALargeGraphButNotOfASmallOne(t *testing.T) {
	data := columnY(1, 2)
	steps := func(count int) *model.Graph {
		g := model.New(data)
		rate := g.Latent("rate", nodes.Gaussian(g.Const(0), g.SD(1)))
		x := g.Latent("x", nodes.Gaussian(g.Const(0), g.SD(1)))
		for range count {
			x = nodes.Sum(x, nodes.Product(rate, nodes.Exp(x)))
		}
		g.Observe("y", nodes.Gaussian(x, g.SD(1)))
		return g
	}
	if _, err := New(steps(500), data, Options{Context: endingAfter(t, 10)}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	must(New(steps(2), data, Options{Context: endingAfter(t, 0)}))(t)
}

func takeEverySweepForLong(t *testing.T) {
	usual := briefWork
	briefWork = 0
	t.Cleanup(func() { briefWork = usual })
}

// Wherever a long sweep is abandoned, the engine holds a posterior with its true cost, and can go on.
func TestCancellingAbandonsALongSweep(t *testing.T) {
	takeEverySweepForLong(t)
	rng := rand.New(rand.NewPCG(3, 0))
	curved, series := curvedTable(rng, 300, 4, 0), columnY(normals(400, rng)...)
	for name, c := range map[string]struct {
		graph *model.Graph
		data  *table.Table
	}{
		"rows apart": {networkGraph(curved, 5), curved},
		"short lag":  {lagGraph(series, 1), series},
		"long lag":   {lagGraph(series, 5), series},
	} {
		e := must(New(c.graph, c.data, Options{Threads: 1}))(t)
		if err := e.Start(rng); err != nil {
			t.Fatal(err)
		}
		must(e.Evaluate())(t)
		for questions := int64(3); questions < 4000; questions += 1 + questions/16 {
			e.Recount()
			_, err := e.Run(endingAfter(t, questions), Stage{})
			cost := e.Progress().Cost
			if questions == 3 && (!errors.Is(err, context.Canceled) || !math.IsInf(cost, 1)) {
				t.Fatalf("%s: within the first pass, the error is %v and the cost %v", name, err, cost)
			}
			if err != nil && !errors.Is(err, context.Canceled) {
				t.Fatalf("%s: the error is %v", name, err)
			}
			if !math.IsInf(cost, 1) {
				wantNear(t, name+": the cost", cost, must(e.Evaluate())(t), 1e-12*math.Abs(cost))
			}
		}
	}
}

func TestALoadedPosteriorGetsItsCostAfterAnInterruption(t *testing.T) {
	takeEverySweepForLong(t)
	series := columnY(1, 2, 3)
	e := must(New(lagGraph(series, 1), series, Options{}))(t)
	e.Load(e.Posterior())
	if _, err := e.Run(endingAfter(t, 0), Stage{}); !errors.Is(err, context.Canceled) || !isFinite(e.Progress().Cost) {
		t.Errorf("the error is %v, and the cost %v", err, e.Progress().Cost)
	}
}
