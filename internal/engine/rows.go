package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

// RowSolver learns the latents of single rows while the global posterior is held. Each row has its own line search
// and ends when it has settled, and its lane then takes the next row. So a row's result depends on no other row.
type RowSolver struct {
	step *rowStep
	// precision is where every search starts.
	precision []float64
	data      []laneInput
}

// laneInput is a per-row input of the step, whose lanes are filled with the rows that they are searching.
type laneInput struct{ rows, lanes tile.Port }

// NewRowSolver prepares searches that end when a step changes the row's cost by less than tolerance nats. They start
// with the precisions that the first row has now. The engine must have latents in the rows, none of them read at a lag.
func (e *Engine) NewRowSolver(tolerance float64) (*RowSolver, error) {
	if e.discreteHole != nil {
		return nil, e.discreteHole
	}
	r := &rowStep{View: e.newView("rows", e.paths, false), registers: map[*expr.Expr]tile.Port{}}
	r.blocks = slices.DeleteFunc(slices.Clone(e.blocks), func(b *block) bool { return !b.perRow })
	if len(r.blocks) == 0 || len(e.tied()) > 0 {
		return nil, errors.New("the model's rows do not have latents that can be learned apart")
	}
	s, size := &RowSolver{step: r}, 0
	for _, b := range r.blocks {
		size += b.size
		first := e.precisionField(&e.precision, b).at(0)
		for at := 0; at < len(first); at += len(first) / b.width() {
			s.precision = append(s.precision, first[at])
		}
	}
	if err := r.build(func() { r.lower(size, len(s.precision), tolerance) }); err != nil {
		return nil, err
	}
	p := r.program
	for i, input := range p.Inputs {
		if input.PerRow() && r.registers[input] == nil {
			in := laneInput{rows: p.In[i], lanes: tile.Scratch(e.options.Threads, input.Size())}
			s.data = append(s.data, in)
			p.In[i] = in.lanes
		}
	}
	return s, p.Compile(e.tileOptions())
}

// RowStart is one search.
type RowStart struct {
	Row int
	// Means are those of the per-row blocks, end to end in the order of [Engine.Structure].
	Means []float64
	// Bar is the cost that the result must be under to replace the row's posterior.
	Bar float64
}

// Solve runs searches of at most the given number of steps, no two for one row, and returns the cost at which each
// ended: the row's [View.RowCost], or +Inf if that was never finite.
func (s *RowSolver) Solve(ctx context.Context, starts []RowStart, steps int) ([]float64, error) {
	r := s.step
	r.program.Before()
	defer r.engine.changed()
	costs := make([]float64, len(starts))
	var taken atomic.Int64
	threads := min(r.engine.options.Threads, 1+len(starts)/lanes)
	return costs, parallel.For(ctx, threads, threads, func(thread, _ int) error {
		const idle = -1
		jobs := slices.Repeat([]int{idle}, lanes)
		over, taking, cost := s.register(r.over, thread), s.register(r.steps, thread), s.register(r.cost, thread)
		for ctx.Err() == nil {
			for lane, job := range jobs {
				if job != idle && over[lane] == 0 && taking[lane] <= float64(steps) {
					continue
				}
				if job != idle {
					costs[job] = cost[lane]
					s.store(thread, lane, starts[job], cost[lane])
				}
				jobs[lane] = idle
				if next := int(taken.Add(1) - 1); next < len(starts) {
					s.load(thread, lane, starts[next])
					jobs[lane] = next
				}
			}
			if slices.Max(jobs) == idle {
				break
			}
			r.program.Run(thread, 0)
		}
		return ctx.Err()
	})
}

func (s *RowSolver) register(of *expr.Expr, thread int) []float64 {
	return s.step.registers[of](thread, 0)
}

// load begins a search in a lane.
func (s *RowSolver) load(thread, lane int, start RowStart) {
	r := s.step
	for _, port := range r.program.Out {
		register := port(thread, 0)
		for at := lane; at < len(register); at += lanes {
			register[at] = 0
		}
	}
	s.register(r.cost, thread)[lane] = math.Inf(1)
	mean, precision := s.register(r.mean, thread), s.register(r.precision, thread)
	for i, x := range start.Means {
		mean[i*lanes+lane] = x
	}
	for i, x := range s.precision {
		precision[i*lanes+lane] = x
	}
	tiles := r.engine.data.tiles
	for _, in := range s.data {
		copyLane(in.lanes(thread, 0), lane, in.rows(thread, start.Row%tiles), start.Row/tiles)
	}
}

// store makes the result of a lane's search its row's posterior, if that is cheap enough.
func (s *RowSolver) store(thread, lane int, start RowStart, cost float64) {
	if !(cost < start.Bar) {
		return
	}
	e := s.step.engine
	tile, place := start.Row%e.data.tiles, start.Row/e.data.tiles
	mean, precision := s.register(s.step.mean, thread), s.register(s.step.precision, thread)
	for _, b := range s.step.blocks {
		copyLane(e.meanField(&e.mean, b).at(tile), place, mean, lane)
		to := e.precisionField(&e.precision, b).at(tile)
		if !b.shared {
			copyLane(to, place, precision, lane)
		} else if start.Row == 0 {
			for i := range to {
				to[i] = precision[i*lanes+lane]
			}
		}
		mean, precision = mean[b.size*lanes:], precision[b.width()*lanes:]
	}
}

// copyLane fills one lane of a tile from a lane of another.
func copyLane(to []float64, toLane int, from []float64, fromLane int) {
	for at := 0; at < len(to); at += lanes {
		to[at+toLane] = from[at+fromLane]
	}
}
