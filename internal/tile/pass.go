package tile

import (
	"context"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/simd"
)

// Job is the work of a pass on one tile. It may add to the pass's extra sums.
type Job func(thread, tile int, extra []float64)

// Passes runs jobs over all tiles and adds up their sums. The tiles are cut into a fixed number of chunks, whose sums
// are added in order, so the result does not depend on the number of threads.
type Passes struct {
	// Pool holds the threads, between [Passes.Start] and its stop.
	Pool *parallel.Pool
	// Reduce, if set, adds the sums of other processes.
	Reduce func(sums []float64)

	path  simd.Path
	tiles int
	sums  [][]float64 // by chunk: the runner's, and then the extra ones
	chunk func(thread, chunk int)

	// The pass in hand.
	ctx    context.Context
	runner *Runner
	extra  int
	job    Job
}

// NewPasses prepares for so many tiles, in so many chunks.
func NewPasses(path simd.Path, tiles, chunks int) *Passes {
	p := &Passes{path: path, tiles: tiles, sums: make([][]float64, chunks)}
	p.chunk = p.runChunk
	return p
}

// Start brings in the threads, and returns the function that lets them go.
func (p *Passes) Start(threads int) (stop func()) {
	p.Pool = parallel.Start(threads, len(p.sums))
	return p.Pool.Stop
}

// Run makes a pass, and returns its extra sums, which last until the next. The job runs the runner on its tile; a
// nil job does only that, and a job that has no program takes a nil runner. Once the context has ended, the remaining
// tiles are left out and the results mean nothing.
func (p *Passes) Run(ctx context.Context, r *Runner, extra int, job Job) []float64 {
	p.ctx, p.runner, p.extra, p.job = ctx, r, extra, job
	if r != nil {
		r.Before()
	}
	count := r.Sums() + extra
	for i := 0; i < len(p.sums) && len(p.sums[i]) < count; i++ {
		p.sums[i] = make([]float64, roundUp(count, Lanes))
	}
	p.Pool.Run(len(p.sums), p.chunk)
	total := p.sums[0][:roundUp(count, Lanes)]
	if count > 0 {
		for _, sums := range p.sums[1:] {
			p.path.Axpy(total, total, 1, sums[:len(total)])
		}
		if p.Reduce != nil {
			p.Reduce(total[:count])
		}
	}
	if r != nil {
		r.After(total)
	}
	return total[r.Sums():count]
}

func (p *Passes) runChunk(thread, chunk int) {
	extra := p.sums[chunk][p.runner.Sums():][:p.extra]
	clear(extra)
	end := (chunk + 1) * p.tiles / len(p.sums)
	for tile := chunk * p.tiles / len(p.sums); tile < end && p.ctx.Err() == nil; tile++ {
		if p.job == nil {
			p.runner.Run(thread, tile)
		} else {
			p.job(thread, tile, extra)
		}
	}
	if p.runner != nil {
		p.runner.threads[thread].Flush(p.sums[chunk])
	}
}
