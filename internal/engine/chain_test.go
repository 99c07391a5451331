package engine

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/kalman"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

func learnChain(t *testing.T, g *model.Graph, data *table.Table, o Options) *Snapshot {
	t.Helper()
	f, err := Learn(t.Context(), g, data, o)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func chainMarginal(t *testing.T, f *Snapshot, name string) Marginal {
	t.Helper()
	m, err := f.Marginals(name)
	if err != nil {
		t.Fatal(err)
	}
	return m[0]
}

func TestChainEqualsKalmanSmoother(t *testing.T) {
	for _, lengths := range [][]int{{3}, {3, 5}, {100}, {1, 400, 2, 130}, {2500}} {
		for lag := 1; lag <= 2; lag++ {
			t.Run(fmt.Sprint(lengths, lag), func(t *testing.T) {
				s := kalman.Random(rand.New(rand.NewPCG(1, uint64(lag))), lag, lengths...)
				want, f := s.Solve(), learnChain(t, s.Graph(), s.Table(), Options{})
				if cost := floats.Sum(want.Costs); !(math.Abs(f.Cost-cost) < 1e-8) || !f.Converged || f.Sweeps() > 10 {
					t.Errorf("the cost is %v after %d sweeps, and the filter's %v", f.Cost, f.Sweeps(), cost)
				}
				got := chainMarginal(t, f, "state")
				for n, mean := range got.Mean {
					state, i := want.Smoothed[n/kalman.States], n%kalman.States
					if variance := got.SD[n] * got.SD[n]; !(math.Abs(mean-state.Mean.AtVec(i))+math.Abs(variance-state.Covariance.At(i, i)) < 1e-8) {
						t.Fatalf("value %d is %v with variance %v, not %v with %v", n, mean, variance, state.Mean.AtVec(i), state.Covariance.At(i, i))
					}
				}
			})
		}
	}
}

// A factorial posterior of a Gaussian has the exact means, and variances that are too small.
func TestDiagonalChainHasTheSmoothersMeans(t *testing.T) {
	s := kalman.Random(rand.New(rand.NewPCG(2, 2)), 2, 70, 30)
	want, f := s.Solve(), learnChain(t, s.Graph(), s.Table(), Options{Family: Diagonal, Sweeps: 300, Tolerance: Never})
	if f.Posterior[0].Form != FormDiagonal || !(f.Cost > floats.Sum(want.Costs)+1) {
		t.Errorf("the posterior is %s and costs %v", f.Posterior[0].Form, f.Cost)
	}
	got := chainMarginal(t, f, "state")
	for n, mean := range got.Mean {
		state, i := want.Smoothed[n/kalman.States], n%kalman.States
		if !(math.Abs(mean-state.Mean.AtVec(i)) < 1e-5 && got.SD[n]*got.SD[n] < state.Covariance.At(i, i)+1e-8) {
			t.Fatalf("value %d is %v with sd %v; the smoother has %v", n, mean, got.SD[n], state.Mean.AtVec(i))
		}
	}
}

// An autoregression's values are jointly Gaussian, so its holes and cost follow from a dense covariance.
func TestHolesOfADelayedObservationAreExact(t *testing.T) {
	const rows, a1, a2, sd, firstSD = 60, 0.9, -0.4, 0.5, 3
	rng := rand.New(rand.NewPCG(3, 3))
	y, root := make([]float64, rows), mat.NewDense(rows, rows, nil) // y = root times unit noise
	var seen []int
	for r := range rows {
		if root.Set(r, r, firstSD); r >= 2 {
			root.Set(r, r, sd)
			floats.AddScaled(root.RawRowView(r), a1, root.RawRowView(r-1))
			floats.AddScaled(root.RawRowView(r), a2, root.RawRowView(r-2))
		}
		if y[r] = math.NaN(); r < 2 || rng.Float64() < 0.7 {
			y[r], seen = rng.NormFloat64(), append(seen, r)
		}
	}
	data := table.FromRows([]string{"y"}, y)
	g := model.New(data)
	past := func(lag int, by float64) *model.Var { return nodes.Product(nodes.Delay(g.Ref("y"), lag), g.Const(by)) }
	g.Observe("y", nodes.Gaussian(nodes.Sum(past(1, a1), past(2, a2)), g.SD(sd)))
	f := learnChain(t, g, data, Options{})

	across, among, values := mat.NewDense(len(seen), rows, nil), mat.NewSymDense(len(seen), nil), mat.NewVecDense(len(seen), nil)
	for i, r := range seen {
		for c := range rows {
			across.Set(i, c, floats.Dot(root.RawRowView(r), root.RawRowView(c)))
		}
		for j, c := range seen {
			among.SetSym(i, j, across.At(i, c))
		}
		values.SetVec(i, y[r])
	}
	var factors mat.Cholesky
	var weights mat.VecDense
	if !factors.Factorize(among) || factors.SolveVecTo(&weights, values) != nil {
		t.Fatal("the covariance is singular")
	}
	cost := (factors.LogDet() + mat.Dot(&weights, values) + float64(len(seen)-2)*math.Log(2*math.Pi)) / 2
	cost -= 2*math.Log(firstSD) + (y[0]*y[0]+y[1]*y[1])/(2*firstSD*firstSD) // the first two rows are given
	if !(math.Abs(f.Cost-cost) < 1e-8) {
		t.Errorf("the cost is %v, not %v", f.Cost, cost)
	}
	for r, mean := range chainMarginal(t, f, "y").Mean {
		if want := mat.Dot(across.ColView(r), &weights); !(math.Abs(mean-want) < 1e-8) {
			t.Errorf("row %d is %v, not %v", r, mean, want)
		}
	}
}

// nonlinearChain has learned dynamics at two lags, a scale that follows the state, and missing stretches.
func nonlinearChain(rows int) (*model.Graph, *table.Table) {
	rng := rand.New(rand.NewPCG(4, 4))
	var values []float64
	for r := range rows {
		x, y := math.Sin(float64(r)/3)+0.1*rng.NormFloat64(), math.Cos(float64(r)/3)+0.1*rng.NormFloat64()
		if r%50 > 43 {
			x, y = math.NaN(), math.NaN()
		}
		values = append(values, float64(r*3/rows), x, y)
	}
	data := table.FromRows([]string{"run", "x", "y"}, values)
	g := model.New(data)
	g.Sequence = "run"
	past := nodes.Concat(nodes.Delay(g.Ref("s"), 1), nodes.Delay(g.Ref("s"), 2))
	mean := nodes.MLP("dynamics", past, nodes.Network{Inputs: 4, Hidden: []int{5}, Outputs: 2})
	s := g.Latent("s", nodes.Gaussian(mean, nodes.Family(g, "step", 2, nil, nil)), model.Rows(2))
	scale := nodes.Sum(nodes.Family(g, "noise", 2, nil, nil), nodes.Product(nodes.At(s, 0), g.Const(0.2)))
	g.Observe("data", nodes.Gaussian(nodes.Sum(s, nodes.Tanh(nodes.Delay(s, 1))), scale), "x", "y")
	return g, data
}

func startChain(t *testing.T, rows int, o Options) *Engine {
	t.Helper()
	g, data := nonlinearChain(rows)
	e, err := New(g, data, o)
	if err == nil {
		err = e.Start(rand.New(rand.NewPCG(5, 5)))
	}
	if err == nil {
		_, err = e.Run(t.Context(), Stage{Name: "learning"})
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestChainGradientsMatchFiniteDifferences(t *testing.T) {
	for _, family := range []Family{Blocks, Diagonal} {
		e := startChain(t, 450, Options{Sweeps: 15, Family: family})
		l, b := e.learner, e.blockOf[e.graph.Var("s")]
		cost := func() float64 {
			c, err := e.Evaluate()
			if err != nil {
				t.Fatal(err)
			}
			return c
		}
		slope := func(f field, tile, place int, h float64) float64 {
			at := f.at(tile)[place]
			f.at(tile)[place] = at + h
			high := cost()
			f.at(tile)[place] = at - h
			low := cost()
			f.at(tile)[place] = at
			return (high - low) / (2 * h)
		}
		cost()
		gradient := slices.Clone(l.gradient)
		for _, tile := range []int{0, 1, 7, e.data.tiles - 1} {
			for _, at := range []int{0, 9, lanes + 10} {
				got, want := e.meanField(&gradient, b).at(tile)[at], slope(e.meanField(&e.mean, b), tile, at, 1e-5)
				if !(math.Abs(got-want) < 1e-5*(1+math.Abs(want))) {
					t.Errorf("%s: the gradient in tile %d at %d is %v, not %v", family, tile, at, got, want)
				}
			}
		}
		// With the means still, the way to the target is downhill, and the cost is level once it is reached.
		clear(l.direction)
		before, stop := cost(), l.passes.Start(1)
		if after := l.evaluate(1e-3); !(after < before) {
			t.Errorf("%s: a short step of the precisions takes the cost from %v to %v", family, before, after)
		}
		for range 150 {
			l.evaluate(0.5)
			l.adopt(0)
			l.findDirection(0)
			clear(l.direction)
			l.unfinished = false
		}
		stop()
		for place := range b.width() {
			if got := slope(e.precisionField(&e.precision, b), 3, place*lanes+4, 1e-4); !(math.Abs(got) < 1e-6) {
				t.Errorf("%s: at its target, precision %d still has the slope %v", family, place, got)
			}
		}
	}
}

func TestChainResumesExactlyOnAnyThreads(t *testing.T) {
	for _, rows := range []int{90, 2200} {
		g, data := nonlinearChain(rows)
		whole := learnChain(t, g, data, Options{Sweeps: 60, Tolerance: Never, Threads: 1})
		var file bytes.Buffer
		if err := learnChain(t, g, data, Options{Sweeps: 25, Tolerance: Never, Threads: 2}).Write(&file); err != nil {
			t.Fatal(err)
		}
		half, err := Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil {
			t.Fatal(err)
		}
		rest, err := Resume(t.Context(), half, Options{Sweeps: 35, Tolerance: Never, Threads: 2})
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(rest.Trace, whole.Trace) {
			t.Errorf("%d rows: the costs are\n%v\nand after resuming\n%v", rows, whole.Trace, rest.Trace)
		}
		if !slices.IsSortedFunc(whole.Trace, func(a, b float64) int { return int(math.Ceil(b - a)) }) {
			t.Errorf("%d rows: the cost rose: %v", rows, whole.Trace)
		}
	}
}

func TestChainSweepDoesNotAllocate(t *testing.T) {
	for _, rows := range []int{90, 2200} {
		l := startChain(t, rows, Options{Sweeps: 5}).learner
		stop := l.passes.Start(1)
		allocations := testing.AllocsPerRun(10, func() {
			if _, err := l.sweepOnce(); err != nil {
				t.Fatal(err)
			}
		})
		if stop(); allocations != 0 {
			t.Errorf("%d rows: a sweep allocates %v times", rows, allocations)
		}
	}
}

func TestFaultsOfDelays(t *testing.T) {
	data := table.FromRows([]string{"y"}, make([]float64, 4100))
	for want, mean := range map[string]func(*model.Var) *model.Var{
		"4100 rows, but the longest sequence has only 4100": func(s *model.Var) *model.Var { return nodes.Delay(s, 4100) },
		"the most for a joint posterior":                    func(s *model.Var) *model.Var { return nodes.Delay(s, MaxBand+1) },
		"a cycle needs a delay: s <- tanh":                  nodes.Tanh,
		"lag must be":                                       func(s *model.Var) *model.Var { return nodes.Delay(s, 0) },
	} {
		g := model.New(data)
		s := g.Latent("s", nodes.Gaussian(mean(g.Ref("s")), g.SD(1)), model.Rows())
		g.Observe("y", nodes.Gaussian(s, g.SD(1)))
		if _, err := New(g, data, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, not %q", err, want)
		}
	}
}
