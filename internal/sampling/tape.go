package sampling

import (
	"context"
	"math/rand/v2"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/tile"
)

// Tape computes a point's values in one row after another, many rows at a time. It is the [model.Noise] of their
// draws.
type Tape struct {
	*Point
	rng             *rand.Rand
	inputs, outputs []*expr.Expr
	// sources fill an input's elements for a row, and sinks take an output's.
	sources, sinks []func(row int, elements []float64)
}

// NewTape takes the source of the noise, and the function that [NewPoint] takes.
func NewTape(rng *rand.Rand, given func(Lagged) *expr.Expr) *Tape {
	return &Tape{Point: NewPoint(&expr.Builder{}, given), rng: rng}
}

// Input is a value that source fills: for each row, or else once.
func (t *Tape) Input(size int, perRow bool, source func(row int, elements []float64)) *expr.Expr {
	input := t.builder.Input("value", size, perRow)
	t.inputs = append(t.inputs, input)
	t.sources = append(t.sources, source)
	return input
}

// Record keeps a value, row after row.
func (t *Tape) Record(value *expr.Expr, kept []float64) {
	t.outputs = append(t.outputs, value)
	t.sinks = append(t.sinks, func(row int, elements []float64) { copy(kept[row*len(elements):], elements) })
}

func (t *Tape) noise(size int, draw func() float64) *expr.Expr {
	return t.Input(size, true, func(_ int, elements []float64) {
		for i := range elements {
			elements[i] = draw()
		}
	})
}

// Normal implements [model.Noise].
func (t *Tape) Normal(size int) *expr.Expr { return t.noise(size, t.rng.NormFloat64) }

// Uniform implements [model.Noise].
func (t *Tape) Uniform(size int) *expr.Expr {
	return t.noise(size, func() float64 { return (float64(t.rng.Uint64()>>12) + 0.5) / (1 << 52) })
}

// Play computes the rows in order, so many together.
func (t *Tape) Play(ctx context.Context, rows, together int, o Options) error {
	program, err := o.Compile(t.inputs, t.outputs)
	if err != nil {
		return err
	}
	in := make([][]float64, len(t.inputs))
	out := make([][]float64, len(t.outputs))
	widest := 0
	for i, input := range t.inputs {
		if input.PerRow() {
			in[i] = make([]float64, tile.Lanes*input.Size())
			widest = max(widest, input.Size())
		} else {
			in[i] = make([]float64, input.Size())
			t.sources[i](0, in[i])
		}
	}
	for i, output := range t.outputs {
		out[i] = make([]float64, tile.Lanes*output.Size())
		widest = max(widest, output.Size())
	}
	machine := program.NewMachine()
	worker := machine.NewWorker()
	machine.Before(in)
	elements := make([]float64, widest)
	for first := 0; first < rows; first += together {
		if err := ctx.Err(); err != nil {
			return err
		}
		lanes := min(together, rows-first)
		for lane := range lanes {
			for i, input := range t.inputs {
				if input.PerRow() {
					t.sources[i](first+lane, elements[:input.Size()])
					for j, x := range elements[:input.Size()] {
						in[i][j*tile.Lanes+lane] = x
					}
				}
			}
		}
		worker.Run(in, out)
		for lane := range lanes {
			for i, output := range t.outputs {
				for j := range output.Size() {
					elements[j] = out[i][j*tile.Lanes+lane]
				}
				t.sinks[i](first+lane, elements[:output.Size()])
			}
		}
	}
	return nil
}

// Derive computes a global value from n draws of the latents. Each array holds one draw after another.
func Derive(ctx context.Context, v *model.Var, n int, latents map[string][]float64, o Options) ([]float64, error) {
	if v.Role == model.Latent {
		return latents[v.Name], nil
	}
	var t *Tape
	t = NewTape(nil, func(v Lagged) *expr.Expr {
		if v.Role == model.Derived {
			return nil
		}
		draws := latents[v.Name]
		return t.Input(v.Shape().Size(), true, func(draw int, elements []float64) {
			copy(elements, draws[draw*len(elements):])
		})
	})
	values := make([]float64, n*v.Shape().Size())
	t.Record(t.Value(Lagged{Var: v}), values)
	return values, t.Play(ctx, n, tile.Lanes, o)
}
