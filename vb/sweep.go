package vb

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/ensemble/vb/band"
)

// learner holds what learning needs beyond the posterior.
type learner struct {
	*Engine
	state
	sweep, newton *program
	passes        *passes
	chains        []*chain
	plain         []span // the precisions of a tile that are not a chain's
	crew          band.Crew

	// The current point has gradient and step. The point on trial is mean - t Scale direction, precision + t step.
	gradient, step                      []float64
	trialMean, trialGradient, trialStep []float64
	direction                           []float64
	scratch                             [][]float64 // trial precisions: the global segment's, then each thread's tile
	free                                map[*block][]float64
	costs, trialCosts                   []float64 // by random variable
	sums                                []float64 // the history's sums for the point on trial
	curvature                           [1]float64

	t          float64 // the length of the step on trial
	accepted   float64 // the t that was accepted, until the precisions have moved by it
	unfinished bool    // the direction still lacks the history's steps

	jobs struct{ move, evaluate, gather, all, aim, project pass }
}

func newLearner(e *Engine) *learner {
	l := &learner{Engine: e, free: map[*block][]float64{}}
	l.costs, l.trialCosts = make([]float64, len(e.random)), make([]float64, len(e.random))
	for _, b := range e.blocks {
		l.free[b] = slices.Repeat([]float64{1}, b.size)
	}
	return l
}

func (l *learner) freePort(b *block) port { return constantPort(l.free[b]...) }

func (l *learner) trialPrecisionPort(b *block) port {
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
	l.tidy()
	threads, options := l.options.Threads, l.tileOptions()
	options.Context = ctx
	l.newton = l.lowerNewton()
	for _, p := range []*program{l.sweep, l.newton} {
		if err := p.compile(options, threads); err != nil {
			return err
		}
	}
	if err := l.prepareLayers(options); err != nil {
		return err
	}
	for _, b := range l.blocks {
		if b.chain != nil {
			if err := b.chain.prepare(options); err != nil {
				return err
			}
		}
	}
	l.gradient, l.trialMean, l.trialGradient, l.direction = l.means.vector(), l.means.vector(), l.means.vector(), l.means.vector()
	l.step, l.trialStep = l.precisions.vector(), l.precisions.vector()
	l.scratch = [][]float64{make([]float64, roundUp(l.precisions.global))}
	for range threads {
		l.scratch = append(l.scratch, make([]float64, l.precisions.perTile))
	}
	for _, b := range l.blocks {
		if b.chain != nil {
			l.chains = append(l.chains, b.chain)
		} else if b.precision.perRow {
			l.plain = append(l.plain, b.precision)
		}
	}
	l.adoptOptimiser()
	recorded := l.History.trialSums()
	l.sums = make([]float64, recorded+len(l.chains))
	l.passes = newPasses(l.path, l.table.Peers(), l.data.rowGrid, max(l.sweep.sums, l.newton.sums)+len(l.sums))
	l.crew = l.passes.bandCrew()
	l.jobs.move = pass{tile: func(_, tile int, _ []float64) { l.moveMean(tile) }}
	l.jobs.evaluate = pass{program: l.sweep, tile: l.evaluateTile}
	l.jobs.gather = pass{extra: recorded, tile: l.gather}
	l.jobs.all = pass{program: l.sweep, extra: recorded, tile: func(thread, tile int, sums []float64) {
		l.move(thread, tile)
		l.sweep.run(thread, tile)
		l.gather(thread, tile, sums)
	}}
	l.jobs.aim = pass{program: l.newton, extra: recorded, tile: l.aimTile, whole: true}
	l.jobs.project = pass{extra: recorded, tile: l.projectChains}
	return nil
}

// move puts one segment of the point on trial in place.
func (l *learner) move(thread, segment int) {
	l.moveMean(segment)
	l.movePrecision(thread, segment)
}

func (l *learner) moveMean(segment int) {
	direction := l.means.segment(l.direction, segment)
	if l.unfinished {
		l.History.combine(l.path, l.History.S, l.History.forS, l.means, segment, direction)
	}
	l.path.Axpy(l.means.segment(l.trialMean, segment), l.means.segment(l.mean, segment), -l.t*l.History.Scale, direction)
}

