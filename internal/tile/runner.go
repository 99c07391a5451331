package tile

import (
	"example.com/ensemble/model/expr"
)

// Port gives the memory behind an input or output, for one thread and tile. A global value gets 0 for both.
type Port func(thread, tile int) []float64

// At is the port of memory that does not move.
func At(values []float64) Port { return func(_, _ int) []float64 { return values } }

// Scratch is a port with room for a tile of so many elements on each thread.
func Scratch(threads, size int) Port {
	room := make([]float64, threads*size*Lanes)
	return func(thread, _ int) []float64 { return room[thread*size*Lanes:][:size*Lanes] }
}

// Runner builds a program, ties its inputs and outputs to memory, and runs it. The zero value is ready to use.
type Runner struct {
	expr.Builder
	Name            string
	Inputs, Outputs []*expr.Expr
	In, Out         []Port
	// RowAt says which row a lane of a tile holds, if any. [Runner.InputRows] and [Runner.OutputRows] need it.
	RowAt func(tile, lane int) (row int, held bool)

	sources, sinks []rowwise
	machine        *Machine
	threads        []thread
}

// rowwise is an input or output whose memory holds one row after another, and not tiles.
type rowwise struct {
	index int
	row   func(row int) []float64
}

// thread is the memory of one goroutine.
type thread struct {
	*Worker
	in, out [][]float64
}

// Input declares a value that is read from a port.
func (r *Runner) Input(name string, size int, perRow bool, from Port) *expr.Expr {
	input := r.Builder.Input(name, size, perRow)
	r.Inputs = append(r.Inputs, input)
	r.In = append(r.In, from)
	return input
}

// Output has a value written to a port, which may be that of an input.
func (r *Runner) Output(value *expr.Expr, to Port) {
	r.Outputs = append(r.Outputs, value)
	r.Out = append(r.Out, to)
}

// InputRows declares a value whose elements are asked for row by row, in the order of the lanes.
func (r *Runner) InputRows(name string, size int, elements func(row int) []float64) *expr.Expr {
	r.sources = append(r.sources, rowwise{len(r.Inputs), elements})
	return r.Input(name, size, true, nil)
}

// OutputRows has a value written to a row-major matrix, which has one row if the value is global.
func (r *Runner) OutputRows(value *expr.Expr, matrix *[]float64) {
	if !value.PerRow() {
		r.Output(value, func(_, _ int) []float64 { return *matrix })
		return
	}
	size := value.Size()
	r.sinks = append(r.sinks, rowwise{len(r.Outputs), func(row int) []float64 { return (*matrix)[row*size:][:size] }})
	r.Output(value, nil)
}

// Compile makes the program, and memory for [Options.Threads] threads.
func (r *Runner) Compile(o Options) error {
	program, err := Compile(r.Inputs, r.Outputs, o)
	if err != nil {
		return err
	}
	threads := max(o.Threads, 1)
	for _, source := range r.sources {
		r.In[source.index] = Scratch(threads, r.Inputs[source.index].Size())
	}
	for _, sink := range r.sinks {
		r.Out[sink.index] = Scratch(threads, r.Outputs[sink.index].Size())
	}
	r.allocate(program, threads)
	return nil
}

// Fork returns a runner of the same compiled program and ports, which can hold other global values.
func (r *Runner) Fork() *Runner {
	fork := *r
	fork.allocate(r.machine.program, len(r.threads))
	return &fork
}

func (r *Runner) allocate(program *Program, threads int) {
	r.machine = program.NewMachine()
	r.threads = make([]thread, threads)
	for i := range r.threads {
		r.threads[i] = thread{r.machine.NewWorker(), make([][]float64, len(r.In)), make([][]float64, len(r.Out))}
	}
}

// Sums is [Program.Sums], or 0 for a nil runner.
func (r *Runner) Sums() int {
	if r == nil {
		return 0
	}
	return r.machine.program.Sums()
}

// Generated is [Program.Generated].
func (r *Runner) Generated() bool { return r.machine.program.Generated() }

// connect looks up the memory of the per-row values, or of the global ones.
func connect(memory [][]float64, ports []Port, values []*expr.Expr, perRow bool, thread, tile int) [][]float64 {
	for i, value := range values {
		if value.PerRow() == perRow {
			memory[i] = ports[i](thread, tile)
		}
	}
	return memory
}

// Before reads the global inputs, and computes what the rows need of them.
func (r *Runner) Before() { r.machine.Before(connect(r.threads[0].in, r.In, r.Inputs, false, 0, 0)) }

// Run computes one tile. Different threads may do so at the same time.
func (r *Runner) Run(thread, tile int) {
	t := &r.threads[thread]
	connect(t.in, r.In, r.Inputs, true, thread, tile)
	connect(t.out, r.Out, r.Outputs, true, thread, tile)
	r.eachLane(tile, r.sources, t.in, func(lane, row []float64) {
		for i := range (len(lane) + Lanes - 1) / Lanes {
			lane[i*Lanes] = row[i]
		}
	})
	t.Run(t.in, t.out)
	r.eachLane(tile, r.sinks, t.out, func(lane, row []float64) {
		for i := range row {
			row[i] = lane[i*Lanes]
		}
	})
}

// eachLane gives move the memory of each value from a lane on, and the row that the lane holds.
func (r *Runner) eachLane(tile int, values []rowwise, memory [][]float64, move func(lane, row []float64)) {
	for lane := 0; len(values) > 0 && lane < Lanes; lane++ {
		row, held := r.RowAt(tile, lane)
		for i := 0; held && i < len(values); i++ {
			move(memory[values[i].index][lane:], values[i].row(row))
		}
	}
}

// Call is [Runner.Run] on the given memory, first the inputs' and then the outputs', in the place of the ports.
func (r *Runner) Call(thread int, memory ...[]float64) {
	r.threads[thread].Run(memory[:len(r.In)], memory[len(r.In):])
}

// After writes the global outputs, given the sums over all rows.
func (r *Runner) After(sums []float64) {
	r.machine.After(sums, connect(r.threads[0].out, r.Out, r.Outputs, false, 0, 0))
}
