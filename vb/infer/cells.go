package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Estimate is a table of uncertain cells. Mean and SD have the same columns and one row for each of the data's.
type Estimate struct{ Mean, SD *table.Table }

// channel is one observed column as the model describes it.
type channel struct {
	node *model.Var
	name string
	// mean and sd hold one column, or one for each class of a categorical observation.
	mean, sd [][]float64
}

// describer gives the means and variances of an observation's cells.
type describer func(v *vb.View, node *model.Var) (mean, variance *expr.Expr)

// describe returns a function that reads all the nodes' means and then all their sds, as columns.
func describe(nodes []*model.Var, each describer) func(*vb.Engine) ([][]float64, error) {
	return func(e *vb.Engine) ([][]float64, error) {
		return columns(e, func(v *vb.View) *expr.Expr {
			var means, sds []*expr.Expr
			for _, node := range nodes {
				mean, variance := each(v, node)
				means, sds = append(means, mean.Spread()), append(sds, variance.AtLeast(0).Sqrt().Spread())
			}
			return expr.Concat(slices.Concat(means, sds)...)
		})
	}
}

// channelsOf shares out the columns that [describe] gave. Of nodes that observe one column, the first speaks for it.
func channelsOf(nodes []*model.Var, values [][]float64) map[string]channel {
	channels, means, sds := map[string]channel{}, values[:len(values)/2], values[len(values)/2:]
	for _, node := range nodes {
		n := max(classes(node), 1)
		for _, name := range node.Columns {
			if _, taken := channels[name]; !taken {
				channels[name] = channel{node, name, means[:n], sds[:n]}
			}
			means, sds = means[n:], sds[n:]
		}
	}
	return channels
}

// add appends a channel's columns. A categorical one has the probability of each class, named as in colour[red].
func (e Estimate) add(c channel) {
	for class := range c.mean {
		name := c.name
		if len(c.mean) > 1 {
			name = fmt.Sprintf("%s[%s]", name, className(c.node, class))
		}
		e.Mean.Columns = append(e.Mean.Columns, table.Column{Name: name, Values: c.mean[class]})
		e.SD.Columns = append(e.SD.Columns, table.Column{Name: name, Values: c.sd[class]})
	}
}

func className(node *model.Var, class int) string {
	if class < len(node.Levels) {
		return node.Levels[class]
	}
	return strconv.Itoa(class)
}

func newEstimate(data *table.Table) Estimate {
	return Estimate{&table.Table{Rate: data.Rate}, &table.Table{Rate: data.Rate}}
}

// inOrderOf sorts the names of columns by their places in the data.
func inOrderOf(data *table.Table, names []string) []string {
	places := map[string]int{}
	for j, c := range data.Columns {
		places[c.Name] = j
	}
	for _, name := range names {
		c, _ := data.Column(name)
		places[name] = places[c.Name]
	}
	slices.SortFunc(names, func(a, b string) int { return places[a] - places[b] })
	return names
}

// explainAll matches the data, learns their latents and describes every observed column.
func explainAll(ctx context.Context, fit *vb.Fit, data *table.Table, o Options, each describer) (*table.Table, map[string]channel, error) {
	data, err := match(fit, data)
	if err != nil {
		return nil, nil, err
	}
	nodes, err := observations(fit.Graph)
	if err != nil {
		return nil, nil, err
	}
	values, err := solved(ctx, fit, data, o, describe(nodes, each))
	if err != nil {
		return nil, nil, err
	}
	return data, channelsOf(nodes, values), nil
}

func observations(g *model.Graph) ([]*model.Var, error) {
	nodes := withRole(g, model.Observed)
	if len(nodes) == 0 {
		return nil, errors.New("the model observes nothing")
	}
	return nodes, nil
}

// Reconstruct gives every observed cell as the model explains it, without the noise, in the order of the data's
// columns. The first rows of an autoregression, which the model takes as given, stay as they are.
func Reconstruct(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (Estimate, error) {
	data, channels, err := explainAll(ctx, fit, data, o, func(v *vb.View, node *model.Var) (mean, variance *expr.Expr) {
		e := explain(v, node)
		if reach(node) == 0 || classes(node) > 0 {
			return e.mean, e.variance
		}
		x, explained := v.Moments(node), v.Explained(node)
		there := v.Seen(node).Max(v.Builder().Const(indicator(v.LearnsHoles(node))))
		given := there.Mul(explained.Neg().Plus(1))
		return given.Select(x.Mean, e.mean), given.Select(x.Var(), e.variance)
	})
	if err != nil {
		return Estimate{}, err
	}
	estimate := newEstimate(data)
	for _, name := range inOrderOf(data, columnsOf(fit, model.Observed)) {
		estimate.add(channels[name])
	}
	return estimate, nil
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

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
func Impute(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (Estimate, error) {
	data, channels, err := explainAll(ctx, fit, data, o, unseen)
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
