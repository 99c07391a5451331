package vb

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
)

// Estimate is a table of uncertain cells. Mean, SD and each of the Quantiles have the same rows and columns.
type Estimate struct {
	// SD is nil for a point estimate.
	Mean, SD *table.Table
	// Quantiles has a table for each of the Probabilities that were asked for.
	Probabilities []float64
	Quantiles     []*table.Table
	// Labels are the text and date columns of the rows.
	Labels []table.Column
}

// NewEstimate starts an estimate that has no columns yet, with the labels and the sampling rate of the given rows.
func NewEstimate(rows *table.Table, probabilities []float64) Estimate {
	e := Estimate{
		Mean:          &table.Table{Rate: rows.Rate},
		SD:            &table.Table{Rate: rows.Rate},
		Probabilities: probabilities,
		Labels:        slices.DeleteFunc(slices.Clone(rows.Columns), table.Column.Numeric),
	}
	for range probabilities {
		e.Quantiles = append(e.Quantiles, &table.Table{Rate: rows.Rate})
	}
	return e
}

// Add appends the named columns. The means, the sds and each array of quantiles hold one row after another.
func (e Estimate) Add(names []string, m Marginal, quantiles [][]float64) {
	add := func(to *table.Table, values []float64) {
		to.Columns = append(to.Columns, table.FromRows(names, values).Columns...)
	}
	add(e.Mean, m.Mean)
	add(e.SD, m.SD)
	for i, values := range quantiles {
		add(e.Quantiles[i], values)
	}
}

// InFileOrder takes an estimate of rows that were put in time order, and returns it with one row for each of their
// file's. A nil timing changes nothing.
func (e Estimate) InFileOrder(timing *table.Timing) Estimate {
	if timing == nil {
		return e
	}
	e.Mean = timeaxis.InFileOrder(e.Mean, timing)
	e.SD = timeaxis.InFileOrder(e.SD, timing)
	e.Labels = timeaxis.InFileOrder(&table.Table{Columns: e.Labels}, timing).Columns
	e.Quantiles = slices.Clone(e.Quantiles)
	for i, t := range e.Quantiles {
		e.Quantiles[i] = timeaxis.InFileOrder(t, timing)
	}
	return e
}

// QuantileTable has all columns at the first probability, then all at the next, named as in x_q0.05.
func (e Estimate) QuantileTable() *table.Table {
	all := &table.Table{Rate: e.Mean.Rate}
	for i, t := range e.Quantiles {
		for _, c := range t.Columns {
			c.Name = fmt.Sprintf("%s_q%v", c.Name, e.Probabilities[i])
			all.Columns = append(all.Columns, c)
		}
	}
	return all
}

// Labelled returns one of the estimate's tables, with the labels that it lacks put first.
func (e Estimate) Labelled(t *table.Table) *table.Table {
	lacking := slices.DeleteFunc(slices.Clone(e.Labels), func(label table.Column) bool {
		return slices.ContainsFunc(t.Columns, func(c table.Column) bool { return c.Name == label.Name })
	})
	return &table.Table{Columns: append(lacking, t.Columns...), Rate: t.Rate}
}

// Export gives the posterior of a named node, with its quantiles at the given probabilities. A node with a value for
// each row has the rows of the data, in their file's order. A global matrix keeps its own, and any other global node is one row.
func (f *Fit) Export(ctx context.Context, name string, probabilities ...float64) (Estimate, error) {
	found, err := f.describe(ctx, []string{name}, probabilities)
	if err != nil {
		return Estimate{}, err
	}
	v := f.Graph.Var(name)
	names := v.ElementNames()
	rows := &table.Table{}
	switch shape := v.Shape(); {
	case shape.PerRow:
		rows = f.Data
	case len(shape.Dims) == 2:
		names = make([]string, shape.Last())
		for j := range names {
			names[j] = v.Name + "[" + strconv.Itoa(j) + "]"
		}
		if v.Labels != nil {
			rows.Columns = []table.Column{{Name: "label", Text: v.Labels}}
		}
	}
	e := NewEstimate(rows, probabilities)
	e.Add(names, found[0].Marginal, found[0].quantiles)
	return e.InFileOrder(rows.Timing), nil
}

