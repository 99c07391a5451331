package forecast

import (
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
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

// program is expressions whose memory does not move.
type program struct{ tile.Runner }

// global is an input that is the same in all lanes.
func (p *program) global(name string, values []float64) *expr.Expr {
	return p.Input(name, len(values), false, tile.At(values))
}

func (p *program) input(name string, from vectors) *expr.Expr {
	return p.Input(name, len(from)/lanes, true, tile.At(from))
}

func (p *program) output(value *expr.Expr) vectors {
	to := newVectors(value.Size())
	p.Output(value.Spread(), tile.At(to))
	return to
}
