package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// unseen describes what each of an observation's cells would be if it were a hole.
func unseen(v *vb.View, node *model.Var) (mean, variance *expr.Expr) {
	if v.LearnsHoles(node) && classes(node) == 0 {
		x := v.Moments(node)
		return x.Mean, x.Var()
	}
	e := explain(v, node)
	return e.mean, e.variance.Add(e.noise)
}

// Impute returns the data's modelled columns, in the data's order. A value stays exactly as it is, with an sd of 0.
// A hole gets its predictive mean and sd, noise included; a hole among classes or labels gets the most probable one,
// with the sd of that one's indicator.
//
// Where rows have latents of their own and no delays, a hole is the average over a row's searches. A trial on training
// rows that are held out chooses how much the dearer searches count, and widens the sds if they prove too narrow.
func Impute(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (Estimate, error) {
	data, nodes, err := observe(fit, data)
	if err != nil {
		return Estimate{}, err
	}
	channels, err := describeHoles(ctx, fit, data, nodes, o)
	if err != nil {
		return Estimate{}, err
	}
	estimate := newEstimate(data)
	for _, name := range inOrderOf(data, columnsOf(fit, model.Observed, model.Input)) {
		given, _ := data.Column(name)
		filled, sds := given, make([]float64, data.Rows())
		if c, observed := channels[name]; observed {
			filled = c.fill(given, sds)
		} else if !given.Numeric() {
			continue // the labels of groups
		}
		estimate.Mean.Columns = append(estimate.Mean.Columns, filled)
		estimate.SD.Columns = append(estimate.SD.Columns, table.Column{Name: filled.Name, Values: sds})
	}
	return estimate, nil
}

// fill returns a copy of the column with its holes filled, and puts their sds in place.
func (c channel) fill(given table.Column, sds []float64) table.Column {
	filled := table.Column{Name: given.Name, Values: slices.Clone(given.Values)}
	if c.node.Levels != nil {
		filled = table.Column{Name: given.Name, Text: make([]string, given.Len())}
	}
	for row := range sds {
		if c.node.Levels != nil {
			if filled.Text[row] = model.Label(given, row); filled.Text[row] != "" {
				continue
			}
		} else if !math.IsNaN(given.Values[row]) {
			continue
		}
		best := 0
		for class := range c.mean {
			if c.mean[class][row] > c.mean[best][row] {
				best = class
			}
		}
		value := c.mean[0][row]
		if sds[row] = c.sd[best][row]; len(c.mean) > 1 {
			value = float64(best)
		}
		if c.node.Levels != nil {
			filled.Text[row] = className(c.node, int(math.Round(value)))
		} else {
			filled.Values[row] = value
		}
	}
	return filled
}

// describeHoles describes the observed columns of matched data, at least where they have holes.
func describeHoles(ctx context.Context, fit *vb.Fit, data *table.Table, nodes []*model.Var, o Options) (map[string]channel, error) {
	complete := !slices.ContainsFunc(data.Columns, func(c table.Column) bool {
		return slices.ContainsFunc(c.Values, math.IsNaN) || slices.Contains(c.Text, "")
	})
	if complete { // no result will be read
		o.Effort = StartOnly
	}
	if o.Effort != Thorough || hasDelays(fit.Graph) || !hasRowLatents(fit.Graph) {
		values, err := solved(ctx, fit, data, o, describe(fit, nodes, unseen))
		if err != nil {
			return nil, err
		}
		return channelsOf(nodes, values), nil
	}
	a, err := newAttacher(fit, o)
	if err != nil {
		return nil, err
	}
	how, err := tryFilling(ctx, fit, o)
	if err != nil {
		return nil, err
	}
	values, err := inBatches(fit.Graph, data, func(batch *table.Table, first int) ([][]float64, error) {
		blends, err := a.blends(ctx, batch, first, how.temperature)
		if err != nil {
			return nil, err
		}
		return blends[0].values, nil
	})
	if err != nil {
		return nil, err
	}
	channels := channelsOf(nodes, values)
	for _, c := range channels {
		if !isDiscrete(c.node) {
			floats.Scale(how.widening, c.sd[0])
		}
	}
	return channels, nil
}
