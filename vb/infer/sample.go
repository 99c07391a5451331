package infer

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// largestDraw is the largest draw that can still be squared.
const largestDraw = 1e150

// Sample draws a new data set of the given number of rows. The global latents are one draw from the posterior, and
// all else is drawn from the model given those. The inputs are the training data's, repeated as far as is needed.
// The seed of the options fixes the result.
//
// A model with delays makes one sequence, whose first rows are those of the training data.
func Sample(ctx context.Context, fit *vb.Fit, rows int, o vb.Options) (*table.Table, error) {
	if err := fits.Variational(fit); err != nil {
		return nil, err
	}
	if rows < 1 {
		return nil, fmt.Errorf("a sample needs at least one row, not %d", rows)
	}
	if err := checkSampleSize(fit.Graph, rows, 1); err != nil {
		return nil, err
	}
	inputs := &table.Table{Reading: table.Reading{Time: []string{frame.NoTime}}}
	for _, name := range columnsOf(fit, model.Input) {
		c, _ := fit.Data.Column(name)
		inputs.Columns = append(inputs.Columns, c)
	}
	if inputs.Columns == nil {
		inputs.Columns = []table.Column{holes("", fit.Data.Rows())} // to count the rows
	}
	repeated := make([]int, rows)
	for row := range repeated {
		repeated[row] = row % fit.Data.Rows()
	}
	return SampleFor(ctx, fit, inputs.Take(repeated), o)
}

// checkSampleSize refuses a sample that memory cannot hold. Each value is held as it is drawn, and again in a table.
func checkSampleSize(g *model.Graph, rows, paths int) error {
	const bookkeeping = 5 // numbers for each row: its place, its age and its labels
	each := float64(bookkeeping)
	for _, v := range g.Vars() {
		if v.Role != model.Derived && v.Shape().PerRow {
			each += float64(paths+1) * float64(v.Shape().Size())
		}
	}
	if err := memory.Check(8 * each * float64(rows)); err != nil {
		return fmt.Errorf("drawing %d rows %w", rows, err)
	}
	return nil
}

// SampleFor is [Sample] with one row for each of the given inputs', in their sequences.
func SampleFor(ctx context.Context, fit *vb.Fit, inputs *table.Table, o vb.Options) (*table.Table, error) {
	if err := fits.Variational(fit); err != nil {
		return nil, err
	}
	inputs, back, err := readerOf(fit, o).Prepare(inputs, columnsOf(fit, model.Input))
	if err != nil {
		return nil, err
	}
	observed, err := observations(fit)
	if err != nil {
		return nil, err
	}
	s, err := drawPaths(ctx, fit, inputs, 1, rand.New(rand.NewPCG(o.Seed, 0)), o)
	if err != nil {
		return nil, err
	}
	return timeaxis.InFileOrder(s.table(inputs, observed), back), nil
}

// sampler draws the per-row variables of a graph, on several paths at once. Step row * paths + path is one row of one.
type sampler struct {
	*sampling.Tape
	fit     *vb.Fit
	paths   int
	globals map[string][]float64
	ages    []int
	// rows holds the values of each input, row after row, and of each per-row random variable, step after step.
	rows map[*model.Var][]float64
}

// drawPaths draws the global latents once, and the rows on at most a tile's number of paths.
func drawPaths(ctx context.Context, fit *vb.Fit, inputs *table.Table, paths int, rng *rand.Rand, o vb.Options) (*sampler, error) {
	g, steps := fit.Graph, inputs.Rows()*paths
	if err := checkSampleSize(g, inputs.Rows(), paths); err != nil {
		return nil, err
	}
	latents := slices.DeleteFunc(withRole(g, model.Latent), func(v *model.Var) bool { return v.Shape().PerRow })
	globals, err := engine.Draw(ctx, &fit.Snapshot, 1, rng, latents...)
	if err != nil {
		return nil, err
	}
	s := &sampler{fit: fit, paths: paths, globals: globals, rows: map[*model.Var][]float64{}}
	s.Tape = sampling.NewTape(rng, s.draw)
	if err := s.prepare(inputs); err != nil {
		return nil, err
	}
	for _, v := range g.Vars() {
		if v.Random() && v.Shape().PerRow {
			s.rows[v] = make([]float64, steps*v.Shape().Size())
			s.Record(s.Value(sampling.Lagged{Var: v}), s.rows[v])
		}
	}
	together := tile.Lanes
	if g.HasDelays() {
		together = paths
	}
	if err := s.Play(ctx, steps, together, samplingOptions(o)); err != nil {
		return nil, err
	}
	for _, v := range withRole(g, model.Observed) {
		if i := slices.IndexFunc(s.rows[v], func(x float64) bool { return !(math.Abs(x) < largestDraw) }); i >= 0 {
			return nil, v.Errorf("its draw for row %d is out of range; the fitted model is unstable", i/len(v.Columns)/paths+1)
		}
	}
	return s, nil
}

