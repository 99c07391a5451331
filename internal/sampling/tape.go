package sampling

import (
	"cmp"
	"context"
	"math/rand/v2"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Tape computes a point's values in one row after another, many rows at a time. It is the [model.Noise] of their
// draws.
type Tape struct {
	*Point
	rng    *rand.Rand
	runner *tile.Runner
}

// NewTape takes the source of the noise, and the function that [NewPoint] takes.
func NewTape(rng *rand.Rand, given func(Lagged) *expr.Expr) *Tape {
	runner := &tile.Runner{}
	return &Tape{Point: NewPoint(&runner.Builder, given), rng: rng, runner: runner}
}

// Input is a value that source fills: for each row, or else once.
func (t *Tape) Input(size int, perRow bool, source func(row int, elements []float64)) *expr.Expr {
	elements := make([]float64, size)
	fill := func(row int) []float64 {
		source(row, elements)
		return elements
	}
	if perRow {
		return t.runner.InputRows("value", size, fill)
	}
	return t.runner.Input("value", size, false, func(_, _ int) []float64 { return fill(0) })
}

// Record keeps a value, row after row.
func (t *Tape) Record(value *expr.Expr, kept []float64) { t.runner.OutputRows(value.Spread(), &kept) }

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
	t.runner.RowAt = func(first, lane int) (int, bool) { return first + lane, lane < min(together, rows-first) }
	o.Threads = 1
	if err := o.Prepare(t.runner); err != nil {
		return err
	}
	for first := 0; first < rows; first += together {
		if err := ctx.Err(); err != nil {
			return err
		}
		t.runner.Run(0, first)
	}
	return nil
}

// Prepare compiles a program for the options' threads, and has it read its global inputs.
func (o Options) Prepare(r *tile.Runner) error {
	path, err := simd.ParsePath(cmp.Or(o.Path, simd.Best().String()))
	if err != nil {
		return err
	}
	if err := r.Compile(tile.Options{Path: path, Bare: o.Bare, Threads: o.Threads}); err != nil {
		return err
	}
	r.Before()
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
