package forecast

import (
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model/expr"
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

func (p *program) compile(o sampling.Options) error {
	compiled, err := o.Compile(p.inputs, p.outputs)
	if err != nil {
		return err
	}
	machine := compiled.NewMachine()
	machine.Before(p.in)
	p.worker = machine.NewWorker()
	return nil
}

func (p *program) run() { p.worker.Run(p.in, p.out) }