// description is a node's posterior, with an array of quantiles for each probability.
type description struct {
	Marginal
	quantiles [][]float64
	// draws holds one draw after another, if the node was described from draws.
	draws []float64
}

// describe finds the posteriors of the named nodes. What has no closed form in a global value comes from joint draws
// of the latents, and so agrees with [Fit.Draw].
func (f *Fit) describe(ctx context.Context, names []string, probabilities []float64) ([]description, error) {
	if err := sampling.CheckProbabilities(probabilities); err != nil {
		return nil, err
	}
	e, err := Restore(f, Options{Context: ctx})
	if err != nil {
		return nil, err
	}
	marginals, err := e.Marginals(names...)
	if err == nil && f.Response != nil {
		err = f.Response.apply(e, names, marginals)
	}
	if err != nil {
		return nil, err
	}
	found := make([]description, len(names))
	for i, name := range names {
		if found[i], err = f.refine(ctx, e, f.Graph.Var(name), marginals[i], probabilities); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// refine adds the quantiles to a node's marginal, and replaces a global mean and sd that are not exact.
func (f *Fit) refine(
	ctx context.Context, e *Engine, v *model.Var, m Marginal, probabilities []float64,
) (d description, err error) {
	exact, closed := true, true
	if !v.Shape().PerRow {
		p := sampling.NewPosterior(nil)
		exact = p.HasExactMoments(v)
		closed = p.HasClosedForm(v)
	}
	if !exact || !closed && len(probabilities) > 0 {
		if d, err = f.describeByDraws(ctx, v, probabilities); err != nil {
			return d, err
		}
	}
	if exact {
		d.Marginal = m
	}
	if closed {
		d.quantiles, err = e.quantiles(ctx, v, m, f.Response, probabilities)
	}
	return d, err
}

// Describe gives the posterior of a node that has a value for each row, with an array of quantiles for each
// probability. The response, which may be nil, corrects a node that follows from global latents and inputs alone.
func (e *Engine) Describe(
	ctx context.Context, v *model.Var, r *Response, probabilities []float64,
) (m Marginal, quantiles [][]float64, err error) {
	marginals, err := e.marginals(func(view *View) { view.correctFor(v, r) }, []string{v.Name})
	if err != nil {
		return m, nil, err
	}
	quantiles, err = e.quantiles(ctx, v, marginals[0], r, probabilities)
	return marginals[0], quantiles, err
}

func (v *View) correctFor(node *model.Var, r *Response) {
	if sampling.FollowsGlobals(node) {
		v.Correct(r)
	}
}

// quantiles finds those of a node that has the given marginal. A global node must have them in closed form.
func (e *Engine) quantiles(
	ctx context.Context, v *model.Var, m Marginal, r *Response, probabilities []float64,
) ([][]float64, error) {
	global := !v.Shape().PerRow
	if len(probabilities) == 0 || v.Role == model.Latent || global && sampling.NewPosterior(nil).IsGaussian(v) {
		return sampling.Gaussian(m.Mean, m.SD, probabilities), nil
	}
	var q *sampling.Quantiles
	parameters, err := e.Query(func(view *View) []*expr.Expr {
		view.correctFor(v, r)
		q = sampling.NewPosterior(view).Value(v, probabilities)
		switch {
		case q == nil:
			return nil
		case global:
			return []*expr.Expr{q.Parameters()}
		}
		return []*expr.Expr{q.Parameters().Spread()}
	})
	if err != nil || q == nil {
		return sampling.Gaussian(m.Mean, m.SD, probabilities), err
	}
	o := sampling.Options{Seed: e.options.Seed, Threads: e.options.Threads, Path: e.options.Path, Bare: e.options.Bare}
	found, err := q.Find(ctx, parameters[0], o)
	sampling.KeepKnown(found, m.Mean, m.SD)
	return found, err
}