func (s *sampler) prepare(inputs *table.Table) (err error) {
	if s.ages, err = engine.Ages(s.fit.Graph, inputs); err != nil {
		return err
	}
	for _, v := range withRole(s.fit.Graph, model.Input) {
		s.rows[v] = make([]float64, len(s.ages)*len(v.Columns))
		for j, name := range v.Columns {
			values, err := engine.ColumnValues(inputs, name, v.Levels)
			if err != nil {
				return err
			}
			for row, x := range values {
				if s.rows[v][row*len(v.Columns)+j] = x; math.IsNaN(x) {
					return fmt.Errorf("column %q, row %d: an input cannot have a hole", name, row+1)
				}
			}
		}
	}
	return nil
}

func (s *sampler) draw(v sampling.Lagged) *expr.Expr {
	size := v.Shape().Size()
	switch {
	case v.Role == model.Derived:
		return nil
	case !v.Shape().PerRow:
		return s.Input(size, false, func(_ int, elements []float64) { copy(elements, s.globals[v.Name]) })
	case v.Lag > 0 || v.Role == model.Input:
		return s.Input(size, true, func(step int, elements []float64) {
			from := step - v.Lag*s.paths
			if v.Role == model.Input {
				from /= s.paths
			}
			if clear(elements); s.ages[step/s.paths] >= v.Lag {
				copy(elements, s.rows[v.Var][from*size:])
			}
		})
	}
	drawn := s.Draw(v, s.Tape)
	back := sampling.Reach(v.Var)
	if back == 0 {
		return drawn
	}
	// The prior of the first rows is far wider than the data, so they start as the training data did.
	trained, last := trainedValues(s.fit, v.Var), s.fit.Data.Rows()-1
	first := s.Input(size, true, func(step int, elements []float64) {
		age := s.ages[step/s.paths]
		for i := range elements {
			if elements[i] = math.NaN(); age < back {
				elements[i] = trained(min(age, last), i)
			}
		}
	})
	return first.Less(first.Builder().Const(math.Inf(1))).Select(first, drawn)
}

// table lays out the sequence, the inputs and the observations as in the training data.
func (s *sampler) table(inputs *table.Table, observed []*model.Var) *table.Table {
	drawn := map[string]table.Column{}
	for _, v := range slices.Backward(observed) {
		for _, c := range table.FromRows(v.Columns, s.rows[v]).Columns {
			if v.Levels != nil {
				c.Text = make([]string, len(c.Values))
				for row, class := range c.Values {
					c.Text[row] = className(v, int(class))
				}
				c.Values = nil
			}
			drawn[c.Name] = c
		}
	}
	out := &table.Table{Rate: s.fit.Data.Rate, Reading: inputs.Reading}
	given := append(columnsOf(s.fit, model.Input), s.fit.Graph.Sequence)
	for _, trained := range s.fit.Data.Columns {
		c, found := drawn[trained.Name]
		if slices.Contains(given, trained.Name) {
			var err error
			if c, err = inputs.Column(trained.Name); err != nil { // inputs without sequences are one
				c.Text = slices.Repeat([]string{"1"}, inputs.Rows())
			}
		} else if !found {
			continue
		}
		c.Name = trained.Name
		out.Columns = append(out.Columns, c)
	}
	return out
}