func (l *learner) movePrecision(thread, segment int) {
	l.stepPrecision(l.scratch[1+thread], segment, l.t, l.step)
}

// stepPrecision writes one segment of precision + t step, but for the chains' parts.
func (l *learner) stepPrecision(to []float64, segment int, t float64, step []float64) {
	precision, step := l.precisions.segment(l.precision, segment), l.precisions.segment(step, segment)
	if segment == globalSegment {
		l.path.Axpy(to, precision, t, step)
		return
	}
	for _, s := range l.plain {
		l.path.Axpy(s.in(to), s.in(precision), t, s.in(step))
	}
}

func (l *learner) evaluateTile(thread, tile int, _ []float64) {
	l.movePrecision(thread, tile)
	l.sweep.run(thread, tile)
}

// gather finishes one segment's gradient and gives it to the history.
func (l *learner) gather(_, segment int, sums []float64) {
	gradient := l.means.segment(l.trialGradient, segment)
	if segment != globalSegment {
		for _, c := range l.chains {
			c.gather(segment, c.block.mean.in(gradient), c.block.precision.in(l.precisions.segment(l.trialStep, segment)))
		}
	}
	l.History.record(l.path, l.means, segment, l.means.segment(l.mean, segment), l.means.segment(l.trialMean, segment),
		l.means.segment(l.gradient, segment), gradient, sums)
}

// evaluate makes one pass over the data at the point t along the step, and returns the cost there. That is NaN if
// anything on the way is not finite, or the pass is abandoned.
func (l *learner) evaluate(t float64) float64 {
	l.t = t
	l.move(globalSegment, globalSegment)
	if len(l.chains) == 0 {
		l.collect(l.jobs.all)
	} else {
		l.evaluateChains()
	}
	l.unfinished = false
	l.gather(0, globalSegment, l.sums)
	cost := 0.0
	for _, c := range l.trialCosts {
		cost += c
	}
	if !isFinite(cost+l.sums[l.History.Spare]) || l.passes.ctx.Err() != nil { // the second term holds every element of the gradient
		cost = math.NaN()
	}
	return cost
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// collect runs a job and keeps its sums.
func (l *learner) collect(job pass) { copy(l.sums, l.passes.run(job)) }

// evaluateChains takes separate passes, because a row needs its neighbours' means and gives them gradients.
func (l *learner) evaluateChains() {
	l.collect(l.jobs.move)
	entropies := l.sums[l.History.trialSums():]
	for i, c := range l.chains {
		c.aimAt(l.t)
		entropies[i] = c.invert(l.passes.ctx, l.crew)
	}
	l.table.Peers().Sum(entropies)
	l.collect(l.jobs.evaluate)
	for i, c := range l.chains {
		l.trialCosts[slices.Index(l.random, c.block.vars[0])] += entropies[i]
	}
	l.collect(l.jobs.gather)
}

// adopt makes the point on trial the current one. The precisions follow in the next aim, which reads them anyway.
func (l *learner) adopt(cost float64) {
	l.mean, l.trialMean = l.trialMean, l.mean
	l.gradient, l.trialGradient = l.trialGradient, l.gradient
	l.step, l.trialStep = l.trialStep, l.step
	l.costs, l.trialCosts = l.trialCosts, l.costs
	l.Cost, l.accepted = cost, l.t
	for _, c := range l.chains {
		if c.solver != nil {
			c.solver.Accept()
		}
	}
}

// bandCrew lends the threads to a solver. Its jobs are spread evenly over the chunks, so that a thread keeps its tiles.
func (p *passes) bandCrew() band.Crew {
	var jobs int
	var job func(thread, number int)
	chunk := func(thread, chunk int) {
		for number := chunk * jobs / len(p.sums); number < (chunk+1)*jobs/len(p.sums); number++ {
			job(thread, number)
		}
	}
	return func(n int, f func(thread, number int)) {
		jobs, job = n, f
		p.crew.run(chunk)
	}
}
