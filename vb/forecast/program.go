package forecast

import (
	"cmp"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
)

const lanes = tile.Lanes

// vectors holds one number in each lane for each element.
type vectors []float64

func newVectors(size int) vectors { return make(vectors, size*lanes) }

func (v vectors) element(i int) []float64 { return v[i*lanes:][:lanes] }

// spread puts the same values in every lane.
func (v vectors) spread(values ...float64) {
	for i, x := range values {
		for lane := range v.element(i) {
			v[i*lanes+lane] = x
		}
	}
}

// read copies one lane.
func (v vectors) read(to []float64, lane int) {
	for i := range to {
		to[i] = v[i*lanes+lane]
	}
}

func compile(inputs, outputs []*expr.Expr, o vb.Options) (*tile.Machine, error) {
	path, err := simd.ParsePath(cmp.Or(o.Path, simd.Best().String()))
	if err != nil {
		return nil, err
	}
	perRow := make([]*expr.Expr, len(outputs))
	for i, out := range outputs {
		perRow[i] = out.Spread()
	}
	p, err := tile.Compile(inputs, perRow, tile.Options{Path: path, Bare: o.Bare})
	if err != nil {
		return nil, err
	}
	return p.NewMachine(), nil
}

// program is expressions with the memory of their inputs and outputs.
type program struct {
	builder         expr.Builder
	inputs, outputs []*expr.Expr
	in, out         [][]float64
	worker          *tile.Worker
}

// global is an input that never changes.
func (p *program) global(name string, values []float64) *expr.Expr {
	p.inputs, p.in = append(p.inputs, p.builder.Input(name, len(values), false)), append(p.in, values)
	return p.inputs[len(p.inputs)-1]
}

func (p *program) input(name string, from vectors) *expr.Expr {
	p.inputs, p.in = append(p.inputs, p.builder.Input(name, len(from)/lanes, true)), append(p.in, from)
	return p.inputs[len(p.inputs)-1]
}

func (p *program) output(value *expr.Expr) vectors {
	p.outputs, p.out = append(p.outputs, value), append(p.out, newVectors(value.Size()))
	return p.out[len(p.out)-1]
}

func (p *program) compile(o vb.Options) error {
	machine, err := compile(p.inputs, p.outputs, o)
	if err == nil {
		machine.Before(p.in)
		p.worker = machine.NewWorker()
	}
	return err
}

func (p *program) run() { p.worker.Run(p.in, p.out) }
