package engine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/internal/tile"
)

// learner holds what learning needs beyond the posterior.
type learner struct {
	*Engine
	state
	sweep, newton *tile.Runner
	passes        *tile.Passes
	chains        []*chain
	pace          posterior.Pace
	ctx           context.Context // at whose end a pass is abandoned

	// The current point has gradient and step. The point on trial is mean - t Scale direction, precision + t step.
	gradient, step                      []float64
	trialMean, trialGradient, trialStep []float64
	direction                           []float64
	scratch                             [][]float64 // trial precisions: the global segment's, then each thread's tile
	covariance                          []float64   // written only by an undamped sweep
	free                                map[*block][]float64
	costs, trialCosts                   []float64 // by random variable
	sums                                []float64 // the history's sums for the point on trial
	curvature                           [1]float64

	t          float64 // the length of the step on trial
	accepted   float64 // the t that was accepted, until the precisions have moved by it
	unfinished bool    // the direction still lacks the history's steps

	jobs struct{ move, evaluate, gather, all, direct, project tile.Job }
}

func newLearner(e *Engine) *learner {
	l := &learner{Engine: e, free: map[*block][]float64{}}
	l.costs, l.trialCosts = make([]float64, len(e.random)), make([]float64, len(e.random))
	for _, b := range e.blocks {
		l.free[b] = slices.Repeat([]float64{1}, b.size)
	}
	return l
}

func (l *learner) trialPrecisionPort(b *block) tile.Port {
	if b.precision.perRow {
		return func(thread, _ int) []float64 { return b.precision.in(l.scratch[1+thread]) }
	}
	return func(_, _ int) []float64 { return b.precision.in(l.scratch[0]) }
}

// prepare compiles the programs and makes the vectors, the first time that they are needed.
func (l *learner) prepare(ctx context.Context) error {
	if l.passes != nil {
		return nil
	}
	if err := cmp.Or(l.discreteHole, l.checkMemory(learning)); err != nil {
		return err
	}
	options := l.tileOptions()
	options.Context = ctx
	l.newton = l.lowerNewton()
	for _, p := range []*tile.Runner{l.sweep, l.newton, l.layers.measure} {
		if err := p.Compile(options); err != nil {
			return err
		}
	}
	l.chains = l.tied()
	for _, c := range l.chains {
		if err := c.prepare(options); err != nil {
			return err
		}
	}
	for _, vector := range []*[]float64{&l.gradient, &l.trialMean, &l.trialGradient, &l.direction} {
		*vector = l.means.vector()
	}
	l.step, l.trialStep = l.precisions.vector(), l.precisions.vector()
	l.scratch = [][]float64{make([]float64, roundUp(l.precisions.global))}
	for range options.Threads {
		l.scratch = append(l.scratch, make([]float64, l.precisions.perTile))
	}
	l.adoptOptimiser()
	l.sums = make([]float64, l.History.trialSums()+len(l.chains))
	l.passes = l.newPasses(max(l.sweep.Sums(), l.newton.Sums()) + len(l.sums))
	l.jobs.move = func(_, tile int, _ []float64) { l.moveMean(tile) }
	l.jobs.evaluate = func(thread, tile int, _ []float64) {
		l.movePrecision(thread, tile)
		l.sweep.Run(thread, tile)
	}
	l.jobs.all = func(thread, tile int, sums []float64) {
		l.moveMean(tile)
		l.jobs.evaluate(thread, tile, nil)
		l.record(tile, sums)
	}
	l.jobs.gather = l.gather
	l.jobs.direct = l.directTile
	l.jobs.project = l.projectChains
	return nil
}

// moveMean puts one segment of the means on trial in place.
func (l *learner) moveMean(segment int) {
	direction := l.means.segment(l.direction, segment)
	if l.unfinished {
		l.History.combine(l.path, l.History.S, l.History.forS, l.means, segment, direction)
	}
	trial := l.means.segment(l.trialMean, segment)
	l.path.Axpy(trial, l.means.segment(l.mean, segment), -l.t*l.History.Scale, direction)
}

// movePrecision puts one segment of the precisions on trial in a thread's scratch.
func (l *learner) movePrecision(thread, segment int) {
	precision := l.precisions.segment(l.precision, segment)
	l.path.Axpy(l.scratch[1+thread], precision, l.t, l.precisions.segment(l.step, segment))
}

// gather finishes the chains' gradients and steps in a tile, and records it.
func (l *learner) gather(thread, tile int, sums []float64) {
	l.movePrecision(thread, tile)
	gradient, step := l.means.segment(l.trialGradient, tile), l.precisions.segment(l.trialStep, tile)
	for _, c := range l.chains {
		b := c.block
		c.gather(tile, b.mean.in(gradient), b.precision.in(l.scratch[1+thread]), b.precision.in(step))
	}
	l.record(tile, sums)
}

// record gives one segment of the point on trial to the history.
func (l *learner) record(segment int, sums []float64) {
	of := func(vector []float64) []float64 { return l.means.segment(vector, segment) }
	l.History.record(l.path, l.means, segment, of(l.mean), of(l.trialMean), of(l.gradient), of(l.trialGradient), sums)
}

// evaluate makes one pass over the data at the point t along the step, and returns the cost there. That is NaN if
// anything on the way is not finite, or the pass is abandoned.
func (l *learner) evaluate(t float64) float64 {
	l.t = t
	l.moveMean(globalSegment)
	l.movePrecision(globalSegment, globalSegment)
	if len(l.chains) == 0 {
		l.collect(l.ctx, l.sweep, l.jobs.all)
	} else {
		l.evaluateChains()
	}
	l.unfinished = false
	l.record(globalSegment, l.sums)
	cost := 0.0
	for _, c := range l.trialCosts {
		cost += c
	}
	if !isFinite(cost+l.sums[l.History.Spare]) || l.ctx.Err() != nil { // that sum holds the whole gradient
		cost = math.NaN()
	}
	return cost
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// collect runs a job and keeps its sums for the history.
func (l *learner) collect(ctx context.Context, p *tile.Runner, job tile.Job) {
	copy(l.sums, l.passes.Run(ctx, p, l.History.trialSums(), job))
}

// evaluateChains takes separate passes, because a row needs its neighbours' means and gives them gradients.
func (l *learner) evaluateChains() {
	l.passes.Run(l.ctx, nil, 0, l.jobs.move)
	entropies := l.sums[l.History.trialSums():]
	for i, c := range l.chains {
		entropies[i] = c.invert(l.ctx, l.passes.Pool, l.t)
	}
	l.table.Peers().Sum(entropies)
	l.passes.Run(l.ctx, l.sweep, 0, l.jobs.evaluate)
	for i, c := range l.chains {
		l.trialCosts[slices.Index(l.random, c.block.vars[0])] += entropies[i]
	}
	l.collect(l.ctx, nil, l.jobs.gather)
}

// adopt makes the point on trial the current one. The precisions follow with the next direction.
func (l *learner) adopt(cost float64) {
	l.mean, l.trialMean = l.trialMean, l.mean
	l.gradient, l.trialGradient = l.trialGradient, l.gradient
	l.step, l.trialStep = l.trialStep, l.step
	l.costs, l.trialCosts = l.trialCosts, l.costs
	l.Cost, l.accepted = cost, l.t
	for _, c := range l.chains {
		c.solver.Accept()
	}
}
