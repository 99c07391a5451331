package forecast

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Limits on a filter.
const (
	// MaxUnknowns is the most unknowns that the cost of one row may read.
	MaxUnknowns = 384
	// MaxState is the most unknowns that later rows may still read.
	MaxState = 4096
)

var errNoRow = errors.New("the filter has had no row yet")

// Filter follows a fit through rows as they arrive. Its memory does not grow with them. It is not safe for
// concurrent use.
type Filter struct {
	// Sequence names the column whose changes of value start a new sequence. At first it is the fit's.
	Sequence string
	// NoForecasts, set before the first row, spares the work that only a [Forecaster] needs.
	NoForecasts bool

	fit       *vb.Fit
	options   vb.Options
	parts     map[*model.Var]part
	lags      map[*model.Var][]int
	perRow    []*model.Var // the latents and data that have a value for each row
	starts    *starts
	updates   map[bool]*update // by whether a hole is read
	marginals map[*model.Var]func() ([]float64, error)
	groups    map[*model.Var]model.Groups
	// The global latents move by their shifts along so many directions; see [vb.Response.Directions].
	shifts     map[string][]float64
	directions int

	rows, age int // the rows so far, and those before the latest in its sequence
	label     string
	data      map[*model.Var][]float64 // a ring of the latest rows
	state     belief                   // about what later rows will read
	latest    *update
	cost      float64
	rival     *rival
}

// NewFilter starts a filter at the beginning of a sequence. Of the options it uses the seed, the threads and the path.
func NewFilter(fit *vb.Fit, o vb.Options) (*Filter, error) {
	parts, err := partsOf(fit)
	if err != nil {
		return nil, err
	}
	f := &Filter{fit: fit, options: o, parts: parts, lags: vb.Lags(fit.Graph), updates: map[bool]*update{}, data: map[*model.Var][]float64{}}
	f.Sequence, f.marginals = fit.Graph.Sequence, map[*model.Var]func() ([]float64, error){}
	f.groups = map[*model.Var]model.Groups{}
	f.shifts, f.directions = fit.Response.Directions(fit.Graph)
	state := 0
	for _, v := range fit.Graph.Vars() {
		if !v.Shape().PerRow || v.Role == model.Derived {
			continue
		}
		f.perRow = append(f.perRow, v)
		f.groups[v] = model.NewGroups(v.Levels)
		if v.Role != model.Latent {
			f.data[v] = make([]float64, (f.depth(v)+1)*len(v.Columns))
		} else if state += f.depth(v) * v.Shape().Size(); state > MaxState {
			return nil, v.Errorf("a filter would have to follow more than %d unknowns; use shorter lags", MaxState)
		}
	}
	if f.starts, err = newStarts(f); err != nil {
		return nil, err
	}
	_, err = f.update(false)
	return f, err
}

func (f *Filter) sampling() sampling.Options {
	return sampling.Options{Path: f.options.Path, Bare: f.options.Bare}
}

// depth is the longest lag at which a variable is read.
func (f *Filter) depth(v *model.Var) int {
	if lags := f.lags[v]; len(lags) > 0 {
		return lags[len(lags)-1]
	}
	return 0
}

// past is the data of a variable lag rows before the latest. It is zero before the start of the sequence.
func (f *Filter) past(v *model.Var, lag int) []float64 {
	size := len(v.Columns)
	if lag > f.age {
		return make([]float64, size)
	}
	return f.data[v][(f.age-lag)%(f.depth(v)+1)*size:][:size]
}

// Step takes one row of a table, whose columns are found by name. A change in the sequence column, if the
// table has it, starts a new sequence. A row with a faulty value is refused, and leaves the filter as it was.
func (f *Filter) Step(t *table.Table, row int) error {
	values := map[*model.Var][]float64{}
	for _, v := range f.perRow {
		var err error
		if values[v], err = f.cells(v, t, row); err != nil {
			return fmt.Errorf("row %d: %w", f.rows+1, err)
		}
		_, discrete := v.Node.(model.Discrete)
		if j := slices.IndexFunc(values[v], math.IsNaN); j >= 0 && discrete && f.lags[v] != nil {
			return fmt.Errorf("row %d: column %q: a discrete value that the model also reads cannot be a hole",
				f.rows+1, v.Columns[j])
		}
	}
	label := f.label
	if c, err := t.Column(f.Sequence); err == nil && f.Sequence != "" && model.Label(c, row) != "" {
		label = model.Label(c, row)
	}
	if f.age++; f.rows == 0 || label != f.label {
		f.age, f.state, f.rival = 0, belief{}, nil
	}
	f.rows, f.label = f.rows+1, label
	for v := range f.data {
		copy(f.past(v, 0), values[v])
	}
	if err := f.absorb(); err != nil {
		f.latest = nil
		return fmt.Errorf("row %d: %w", f.rows, err)
	}
	return nil
}

