package infer

import (
	"context"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Predict gives the predictive means and sds of the observed columns from the inputs alone, noise included. The
// data need not have those columns, and any values in them are ignored. A group that the fit did not see gets its
// prior. A model with delays is simulated on 1024 paths, which start as the training data did.
//
// An observation that another one reads in the same row is an input that is known only in part. It may have holes,
// and is itself predicted only if the data lack its columns.
func Predict(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (Estimate, error) {
	nodes, err := observations(fit.Graph)
	if err != nil {
		return Estimate{}, err
	}
	partial := partialInputs(fit, nodes, data)
	targets := slices.DeleteFunc(nodes, func(v *model.Var) bool { return slices.Contains(partial, v) })
	inputs := columnsRead(fit, slices.Concat(withRole(fit.Graph, model.Input), partial))
	if data, err = Match(fit.Data, data, inputs); err != nil {
		return Estimate{}, err
	}
	data = withoutTargets(fit, data, inputs)
	var values [][]float64
	switch {
	case !hasDelays(fit.Graph):
		values, err = forward(ctx, fit, data, o, targets, partial)
	case len(partial) == 0:
		values, err = simulated(ctx, fit, data, o.Options, targets)
	default:
		values, err = solved(ctx, fit, data, o, describe(fit, targets, unseen))
	}
	if err != nil {
		return Estimate{}, err
	}
	estimate, channels := newEstimate(data), channelsOf(targets, values)
	for _, name := range columnsRead(fit, targets) {
		estimate.add(channels[name])
	}
	return estimate, nil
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
	if _, err := Match(fit.Data, data, columnsRead(fit, slices.Concat(withRole(fit.Graph, model.Input), partial))); err == nil || data == nil {
		return partial
	}
	return slices.DeleteFunc(partial, func(v *model.Var) bool { return lacks(data, v.Columns) != nil })
}

// withoutTargets returns a table of the inputs and the sequence, with holes for all other modelled columns.
func withoutTargets(fit *vb.Fit, data *table.Table, inputs []string) *table.Table {
	blank := &table.Table{Rate: data.Rate}
	for _, name := range columnsOf(fit, model.Observed, model.Input) {
		c := holes(name, data.Rows())
		if slices.Contains(inputs, name) {
			c, _ = data.Column(name)
		}
		blank.Columns = append(blank.Columns, c)
	}
	if c, err := data.Column(fit.Graph.Sequence); err == nil && fit.Graph.Sequence != "" {
		blank.Columns = append(blank.Columns, c)
	}
	return withSequence(fit.Graph, blank)
}

// forward carries the priors of the rows' random variables to the targets. Learning them from no data instead would
// find one mode of a mixture, and too narrow a spread for a hierarchy. Only what partial inputs inform is learned.
func forward(ctx context.Context, fit *vb.Fit, data *table.Table, o Options, targets, partial []*model.Var) ([][]float64, error) {
	informed := slices.Concat(partial, ancestors(partial...))
	forgotten := slices.DeleteFunc(ancestors(targets...), func(v *model.Var) bool {
		return !v.Random() || !v.Shape().PerRow || slices.Contains(informed, v)
	})
	read := describe(fit, targets, func(v *vb.View, node *model.Var) (mean, variance *expr.Expr) {
		if node == targets[0] {
			if len(partial) == 0 && hasRowLatents(fit.Graph) {
				v.Correct(fit.Response) // since they are all forgotten
			}
			for _, ancestor := range forgotten {
				v.Forget(ancestor)
			}
		}
		if slices.Contains(informed, node) {
			return unseen(v, node)
		}
		e := foresee(v, node)
		return e.mean, e.variance.Add(e.noise)
	})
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
