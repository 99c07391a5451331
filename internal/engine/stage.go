package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"
)

// Stage is a spell of learning under one set of held nodes. The cost never rises within it.
type Stage struct {
	// Name tells the stages of one fit apart.
	Name string
	// Hold names latents whose means stay where they are.
	Hold []string
	// Sweeps ends the stage even if it has not settled. Zero is no limit.
	Sweeps int
	// Tolerance is the stage's own, for when [Options.Tolerance] is not set. If neither is, the tolerance starts
	// near zero and grows with the sweeps taken: a model that converges quickly is solved to many digits.
	Tolerance float64
}

const (
	// slowTolerance is what the growing tolerance reaches, after slowSweeps.
	slowTolerance = 5e-7
	slowSweeps    = 500
	// A stage's own tolerance grows with the square of the sweeps beyond patientSweeps: on real data the cost can
	// creep down for tens of thousands of sweeps that change no result.
	patientSweeps = 1000
	// The fall of the cost is averaged over a quarter of the stage so far, within these bounds.
	shortestWindow, longestWindow = 4, 100
	// settlingWindow is the shortest one for a fixed tolerance: the first steps of a stage are small for want of a history.
	settlingWindow = 12
	// mostFailures is the number of ever shorter steps after which the history is given up. Without one the stage
	// would end, so there are more: a row that starts far from its place can ask for a step a million times too long.
	mostFailures, mostPlainFailures = 10, 40
	// roundingError is the relative change of the cost that is lost in its sums.
	roundingError = 1e-14
)

// state is the progress of learning. With the posterior it determines every later sweep.
type state struct {
	Cost       float64
	Trace      []float64 `json:"-"` // the cost after each sweep
	Stage      string
	StageStart int  // the sweeps before this stage
	Ended      bool // the stage is over
	Settled    bool // because the cost stopped falling
	Length     float64
	Failures   int
	History    *history    `json:",omitempty"`
	Damping    []float64   `json:"-"`
	Rates      []float64   `json:",omitempty"` // see dampOscillation
	Whitening  [][]float64 `json:",omitempty"` // see layer
	Remeasure  int         // the sweep at which that is measured next

	limit          int // the number of sweeps at which to stop
	nextCheckpoint time.Time
}

// adoptOptimiser keeps a restored history if it fits this engine, and otherwise starts one.
func (l *learner) adoptOptimiser() {
	fresh, old := newHistory(l.means, historySlots(l.unknowns(), l.options.Method)), l.History
	if old != nil && old.Slots == fresh.Slots && len(old.S) == len(fresh.S) {
		fresh.Order = append(fresh.Order, old.Order...)
		fresh.Spare, fresh.Used, fresh.Scale = old.Spare, old.Used, old.Scale
		copy(fresh.Gram, old.Gram)
		copy(fresh.S, old.S)
		copy(fresh.Y, old.Y)
	}
	l.History = fresh
	l.Rates = slices.Clone(l.Rates)
	l.adoptWhitening()
	if l.options.Method != Newton {
		l.Damping = nil
	} else if len(l.Damping) != l.means.len() {
		l.Damping = slices.Repeat([]float64{1}, l.means.len())
	}
}

// Run learns through the stages in order, and reports whether it finished them before [Options.Sweeps] ran out. If
// the engine is already in one of them, as a restored one may be, it goes on from there. When the context ends, the
// engine holds the best state so far, whose cost is +Inf if it was never found.
func (e *Engine) Run(ctx context.Context, stages ...Stage) (finished bool, err error) {
	l := e.learner
	first := ctx // for the work up to the first cost
	if l.Length == 0 {
		l.Cost = math.Inf(1)
		if l.loaded && !e.options.HoldGlobals { // what has been learned can be saved only with its cost
			first = context.WithoutCancel(ctx)
		}
	}
	if err := l.prepare(first); err != nil {
		return false, err
	}
	l.ctx = e.interruptible(first, l.sweep)
	defer l.passes.Start(e.options.Threads)()
	if l.limit == 0 {
		l.limit = len(l.Trace) + e.options.Sweeps
	}
	current := slices.IndexFunc(stages, func(s Stage) bool { return s.Name == l.Stage })
	for i, stage := range stages[max(current, 0):] {
		if i > 0 || current < 0 || l.Length == 0 {
			l.begin(stage.Name)
		}
		if err := l.runStage(ctx, stage); err != nil || !l.Ended {
			return false, err
		}
	}
	return true, nil
}

func (l *learner) begin(stage string) {
	l.Stage, l.StageStart, l.Ended, l.Settled, l.Length, l.Failures = stage, len(l.Trace), false, false, 1, 0
	l.History.forget()
	l.History.Scale = 1
}

func (l *learner) hold(names []string) error {
	for _, free := range l.free {
		for i := range free {
			free[i] = 1
		}
	}
	for _, name := range names {
		v, b, err := l.unknown(name)
		if err != nil {
			return err
		}
		clear(l.free[b][b.offset(v):][:v.Shape().Size()])
	}
	return nil
}

// refresh finds the cost, gradient and step of the current point.
func (l *learner) refresh() error {
	clear(l.direction)
	clear(l.step)
	l.unfinished = false
	cost := l.evaluate(0)
	if err := l.ctx.Err(); err != nil {
		return err
	}
	if math.IsNaN(cost) {
		return l.notFinite()
	}
	l.adopt(cost)
	copy(l.History.onGradient, l.sums)
	return nil
}

