package infer

import (
	"cmp"
	"math/rand/v2"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
)

// lagged is a variable as it was lag rows earlier.
type lagged struct {
	*model.Var
	lag int
}

// tape computes a graph's values from exact ones, many rows at a time. It is the [model.Noise] of their draws.
type tape struct {
	builder expr.Builder
	rng     *rand.Rand
	// given supplies the value of a variable that is neither derived nor constant.
	given  func(lagged) *expr.Expr
	values map[lagged]*expr.Expr

	inputs, outputs []*expr.Expr
	// sources fill an input's elements for a row, and sinks take an output's.
	sources, sinks []func(row int, elements []float64)
}

func newTape(rng *rand.Rand) *tape { return &tape{rng: rng, values: map[lagged]*expr.Expr{}} }

func (t *tape) input(size int, perRow bool, source func(row int, elements []float64)) *expr.Expr {
	t.inputs, t.sources = append(t.inputs, t.builder.Input("value", size, perRow)), append(t.sources, source)
	return t.inputs[len(t.inputs)-1]
}

// record keeps a value, row after row.
func (t *tape) record(value *expr.Expr, kept []float64) {
	t.outputs = append(t.outputs, value.Spread())
	t.sinks = append(t.sinks, func(row int, elements []float64) { copy(kept[row*len(elements):], elements) })
}

func (t *tape) noise(size int, draw func() float64) *expr.Expr {
	return t.input(size, true, func(_ int, elements []float64) {
		for i := range elements {
			elements[i] = draw()
		}
	})
}

// Normal implements [model.Noise].
func (t *tape) Normal(size int) *expr.Expr { return t.noise(size, t.rng.NormFloat64) }

// Uniform implements [model.Noise].
func (t *tape) Uniform(size int) *expr.Expr {
	return t.noise(size, func() float64 { return (float64(t.rng.Uint64()>>12) + 0.5) / (1 << 52) })
}

func (t *tape) value(v lagged) *expr.Expr {
	if !v.Shape().PerRow {
		v.lag = 0
	}
	value := t.values[v]
	switch {
	case value != nil:
	case v.Role == model.Constant:
		value = t.builder.Const(v.Values...)
	case v.Role == model.Derived:
		value = v.Node.(model.Function).Moments(t.inputsOf(v)).Mean
	default:
		value = t.given(v)
	}
	t.values[v] = value
	return value
}

func (t *tape) inputsOf(v lagged) []model.Moments {
	in := make([]model.Moments, len(v.Inputs))
	for n, input := range v.Inputs {
		in[n] = known(t.value(lagged{input, v.lag + v.Lag()}), input.Shape().Dims)
	}
	return in
}

// play computes the rows in order, so many together. It calls attend before each such step, and stops at its error.
func (t *tape) play(rows, together int, o vb.Options, attend func() error) error {
	path, err := simd.ParsePath(cmp.Or(o.Path, simd.Best().String()))
	if err != nil {
		return err
	}
	program, err := tile.Compile(t.inputs, t.outputs, tile.Options{Path: path, Bare: o.Bare})
	if err != nil {
		return err
	}
	in, out, widest := make([][]float64, len(t.inputs)), make([][]float64, len(t.outputs)), 0
	for i, input := range t.inputs {
		if in[i] = make([]float64, input.Size()); input.PerRow() {
			in[i], widest = make([]float64, tile.Lanes*input.Size()), max(widest, input.Size())
		} else {
			t.sources[i](0, in[i])
		}
	}
	for i, output := range t.outputs {
		out[i], widest = make([]float64, tile.Lanes*output.Size()), max(widest, output.Size())
	}
	machine, elements := program.NewMachine(), make([]float64, widest)
	worker := machine.NewWorker()
	machine.Before(in)
	for first := 0; first < rows; first += together {
		if err := attend(); err != nil {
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
