package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/newrows"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/internal/timeaxis"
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
	// NoForecasts, set before the first row, spares the work that only a [Forecaster] needs.
	NoForecasts bool

	fit       *vb.Fit
	options   vb.Options
	reader    newrows.Reader
	parts     map[*model.Var]part
	lags      map[*model.Var][]int
	perRow    []*model.Var // the latents and data that have a value for each row
	starts    *starts
	updates   map[bool]*update // by whether a hole is read
	marginals map[*model.Var]func() ([]float64, error)
	groups    map[*model.Var]model.Groups
	// The global latents move by their shifts along so many directions; see [engine.Response.Directions].
	shifts     map[string][]float64
	directions int

	rows, age  int // the steps so far, and those before the latest in its sequence
	given      int // the rows so far, which leave out the missing steps
	times      timeaxis.Follower
	label      string
	data       map[*model.Var][]float64 // a ring of the latest rows
	state      belief                   // about what later rows will read
	latest     *update
	cost       float64
	hypothesis *hypothesis
}

// NewFilter starts a filter at the beginning of a sequence. Of the options it uses the seed, the threads and the path.
func NewFilter(fit *vb.Fit, o vb.Options) (*Filter, error) {
	parts, err := partsOf(fit)
	if err != nil {
		return nil, err
	}
	f := &Filter{fit: fit, options: o, parts: parts, lags: engine.Lags(fit.Graph), updates: map[bool]*update{},
		data: map[*model.Var][]float64{}}
	f.reader = newrows.Reader{Graph: fit.Graph, Training: fit.Data, Notify: o.Notify}
	f.marginals = map[*model.Var]func() ([]float64, error){}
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

// Step takes one row of a table, whose columns are found by name. A change in the sequence column, if the table has
// it, starts a new sequence. If the fit's rows had times, these must come in their order, and a step that they skip
// counts as holes. A row with a faulty value or time is refused, and leaves the filter as it was.
func (f *Filter) Step(t *table.Table, row int) error {
	number := f.given + 1
	if t.Timing != nil && row >= 0 && row < t.Rows() {
		number = t.FileRow(row) + 1
	}
	if err := f.step(t, row); err != nil {
		return fmt.Errorf("row %d: %w", number, err)
	}
	f.given++
	return nil
}

func (f *Filter) step(t *table.Table, row int) error {
	if row < 0 || row >= t.Rows() {
		return fmt.Errorf("the table has only %d rows", t.Rows())
	}
	if missing := f.fit.Data.Reading.Missing; missing != nil && t.Reading.Missing == nil {
		t = table.Reading{Missing: missing}.Apply(t.Slice(row, row+1))
		row = 0
	}
	values := map[*model.Var][]float64{}
	for _, v := range f.perRow {
		var err error
		if values[v], err = f.cells(v, t, row); err != nil {
			return err
		}
	}
	if err := f.checkHoles(values); err != nil {
		return err
	}
	label := f.label
	if name := f.fit.Graph.SequenceIn(t); name != "" {
		c, _ := t.Column(name)
		label = cmp.Or(model.Label(c, row), label)
	}
	starts := f.rows == 0 || label != f.label
	times := f.times
	if starts {
		times = timeaxis.Follower{}
	}
	missing, err := times.Missing(f.reader.Grid(), t, row)
	if err == nil {
		err = f.skip(missing)
	}
	if err != nil {
		return err
	}
	f.times = times
	f.label = label
	return f.take(values, starts)
}

func (f *Filter) checkHoles(values map[*model.Var][]float64) error {
	for _, v := range f.perRow {
		_, discrete := v.Node.(model.Discrete)
		if j := slices.IndexFunc(values[v], math.IsNaN); j >= 0 && discrete && f.lags[v] != nil {
			return v.Errorf("column %q: %w", v.Columns[j], model.ErrDiscreteHole)
		}
	}
	return nil
}

// skip takes the filter through missing steps, in which the inputs keep their latest values.
func (f *Filter) skip(steps int) error {
	if steps == 0 {
		return nil
	}
	values := map[*model.Var][]float64{}
	for v := range f.data {
		values[v] = slices.Clone(f.past(v, 0))
		if v.Role == model.Observed {
			values[v] = slices.Repeat([]float64{math.NaN()}, len(v.Columns))
		}
	}
	err := f.checkHoles(values)
	for i := 0; i < steps && err == nil; i++ {
		err = cmp.Or(f.context().Err(), f.take(values, false))
	}
	if err != nil {
		return fmt.Errorf("in the missing steps before it: %w", err)
	}
	return nil
}

// context is that of the filter's options, for the calls that take none.
func (f *Filter) context() context.Context { return cmp.Or(f.options.Context, context.Background()) }

// take conditions the state on one step's values.
func (f *Filter) take(values map[*model.Var][]float64, startsSequence bool) error {
	f.rows++
	f.age++
	if startsSequence {
		f.age = 0
		f.state = belief{}
		f.hypothesis = nil
	}
	for v := range f.data {
		copy(f.past(v, 0), values[v])
	}
	if err := f.absorb(); err != nil {
		f.latest = nil
		return err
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
	f.hypothesis = nil // which a step changes in place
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
		case (v.Levels != nil || !c.Numeric()) && c.Label(row) == "" && f.groups[v].Place("") == model.NoGroup:
			values[j] = math.NaN()
		case v.Levels != nil:
			values[j] = float64(f.groups[v].Place(c.Label(row)))
			if values[j] == model.NoGroup {
				err = fmt.Errorf("the model has no group %q; fit it again with rows of that group, "+
					"whose observed cells may be empty", c.Label(row))
			}
		case !c.Numeric():
			err = cmp.Or(c.Fault, errors.New("it holds text, not numbers"))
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
	otherCost := f.advanceHypothesis()
	if f.state, f.cost, err = f.advance(f.state, f.age); err != nil {
		return err
	}
	return f.judgeHypothesis(otherCost)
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