// notFinite names the node at which the point on trial fails.
func (l *learner) notFinite() error {
	for i, v := range l.random {
		if !isFinite(l.trialCosts[i]) {
			return v.Errorf("its cost is not finite; check its inputs' scales and starting values")
		}
	}
	for _, b := range l.blocks {
		if slices.ContainsFunc(l.meanField(&l.trialGradient, b).get(), func(x float64) bool { return !(math.Abs(x) < math.MaxFloat32) }) {
			return b.vars[0].Errorf("its gradient is not finite; check its scale and starting value")
		}
	}
	return errors.New("the cost is not finite; check the scales of the data and the starting values")
}

func (l *learner) runStage(ctx context.Context, stage Stage) error {
	if err := l.hold(stage.Hold); err != nil {
		return err
	}
	if err := l.restart(); err != nil {
		return err
	}
	l.ctx = l.interruptible(ctx, l.sweep)
	l.Trace = slices.Grow(l.Trace, min(l.limit-len(l.Trace), DefaultSweeps))
	for !l.Ended && len(l.Trace) < l.limit {
		if err := l.checkpoint(ctx); err != nil {
			return err
		}
		stuck, err := l.sweepOnce()
		if err != nil {
			return err
		}
		l.Trace = append(l.Trace, l.Cost)
		l.Settled = l.options.Tolerance != Never && (stuck || l.settled(stage))
		l.Ended = l.Settled || len(l.Trace)-l.StageStart == stage.Sweeps
		if l.options.Report != nil {
			l.options.Report(l.Progress())
		}
	}
	return nil
}

// checkpoint obeys the context and saves a checkpoint when one is due.
func (l *learner) checkpoint(ctx context.Context) error {
	if err := ctx.Err(); err != nil || l.options.Checkpoint == nil {
		return err
	}
	began := time.Now()
	if l.nextCheckpoint.IsZero() {
		l.nextCheckpoint = began.Add(l.options.CheckpointEvery / 20)
	}
	if !l.table.Anywhere(!began.Before(l.nextCheckpoint)) {
		return nil
	}
	err := l.options.Checkpoint(l.Snapshot())
	l.nextCheckpoint = time.Now().Add(max(l.options.CheckpointEvery, 20*time.Since(began)))
	return err
}

// sweepOnce tries one step. It reports whether no step can lower the cost any more.
func (l *learner) sweepOnce() (stuck bool, err error) {
	cost := l.evaluate(l.Length)
	if err := l.ctx.Err(); err != nil && math.IsNaN(cost) {
		return false, err
	}
	rise, rounding := cost-l.Cost, roundingError*(math.Abs(l.Cost)+l.data.allValues)
	slope := l.sums[l.History.Slots] // s . gradient: the change that the means' step promised
	if rise < 0 {
		l.adopt(cost)
		l.dampOscillation(true)
		l.Failures, l.Length = 0, min(1, l.Length*l.regrowth())
		l.remeasure()
		l.findDirection(l.History.accept(l.sums))
		return rise > -rounding && slope > -rounding, nil
	}
	patience := mostFailures
	if len(l.History.Order) == 0 {
		patience = mostPlainFailures
	}
	l.Failures++
	if l.Failures < patience && !(rise < rounding && slope > -rounding) {
		shrink := -slope / (2 * (rise - slope)) // the minimum of the parabola
		if !(shrink > 0.1) {
			shrink = 0.1
		}
		l.Length *= min(shrink, 0.5)
		return false, nil
	}
	if math.IsNaN(cost) && len(l.History.Order) == 0 {
		return false, l.notFinite()
	}
	stuck = len(l.History.Order) == 0 || rise < rounding && l.Failures == 1
	l.History.forget()
	l.Failures, l.Length = 0, 1
	return stuck, l.restart()
}

// regrowth is the factor by which the step's length recovers after a success. L-BFGS scales its own steps.
func (l *learner) regrowth() float64 {
	if l.options.Method == Newton {
		return 1.2
	}
	return math.Inf(1)
}

// settled reports whether the cost has stopped falling.
func (l *learner) settled(stage Stage) bool {
	sweeps := len(l.Trace) - l.StageStart
	window := min(max(sweeps/4, shortestWindow), longestWindow)
	tolerance := cmp.Or(l.options.Tolerance, stage.Tolerance*math.Pow(max(float64(sweeps)/patientSweeps, 1), 2))
	if tolerance == 0 {
		tolerance = slowTolerance * math.Pow(min(float64(sweeps)/slowSweeps, 1), 3)
	} else {
		window = max(window, settlingWindow)
	}
	leastFall := tolerance * float64(window) * max(l.data.allValues, 1)
	return sweeps > window && l.Failures == 0 && l.Trace[len(l.Trace)-1-window]-l.Cost < leastFall
}

// Evaluate returns C at the current posterior.
func (e *Engine) Evaluate() (float64, error) {
	l := e.learner
	if err := l.prepare(e.context()); err != nil {
		return 0, err
	}
	l.ctx = e.interruptible(e.context(), l.sweep)
	defer l.passes.Start(e.options.Threads)()
	err := l.refresh()
	return l.Cost, err
}
