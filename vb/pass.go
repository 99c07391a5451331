package vb

import (
	"context"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb/simd"
)

const (
	tilesPerChunk = 4
	maxChunks     = 256
)

// passes runs jobs over all tiles and adds up their sums. The tiles are cut into chunks by the size of the problem
// alone, and the chunks' sums are added in order, so the result does not depend on the number of threads.
type passes struct {
	path  simd.Path
	peers table.Peers
	tiles int
	sums  [][]float64 // by chunk
	crew  *crew
	// ctx, once it has ended, makes a pass leave out its remaining tiles.
	ctx context.Context

	current pass
	chunk   func(thread, chunk int)
}

// pass is one job. The first sums of a chunk are the program's, if there is one, and tile may add to those after.
type pass struct {
	program *program
	extra   int
	tile    func(thread, tile int, extra []float64)
	// whole says that no tile may be left out.
	whole bool
}

func (p pass) programSums() int {
	if p.program == nil {
		return 0
	}
	return p.program.sums
}

func newPasses(path simd.Path, peers table.Peers, grid rowGrid, mostSums int) *passes {
	// With many sums, as for many groups, adding the chunks must not cost more than the rows do.
	chunks := min((grid.tiles+tilesPerChunk-1)/tilesPerChunk, maxChunks, max(2, (1<<18+8*grid.rows)/(mostSums+1)))
	p := &passes{ctx: context.Background(), path: path, peers: peers, tiles: grid.tiles, sums: make([][]float64, chunks)}
	p.chunk = p.runChunk
	return p
}

// start brings in the threads, and returns the function that lets them go.
func (p *passes) start(threads int) (stop func()) {
	p.crew = startCrew(threads, len(p.sums))
	return p.crew.stop
}

func (p *passes) runChunk(thread, chunk int) {
	job, sums := p.current, p.sums[chunk]
	extra := sums[job.programSums():][:job.extra]
	clear(extra)
	for tile := chunk * p.tiles / len(p.sums); tile < (chunk+1)*p.tiles/len(p.sums); tile++ {
		if job.whole || p.ctx.Err() == nil {
			job.tile(thread, tile, extra)
		}
	}
	if job.program != nil {
		job.program.flush(thread, sums)
	}
}

// run does the job and returns its extra sums over all processes, which last until the next job.
func (p *passes) run(job pass) []float64 {
	if job.program != nil {
		job.program.before()
	}
	count := job.programSums() + job.extra
	for i := 0; i < len(p.sums) && len(p.sums[i]) < count; i++ {
		p.sums[i] = make([]float64, roundUp(count))
	}
	p.current = job
	p.crew.run(p.chunk)
	total := p.sums[0][:roundUp(count)]
	if count > 0 {
		for _, sums := range p.sums[1:] {
			p.path.Axpy(total, total, 1, sums[:len(total)])
		}
		p.peers.Sum(total[:count])
	}
	if job.program != nil {
		job.program.after(total)
	}
	return total[job.programSums():count]
}
