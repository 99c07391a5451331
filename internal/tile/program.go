package tile

import "example.com/ensemble/internal/simd"

// Program is a compiled set of expressions. It never changes, so any number of machines can share it.
type Program struct {
	path                    simd.Path
	steps                   [phases][]step
	inputs, outputs         [phases][]transfer
	machineSize, workerSize int
	constants, vectors      []float64
	constantsAt, vectorsAt  int
	laneSums, directSums    int // both arenas start with these
	generated               bool
}

type step struct {
	kernel simd.Kernel
	table  []uint32
}

// transfer is a run of numbers that is copied between an arena and an input or output.
type transfer struct{ index, from, size, address int }

// Sums is the number of sums over rows, padding included. It is a multiple of [Lanes].
func (p *Program) Sums() int { return roundUp(p.laneSums, Lanes) + roundUp(p.directSums, Lanes) }

// Generated reports whether the program runs on the loops of [Options.Kernels].
func (p *Program) Generated() bool { return p.generated }

func (p *Program) run(ph phase, vectors, scalars []float64, in, out [][]float64) {
	for _, t := range p.inputs[ph] {
		copy(vectors[t.address:], in[t.index][:t.size])
	}
	for i := range p.steps[ph] {
		s := &p.steps[ph][i]
		s.kernel(vectors, scalars, s.table)
	}
	for _, t := range p.outputs[ph] {
		copy(out[t.index][t.from:t.from+t.size], vectors[t.address:])
	}
}

// Machine holds a program's global values.
type Machine struct {
	program *Program
	arena   []float64
}

// NewMachine makes the memory for running p.
func (p *Program) NewMachine() *Machine {
	m := &Machine{p, simd.Aligned(p.machineSize)}
	copy(m.arena[p.constantsAt:], p.constants)
	return m
}

// Before reads the global inputs and computes what does not depend on the rows. The slices are indexed like the
// program's inputs; those that it does not read may be nil. No worker may be running.
func (m *Machine) Before(in [][]float64) { m.program.run(before, m.arena, m.arena, in, nil) }

// After writes the global outputs, given the total of what the workers flushed.
func (m *Machine) After(sums []float64, out [][]float64) {
	copy(m.arena, sums[:m.program.Sums()])
	m.program.run(after, m.arena, m.arena, nil, out)
}

// Worker holds the values of one tile. The workers of a machine may run at the same time.
type Worker struct {
	machine *Machine
	arena   []float64
}

// NewWorker makes the memory for one goroutine's tiles.
func (m *Machine) NewWorker() *Worker {
	p := m.program
	w := &Worker{m, simd.Aligned(p.workerSize)}
	for i := range len(p.vectors) * Lanes {
		w.arena[p.vectorsAt+i] = p.vectors[i/Lanes]
	}
	return w
}

// Run computes one tile. It reads the per-row inputs and then writes the per-row outputs, which may therefore be
// the same memory. Each is laid out [element][Lanes].
func (w *Worker) Run(in, out [][]float64) {
	w.machine.program.run(during, w.arena, w.machine.arena, in, out)
}

// Flush overwrites sums with the sums over the rows that w has run since the last Flush.
func (w *Worker) Flush(sums []float64) {
	p := w.machine.program
	p.path.Drain(sums[:p.laneSums], w.arena)
	padded := roundUp(p.laneSums, Lanes)
	clear(sums[p.laneSums:padded])
	direct := w.arena[p.laneSums*Lanes:][:p.Sums()-padded]
	copy(sums[padded:p.Sums()], direct)
	clear(direct)
}
