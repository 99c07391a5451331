package vb

import (
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/tile"
)

// port gives the memory behind a program's input or output, for one thread and tile.
type port func(thread, tile int) []float64

func (f field) port() port { return func(_, tile int) []float64 { return f.at(tile) } }

// laggedPort reads the field as it was lag rows earlier, and zero before the first row.
func (f field) laggedPort(lag, threads int) port {
	grid := f.layout.rowGrid
	edge := newField(rowGrid{tiles: threads}, f.size) // for the tiles whose past is in other lanes
	return func(thread, tile int) []float64 {
		from, shift := grid.shifted(tile, -lag)
		if shift == 0 {
			return f.at(from)
		}
		moved := edge.at(thread)
		clear(moved)
		addShifted(moved, f.at(from), shift)
		return moved
	}
}

// Program is a computation as expressions; see [Engine.Programs].
type Program struct {
	Name            string
	Inputs, Outputs []*expr.Expr
}

// program is a Program tied to memory and, once compiled, to a machine.
type program struct {
	Program
	builder *expr.Builder
	in, out []port

	machine *tile.Machine
	sums    int
	global  arguments
	threads []arguments
}

// arguments are the slices that one call of a machine or worker gets.
type arguments struct {
	worker  *tile.Worker
	in, out [][]float64
}

func newProgram(name string) *program {
	return &program{Name: name, builder: &expr.Builder{}}
}

func (p *program) input(name string, s span, from port) *expr.Expr {
	in := p.builder.Input(name, s.size, s.perRow)
	p.Inputs, p.in = append(p.Inputs, in), append(p.in, from)
	return in
}

func (p *program) read(name string, f field) *expr.Expr { return p.input(name, f.span, f.port()) }

func (p *program) output(value *expr.Expr, to port) {
	p.Outputs, p.out = append(p.Outputs, value), append(p.out, to)
}

func (p *program) write(value *expr.Expr, f field) {
	if f.perRow {
		value = value.Spread()
	}
	p.output(value, f.port())
}

func (p *program) compile(o tile.Options, threads int) error {
	compiled, err := tile.Compile(p.Inputs, p.Outputs, o)
	if err != nil {
		return err
	}
	p.machine, p.sums = compiled.NewMachine(), compiled.Sums()
	p.threads = make([]arguments, threads)
	for i := range p.threads {
		p.threads[i] = arguments{p.machine.NewWorker(), make([][]float64, len(p.in)), make([][]float64, len(p.out))}
	}
	p.global = arguments{nil, make([][]float64, len(p.in)), make([][]float64, len(p.out))}
	return nil
}

func connect(slices [][]float64, ports []port, values []*expr.Expr, perRow bool, thread, tile int) {
	for i, value := range values {
		if value.PerRow() == perRow {
			slices[i] = ports[i](thread, tile)
		}
	}
}

// before computes what the rows need of the global values.
func (p *program) before() {
	connect(p.global.in, p.in, p.Inputs, false, 0, globalSegment)
	p.machine.Before(p.global.in)
}

func (p *program) run(thread, tile int) {
	a := &p.threads[thread]
	connect(a.in, p.in, p.Inputs, true, thread, tile)
	connect(a.out, p.out, p.Outputs, true, thread, tile)
	a.worker.Run(a.in, a.out)
}

// flush moves a thread's sums over rows to the start of sums.
func (p *program) flush(thread int, sums []float64) { p.threads[thread].worker.Flush(sums[:p.sums]) }

// after writes the global outputs, given the sums over all rows.
func (p *program) after(sums []float64) {
	connect(p.global.out, p.out, p.Outputs, false, 0, globalSegment)
	p.machine.After(sums[:p.sums], p.global.out)
}