// StepWithout is [Filter.Step]. It returns what the row would have cost had the named columns been holes.
func (f *Filter) StepWithout(t *table.Table, row int, columns []string) (float64, error) {
	if len(columns) == 0 || row < 0 || row >= t.Rows() {
		err := f.Step(t, row)
		return f.cost, err
	}
	partial := t.Slice(row, row+1)
	for j, c := range partial.Columns {
		if slices.Contains(columns, c.Name) {
			partial.Columns[j] = table.Column{Name: c.Name, Values: []float64{math.NaN()}}
		}
	}
	before := *f
	f.rival = nil // which a step changes in place
	err := f.Step(partial, 0)
	cost := f.cost
	*f = before
	if err != nil {
		return 0, err
	}
	return cost, f.Step(t, row)
}

// cells reads a variable's columns in one row.
func (f *Filter) cells(v *model.Var, t *table.Table, row int) ([]float64, error) {
	values := make([]float64, len(v.Columns))
	discrete, _ := v.Node.(model.Discrete)
	for j, name := range v.Columns {
		c, err := t.Column(name)
		switch {
		case err != nil:
			return nil, err
		case row < 0 || row >= c.Len():
			err = fmt.Errorf("it has only %d rows", c.Len())
		case (v.Levels != nil || !c.Numeric()) && model.Label(c, row) == "":
			values[j] = math.NaN()
		case v.Levels != nil:
			values[j] = float64(f.groups[v].Place(c.Label(row)))
			if values[j] == model.NoGroup {
				err = fmt.Errorf("the model has no group %q; fit it again with rows of that group, "+
					"whose observed cells may be empty", c.Label(row))
			}
		case !c.Numeric():
			err = errors.New("it holds text, not numbers")
		default:
			values[j] = c.Values[row]
		}
		switch x := values[j]; {
		case err != nil:
		case math.IsNaN(x) && v.Role == model.Input:
			err = errors.New("an input cannot have a hole")
		case math.IsInf(x, 0):
			err = errors.New("the value is infinite")
		case discrete != nil && !math.IsNaN(x):
			err = discrete.Check(x, v.InputShapes())
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
	}
	return values, nil
}

// readsHole reports whether the latest row has, or reads, a hole that is an unknown because other nodes read it.
func (f *Filter) readsHole() bool {
	for v := range f.data {
		for _, lag := range f.lags[v] {
			if slices.ContainsFunc(f.past(v, lag), math.IsNaN) || slices.ContainsFunc(f.past(v, 0), math.IsNaN) {
				return true
			}
		}
	}
	return false
}

func (f *Filter) update(holes bool) (u *update, err error) {
	if u = f.updates[holes]; u == nil {
		if u, err = newUpdate(f, holes); err == nil {
			f.updates[holes] = u
		}
	}
	return u, err
}

// absorb conditions the state on the latest row.
func (f *Filter) absorb() (err error) {
	if f.latest, err = f.update(f.readsHole()); err != nil {
		return err
	}
	rivalCost := f.advanceRival()
	if f.state, f.cost, err = f.advance(f.state, f.age); err != nil {
		return err
	}
	return f.judgeRival(rivalCost)
}

// advance gives the latest row to a state that has taken so many before. It returns what later rows will read, and
// the row's cost.
func (f *Filter) advance(state belief, taken int) (belief, float64, error) {
	all, cost, err := f.latest.solve(state, taken)
	if err != nil {
		return belief{}, 0, err
	}
	kept := slices.DeleteFunc(slices.Clone(all.unknowns), func(u unknown) bool {
		return u.age < 0 || f.age-u.age >= f.depth(u.node) || f.idle(u)
	})
	if len(kept) > MaxState {
		return belief{}, 0, fmt.Errorf("more than %d holes and latents are within reach of the model's lags", MaxState)
	}
	return all.about(kept), cost, nil
}

// idle reports whether an unknown stands for a value that was seen.
func (f *Filter) idle(u unknown) bool {
	return u.node.Role == model.Observed && !math.IsNaN(f.past(u.node, f.age-u.age)[u.element])
}

// Cost is -log p of the latest row given the earlier ones of its sequence, in nats. It is exact for a linear model
// with fixed parameters, and otherwise the variational bound.
func (f *Filter) Cost() float64 { return f.cost }

// Marginal is the posterior of a named node in the latest row. An observation has its holes filled.
func (f *Filter) Marginal(name string) (vb.Marginal, error) {
	v := f.fit.Graph.Var(name)
	if v == nil {
		return vb.Marginal{}, fmt.Errorf("the model has no node %q", name)
	}
	if f.marginals[v] == nil {
		f.marginals[v] = f.Query(func(view *vb.View) *expr.Expr {
			m := view.Moments(v)
			mean, variance := m.Mean, m.Var()
			if m.Seen != nil {
				predicted, spread := v.Node.(model.Distribution).Predict(v.Shape().Dims, view.Inputs(v))
				mean, variance = m.Seen.Select(mean, predicted), m.Seen.Select(variance, spread)
			}
			return expr.Concat(mean, variance.AtLeast(0).Sqrt())
		})
	}
	values, err := f.marginals[v]()
	half := len(values) / 2
	return vb.Marginal{Mean: values[:half:half], SD: values[half:]}, err
}
