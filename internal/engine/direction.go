package engine

import (
	"context"
	"math"
)

// The plain rule damps each scalar's step: less while its gradient keeps its sign, and more when that flips.
const (
	dampingGrowth = 1.05
	dampingShrink = 0.8
)

// findDirection finds the direction of the means' next step from the current point. stepCurvature is s . y of a pair
// that has just joined the history, or 0.
func (l *learner) findDirection(stepCurvature float64) {
	h := l.History
	h.firstLoop()
	l.startDirection(globalSegment)
	l.collect(context.Background(), l.newton, l.jobs.direct) // every tile must finish its move
	l.accepted = 0
	if l.ctx.Err() != nil { // the posterior has moved, and the next run finds the direction again
		return
	}
	curvature := l.curvature[0]
	if len(l.chains) > 0 {
		curvature += l.directChains()
	}
	l.finishDirection(globalSegment, l.sums)
	if stepCurvature > 0 && curvature > 0 {
		h.Scale = stepCurvature / curvature
	}
	h.secondLoop(l.sums)
	l.unfinished = true
}

func (l *learner) directTile(thread, tile int, sums []float64) {
	l.startDirection(tile)
	if l.ctx.Err() != nil {
		return
	}
	l.newton.Run(thread, tile)
	if len(l.chains) == 0 {
		l.finishDirection(tile, sums)
	}
}

// startDirection completes the move to the current point, and leaves in the direction what Sigma is to multiply.
func (l *learner) startDirection(segment int) {
	gradient, direction := l.means.segment(l.gradient, segment), l.means.segment(l.direction, segment)
	if l.accepted > 0 {
		precision := l.precisions.segment(l.precision, segment)
		l.path.Axpy(precision, precision, l.accepted, l.precisions.segment(l.trialStep, segment))
		if segment != globalSegment {
			for _, c := range l.chains {
				c.solver.Lift(segment, c.block.precision.in(precision))
			}
		}
		before := l.means.segment(l.trialGradient, segment)
		l.adaptDamping(segment, before, gradient)
		l.path.Axpy(before, before, -1, gradient) // -y, whose sign y' Sigma y does not see
	}
	copy(direction, gradient)
	l.History.combine(l.path, l.History.Y, l.History.forY, l.means, segment, direction)
	l.damp(segment, direction)
}

func (l *learner) finishDirection(segment int, sums []float64) {
	direction := l.means.segment(l.direction, segment)
	l.damp(segment, direction)
	if h := l.History; len(h.Order) > 0 && len(direction) > 0 {
		l.path.Dots(h.segment(h.Y, l.means, segment), direction, sums[:h.Used])
	}
}

// directChains multiplies the chains' parts of the direction by their Sigma, and returns their part of y' Sigma y.
func (l *learner) directChains() float64 {
	curvature := l.curvature[:]
	curvature[0] = 0
	for _, c := range l.chains {
		x, y := l.meanField(&l.direction, c.block), l.meanField(&l.trialGradient, c.block)
		curvature[0] += c.solver.Solve(l.passes.Pool, x.tiled(), y.tiled())
	}
	l.table.Peers().Sum(curvature)
	l.collect(l.ctx, nil, l.jobs.project)
	return curvature[0]
}

func (l *learner) projectChains(_, tile int, sums []float64) {
	for _, c := range l.chains {
		direction := l.meanField(&l.direction, c.block).at(tile)
		for i, free := range l.free[c.block] {
			if free == 0 {
				clear(direction[i*lanes:][:lanes])
			}
		}
	}
	l.finishDirection(tile, sums)
}

// damp applies half of the damping. With half on each side of Sigma, the step stays one of descent.
func (l *learner) damp(segment int, direction []float64) {
	if l.Damping == nil {
		return
	}
	for i, d := range l.means.segment(l.Damping, segment) {
		direction[i] *= math.Sqrt(d)
	}
}

func (l *learner) adaptDamping(segment int, before, now []float64) {
	if l.Damping == nil {
		return
	}
	damping := l.means.segment(l.Damping, segment)
	for i := range damping {
		if before[i]*now[i] < 0 {
			damping[i] *= dampingShrink
		} else {
			damping[i] = min(damping[i]*dampingGrowth, 1)
		}
	}
}
