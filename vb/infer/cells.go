package infer

import (
	"context"
	"errors"
	"fmt"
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
func describe(fit *vb.Fit, nodes []*model.Var, each describer) reader {
	return func(e *vb.Engine) ([][]float64, error) {
		return columns(e, func(v *vb.View) *expr.Expr {
			if !hasRowLatents(fit.Graph) && !slices.ContainsFunc(fit.Graph.Vars(), isCoupled) {
				v.Correct(fit.Response) // which the posterior of a row's latents or components would not follow
			}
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

// observe matches data to a fit, and lists the nodes that observe them.
func observe(fit *vb.Fit, data *table.Table) (*table.Table, []*model.Var, error) {
	data, err := match(fit, data)
	if err != nil {
		return nil, nil, err
	}
	nodes, err := observations(fit.Graph)
	return data, nodes, err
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
	data, nodes, err := observe(fit, data)
	if err != nil {
		return Estimate{}, err
	}
	values, err := solved(ctx, fit, data, o, describe(fit, nodes, noiseless))
	if err != nil {
		return Estimate{}, err
	}
	estimate, channels := newEstimate(data), channelsOf(nodes, values)
	for _, name := range inOrderOf(data, columnsOf(fit, model.Observed)) {
		estimate.add(channels[name])
	}
	return estimate, nil
}

func noiseless(v *vb.View, node *model.Var) (mean, variance *expr.Expr) {
	e := explain(v, node)
	if reach(node) == 0 || classes(node) > 0 {
		return e.mean, e.variance
	}
	x, there := v.Moments(node), v.Seen(node).Plus(indicator(v.LearnsHoles(node)))
	given := there.Mul(v.Explained(node).Neg().Plus(1))
	return given.Select(x.Mean, e.mean), given.Select(x.Var(), e.variance)
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
