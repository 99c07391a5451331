package vb

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/tile"
)

// RowSolver learns the latents of single rows while the global posterior is held. Each row has its own line search
// and ends when it has settled, and its lane then takes the next row. So a row's result depends on no other row.
type RowSolver struct {
	engine *Engine
	blocks []*block
	step   *program
	// precision is where every search starts.
	precision []float64
	// data holds, by input and then by tile, the per-row inputs that are not registers.
	data      map[int][][]float64
	registers int
}

// NewRowSolver prepares searches that end when a step changes the row's cost by less than tolerance nats. They start
// with the precisions that the first row has now. The engine must have latents in the rows, none of them read at a lag.
func (e *Engine) NewRowSolver(tolerance float64) (*RowSolver, error) {
	if e.discreteHole != nil {
		return nil, e.discreteHole
	}
	s := &RowSolver{engine: e, data: map[int][][]float64{}}
	s.blocks = slices.DeleteFunc(slices.Clone(e.blocks), func(b *block) bool { return !b.perRow })
	if len(s.blocks) == 0 || slices.ContainsFunc(s.blocks, func(b *block) bool { return b.lag > 0 }) {
		return nil, errors.New("the model's rows do not have latents that can be learned apart")
	}
	size := 0
	for _, b := range s.blocks {
		size += b.size
		for i := range b.width() {
			s.precision = append(s.precision, *e.precisionField(&e.precision, b).element(0, i))
		}
	}
	r := &rowStep{View: e.newView("rows", e.paths, false), blocks: s.blocks, next: map[*expr.Expr]*expr.Expr{}}
	var over *expr.Expr
	if err := r.build(func() { over = r.lower(size, len(s.precision), tolerance) }); err != nil {
		return nil, err
	}
	p := r.program
	s.step, s.registers = p, len(r.registers)
	p.Inputs, p.in = slices.Concat(r.registers, p.Inputs), slices.Concat(make([]port, s.registers), p.in)
	for _, register := range r.registers {
		p.output(r.next[register], nil)
	}
	p.output(over, nil)
	for i := s.registers; i < len(p.Inputs); i++ {
		for tile := 0; tile < e.data.tiles && p.Inputs[i].PerRow(); tile++ {
			s.data[i] = append(s.data[i], p.in[i](0, tile))
		}
	}
	return s, p.compile(e.tileOptions(), e.options.Threads)
}

// element is one of a row's values.
func (f field) element(row, i int) *float64 {
	if !f.perRow {
		return &f.at(0)[i]
	}
	return &f.at(row % f.layout.tiles)[i*lanes+row/f.layout.tiles]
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
	s.step.before()
	costs := make([]float64, len(starts))
	var taken atomic.Int64
	var threads sync.WaitGroup
	for _, a := range s.step.threads[:min(len(s.step.threads), 1+len(starts)/lanes)] {
		w := s.newSearches(a.worker)
		threads.Go(func() { w.run(ctx, starts, &taken, steps, costs) })
	}
	threads.Wait()
	s.engine.changed()
	return costs, ctx.Err()
}

// searches are the lanes of one thread.
type searches struct {
	*RowSolver
	worker  *tile.Worker
	in, out [][]float64
}

func (s *RowSolver) newSearches(worker *tile.Worker) *searches {
	buffers := func(values []*expr.Expr) [][]float64 {
		all := make([][]float64, len(values))
		for i, value := range values {
			if value.PerRow() {
				all[i] = make([]float64, lanes*value.Size())
			}
		}
		return all
	}
	return &searches{s, worker, buffers(s.step.Inputs), buffers(s.step.Outputs)}
}

func (w *searches) run(ctx context.Context, starts []RowStart, taken *atomic.Int64, steps int, costs []float64) {
	const idle = -1
	jobs, busy := slices.Repeat([]int{idle}, lanes), 0
	for ctx.Err() == nil {
		for lane, job := range jobs {
			if job != idle && (w.out[w.registers][lane] != 0 || w.in[stepsRegister][lane] > float64(steps)) {
				if costs[job] = w.in[costRegister][lane]; costs[job] < starts[job].Bar {
					w.store(lane, starts[job].Row)
				}
				jobs[lane], busy = idle, busy-1
			}
			if jobs[lane] != idle {
				continue
			}
			if next := int(taken.Add(1) - 1); next < len(starts) {
				w.load(lane, starts[next])
				jobs[lane], busy = next, busy+1
			}
		}
		if busy == 0 {
			return
		}
		w.worker.Run(w.in, w.out)
		for i := range w.registers {
			w.in[i], w.out[i] = w.out[i], w.in[i]
		}
	}
}

func (w *searches) load(lane int, start RowStart) {
	for _, register := range w.in[:w.registers] {
		for at := lane; at < len(register); at += lanes {
			register[at] = 0
		}
	}
	w.in[costRegister][lane] = math.Inf(1)
	for i, x := range start.Means {
		w.in[meanRegister][i*lanes+lane] = x
	}
	for i, x := range w.precision {
		w.in[precisionRegister][i*lanes+lane] = x
	}
	tiles := w.engine.data.tiles
	for input, byTile := range w.data {
		copyLane(w.in[input], lane, byTile[start.Row%tiles], start.Row/tiles)
	}
}

func (w *searches) store(lane, row int) {
	e := w.engine
	tile, place := row%e.data.tiles, row/e.data.tiles
	mean, precision := w.in[meanRegister], w.in[precisionRegister]
	for _, b := range w.blocks {
		copyLane(e.meanField(&e.mean, b).at(tile), place, mean, lane)
		if to := e.precisionField(&e.precision, b).at(tile); !b.shared {
			copyLane(to, place, precision, lane)
		} else if row == 0 {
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
