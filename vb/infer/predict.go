package infer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/newrows"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Predict gives the predictive means, sds and quantiles of the observed columns from the inputs alone, noise included.
// The data need not have those columns, and any values in them are ignored. A group that the fit did not see gets its
// prior. A model with delays is simulated on at least 1024 paths, which start as the training data did.
//
// An observation that another one reads in the same row is an input that is known only in part. It may have holes,
// and is itself predicted only if the data lack its columns.
//
// A model with no inputs of either kind serves as a soft sensor: it predicts the modelled columns that the data lack,
// or leave empty, from those that they have, as [Impute] would fill them.
func Predict(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (vb.Estimate, error) {
	nodes, err := observations(fit)
	if err != nil {
		return vb.Estimate{}, err
	}
	if err := sampling.CheckProbabilities(o.Quantiles); err != nil {
		return vb.Estimate{}, err
	}
	partial := partialInputs(fit, nodes, data)
	inputs := columnsRead(fit, slices.Concat(withRole(fit.Graph, model.Input), partial))
	if whole, err := newrows.Match(fit.Data, data, columnsRead(fit, nodes)); err == nil && inputs == nil {
		data = whole
	}
	data, back, err := readerOf(fit, o.Options).Prepare(data, inputs)
	if err != nil {
		return vb.Estimate{}, err
	}
	if inputs == nil {
		e, err := predictAbsent(ctx, fit, data, nodes, o)
		if err != nil {
			return e, err
		}
		return fits.InFileOrder(e, back), nil
	}
	targets := slices.DeleteFunc(nodes, func(v *model.Var) bool { return slices.Contains(partial, v) })
	blank := withoutTargets(fit, data, inputs)
	var values [][]float64
	switch {
	case !fit.Graph.HasDelays():
		values, err = forward(ctx, fit, blank, o, targets, partial)
	case len(partial) == 0:
		values, err = simulated(ctx, fit, blank, o, targets)
	default:
		values, err = solved(ctx, fit, blank, o, describe(ctx, fit, targets, holeQuestion, o))
	}
	if err != nil {
		return vb.Estimate{}, err
	}
	return fits.InFileOrder(estimateOf(data, columnsRead(fit, targets), channelsOf(targets, values), o.Quantiles),
		back), nil
}

// predictAbsent predicts the observed columns that the data lack from those that they have.
func predictAbsent(
	ctx context.Context, fit *vb.Fit, data *table.Table, nodes []*model.Var, o Options,
) (vb.Estimate, error) {
	names := columnsRead(fit, nodes)
	var present, absent []string
	for _, name := range names {
		if c, err := data.Column(name); err == nil && !isEmpty(c) {
			present = append(present, name)
		} else {
			absent = append(absent, name)
		}
	}
	if err := checkSoftSensor(fit.Graph, present, absent); err != nil {
		return vb.Estimate{}, err
	}
	channels, err := describeHoles(ctx, fit, withoutTargets(fit, data, present), nodes, absent, o)
	if err != nil {
		return vb.Estimate{}, err
	}
	return estimateOf(data, absent, channels, o.Quantiles), nil
}

func isEmpty(c table.Column) bool {
	return !slices.ContainsFunc(c.Values, func(x float64) bool { return !math.IsNaN(x) }) &&
		!slices.ContainsFunc(c.Text, func(label string) bool { return label != "" })
}

// checkSoftSensor is an error unless the present columns can say something about the absent ones.
func checkSoftSensor(g *model.Graph, present, absent []string) error {
	instead := "sample draws new rows from the model"
	if g.HasDelays() {
		instead = "forecast goes on from the latest rows"
	}
	switch {
	case present == nil:
		return fmt.Errorf("there is nothing to predict from: the model has no inputs, and the data have no values in "+
			"its columns, such as %q; give those that are measured, or %s", absent[0], instead)
	case absent == nil:
		return fmt.Errorf("there is nothing to predict: the model has no inputs, and the data have all its columns; "+
			"leave out those to predict from the rest, or impute fills holes, and %s", instead)
	}
	isAbsent := func(name string) bool { return slices.Contains(absent, name) }
	var known, wanted []*model.Var
	for _, v := range withRole(g, model.Observed) {
		if slices.ContainsFunc(v.Columns, func(name string) bool { return slices.Contains(present, name) }) {
			known = append(known, v)
		}
		if slices.ContainsFunc(v.Columns, isAbsent) {
			wanted = append(wanted, v)
		}
	}
	linked := linkedTo(known)
	for _, v := range wanted {
		if !linked[v] {
			name := v.Columns[slices.IndexFunc(v.Columns, isAbsent)]
			return fmt.Errorf("there is nothing to predict %q from: the model has no inputs, and nothing in a row "+
				"ties that column to those that the data have; %s", name, instead)
		}
	}
	return nil
}

// linkedTo finds the variables that a chain of per-row values joins to the given observations. One of those is itself
// among them only if it is coupled or shares in such a chain, so that its cells can tell of one another.
func linkedTo(known []*model.Var) map[*model.Var]bool {
	neighbours := map[*model.Var][]*model.Var{}
	for _, v := range known[0].Graph().Vars() {
		for _, in := range v.Inputs {
			if in.Shape().PerRow {
				neighbours[v] = append(neighbours[v], in)
				neighbours[in] = append(neighbours[in], v)
			}
		}
	}
	linked := map[*model.Var]bool{}
	var visit func(v *model.Var)
	visit = func(v *model.Var) {
		for _, next := range neighbours[v] {
			if !linked[next] {
				linked[next] = true
				visit(next)
			}
		}
	}
	for _, v := range known {
		linked[v] = linked[v] || isCoupled(v)
		visit(v)
	}
	return linked
}

// ancestors lists what a variable depends on in its own row, each after its own ancestors.
func ancestors(of ...*model.Var) (found []*model.Var) {
	visited := map[*model.Var]bool{}
	var visit func(v *model.Var)
	visit = func(v *model.Var) {
		for _, in := range v.Inputs {
			if !visited[in] && in.Lag() == 0 {
				visited[in] = true
				visit(in)
				found = append(found, in)
			}
		}
	}
	for _, v := range of {
		visit(v)
	}
	return found
}

// partialInputs lists the observations that others read in the same row, and that the data have.
func partialInputs(fit *vb.Fit, observed []*model.Var, data *table.Table) []*model.Var {
	partial := slices.DeleteFunc(ancestors(observed...), func(v *model.Var) bool { return v.Role != model.Observed })
	if _, err := newrows.Match(fit.Data, data,
		columnsRead(fit, slices.Concat(withRole(fit.Graph, model.Input), partial))); err == nil || data == nil {
		return partial
	}
	return slices.DeleteFunc(partial, func(v *model.Var) bool { return newrows.Lacks(data, v.Columns) != nil })
}

// withoutTargets returns a table of the inputs and the sequence, with holes for all other modelled columns.
func withoutTargets(fit *vb.Fit, data *table.Table, inputs []string) *table.Table {
	blank := &table.Table{Rate: data.Rate, Reading: data.Reading, Timing: data.Timing}
	for _, name := range columnsOf(fit, model.Observed, model.Input) {
		c := holes(name, data.Rows())
		if slices.Contains(inputs, name) {
			c, _ = data.Column(name)
		}
		blank.Columns = append(blank.Columns, c)
	}
	if name := fit.Graph.SequenceIn(data); name != "" {
		c, _ := data.Column(name)
		blank.Columns = append(blank.Columns, c)
	}
	return blank
}

// forward carries the priors of the rows' random variables to the targets. Learning them from no data instead would
// find one mode of a mixture, and too narrow a spread for a hierarchy. Only what partial inputs inform is learned.
func forward(ctx context.Context, fit *vb.Fit, data *table.Table, o Options, targets, partial []*model.Var) ([][]float64, error) {
	informed := slices.Concat(partial, ancestors(partial...))
	forgotten := slices.DeleteFunc(ancestors(targets...), func(v *model.Var) bool {
		return !v.Random() || !v.Shape().PerRow || slices.Contains(informed, v)
	})
	read := describe(ctx, fit, targets, question{
		prepare: func(v *vb.View) []*model.Var {
			if len(partial) == 0 && hasRowLatents(fit.Graph) {
				v.Correct(fit.Response) // since they are all forgotten
			}
			for _, ancestor := range forgotten {
				v.Forget(ancestor)
			}
			return forgotten
		},
		moments: func(v *vb.View, node *model.Var) (mean, variance *expr.Expr) {
			if slices.Contains(informed, node) {
				return unseen(v, node)
			}
			e := foresee(v, node)
			return e.mean, e.variance.Add(e.noise)
		},
		quantiles: func(v *vb.View, p *sampling.Posterior, node *model.Var, probabilities []float64) []quantileRule {
			if slices.Contains(informed, node) {
				return unseenQuantiles(v, p, node, probabilities)
			}
			return []quantileRule{{Quantiles: p.Predictive(node, probabilities)}}
		},
	}, o)
	if len(partial) > 0 {
		return solved(ctx, fit, data, o, read)
	}
	a, err := newAttacher(fit, o)
	if err != nil {
		return nil, err
	}
	return inBatches(fit.Graph, data, func(batch *table.Table, _ int) ([][]float64, error) {
		e, err := a.hold(ctx, batch)
		if err != nil {
			return nil, err
		}
		return read(e)
	})
}
