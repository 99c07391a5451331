package infer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// channel is one observed column as the model describes it.
type channel struct {
	node *model.Var
	name string
	// mean and sd hold one column, or one for each class of a categorical observation.
	mean, sd [][]float64
	// quantiles holds as many for each probability.
	quantiles [][][]float64
}

// question is what is asked about the cells of observations.
type question struct {
	// prepare, if set, changes the view first. It returns the variables that it has given their priors.
	prepare func(*vb.View) []*model.Var
	moments func(v *vb.View, node *model.Var) (mean, variance *expr.Expr)
	// quantiles lists ways to find them. Each overrides the earlier ones in the cells where it applies.
	quantiles func(v *vb.View, p *sampling.Posterior, node *model.Var, probabilities []float64) []quantileRule
}

// quantileRule finds the quantiles of the cells in which where is 1, or of all if that is nil.
type quantileRule struct {
	*sampling.Quantiles
	where *expr.Expr
}

// describe returns a function that reads all the nodes' means, then all their sds, and then all their quantiles at
// one probability after another, as columns.
func describe(ctx context.Context, fit *vb.Fit, nodes []*model.Var, q question, o Options) reader {
	prepare := func(v *vb.View) []*model.Var {
		if !hasRowLatents(fit.Graph) && !slices.ContainsFunc(fit.Graph.Vars(), isCoupled) {
			v.Correct(fit.Response) // which the posterior of a row's latents or components would not follow
		}
		if q.prepare == nil {
			return nil
		}
		return q.prepare(v)
	}
	return func(e *vb.Engine) ([][]float64, error) {
		moments, err := columns(e, func(v *vb.View) *expr.Expr {
			prepare(v)
			var means, sds []*expr.Expr
			for _, node := range nodes {
				mean, variance := q.moments(v, node)
				means = append(means, mean.Spread())
				sds = append(sds, variance.AtLeast(0).Sqrt().Spread())
			}
			return expr.Concat(slices.Concat(means, sds)...)
		})
		if err != nil || len(o.Quantiles) == 0 {
			return moments, err
		}
		values := withMomentQuantiles(nodes, moments, o.Quantiles)
		for i, channels := range channelsByNode(nodes, values) {
			if classes(nodes[i]) > 0 {
				continue
			}
			err := applyRules(ctx, e, channels, o, func(v *vb.View) []quantileRule {
				return q.quantiles(v, sampling.NewPosterior(v, prepare(v)...), nodes[i], o.Quantiles)
			})
			if err != nil {
				return nil, err
			}
		}
		return values, nil
	}
}

// withMomentQuantiles appends to columns of means and sds the quantiles that follow from those alone: a Gaussian's, or
// those of a class's indicator.
func withMomentQuantiles(nodes []*model.Var, moments [][]float64, probabilities []float64) [][]float64 {
	values := slices.Clip(moments)
	for _, p := range probabilities {
		for _, c := range slices.Concat(channelsByNode(nodes, moments)...) {
			for class, mean := range c.mean {
				quantiles := sampling.Gaussian(mean, c.sd[class], []float64{p})[0]
				for row, sd := range c.sd[class] {
					if len(c.mean) > 1 && sd > 0 {
						quantiles[row] = indicator(p > 1-mean[row])
					}
				}
				values = append(values, quantiles)
			}
		}
	}
	return values
}

// applyRules replaces the Gaussian quantiles of a node's channels by what the rules find. A cell that has no
// uncertainty stays at its mean.
func applyRules(
	ctx context.Context, e *vb.Engine, channels []channel, o Options, ask func(*vb.View) []quantileRule,
) error {
	var rules []quantileRule
	values, err := e.Query(func(v *vb.View) (asked []*expr.Expr) {
		rules = slices.DeleteFunc(ask(v), func(r quantileRule) bool { return r.Quantiles == nil })
		for _, r := range rules {
			where := v.Builder().Fill(1, len(channels))
			if r.where != nil {
				where = where.Mul(r.where)
			}
			r.Only(where.MaxAcross(len(channels)))
			asked = append(asked, r.Parameters().Spread(), where.Spread())
		}
		return asked
	})
	if err != nil {
		return err
	}
	for n, r := range rules {
		found, err := r.Find(ctx, values[2*n], samplingOptions(o.Options))
		if err != nil {
			return err
		}
		for cell, applies := range values[2*n+1] {
			c, row := channels[cell%len(channels)], cell/len(channels)
			if applies == 0 || c.sd[0][row] == 0 {
				continue
			}
			for i := range found {
				c.quantiles[i][0][row] = found[i][cell]
			}
		}
	}
	return nil
}

// channelsByNode shares out the columns that [describe] gave.
func channelsByNode(nodes []*model.Var, values [][]float64) [][]channel {
	width := 0
	for _, node := range nodes {
		width += len(node.Columns) * max(classes(node), 1)
	}
	channels := make([][]channel, len(nodes))
	at := 0
	for i, node := range nodes {
		n := max(classes(node), 1)
		for _, name := range node.Columns {
			c := channel{node: node, name: name, mean: values[at:][:n], sd: values[width+at:][:n]}
			for from := 2*width + at; from < len(values); from += width {
				c.quantiles = append(c.quantiles, values[from:][:n])
			}
			channels[i] = append(channels[i], c)
			at += n
		}
	}
	return channels
}

// channelsOf is [channelsByNode] by name. Of nodes that observe one column, the first speaks for it.
func channelsOf(nodes []*model.Var, values [][]float64) map[string]channel {
	channels := map[string]channel{}
	for _, c := range slices.Backward(slices.Concat(channelsByNode(nodes, values)...)) {
		channels[c.name] = c
	}
	return channels
}

// estimateOf lays out the named channels. A categorical one has the probability of each class, as in colour[red].
func estimateOf(rows *table.Table, names []string, channels map[string]channel, probabilities []float64) vb.Estimate {
	e := fits.NewEstimate(rows, probabilities)
	for _, name := range names {
		c := channels[name]
		for class := range c.mean {
			if len(c.mean) > 1 {
				name = fmt.Sprintf("%s[%s]", c.name, className(c.node, class))
			}
			var quantiles [][]float64
			for i := range probabilities {
				quantiles = append(quantiles, c.quantiles[i][class])
			}
			fits.Add(e, []string{name}, vb.Marginal{Mean: c.mean[class], SD: c.sd[class]}, quantiles)
		}
	}
	return e
}

func className(node *model.Var, class int) string {
	if class < len(node.Levels) {
		return node.Levels[class]
	}
	return strconv.Itoa(class)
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

func observations(fit *vb.Fit) ([]*model.Var, error) {
	if err := fits.Variational(fit); err != nil {
		return nil, err
	}
	nodes := withRole(fit.Graph, model.Observed)
	if len(nodes) == 0 {
		return nil, errors.New("the model observes nothing")
	}
	return nodes, nil
}

// Reconstruct gives every observed cell as the model explains it, without the noise, in the order of the data's
// columns. The first rows of an autoregression, which the model takes as given, stay as they are.
func Reconstruct(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (vb.Estimate, error) {
	nodes, err := observations(fit)
	if err != nil {
		return vb.Estimate{}, err
	}
	data, back, err := prepare(fit, data, o)
	if err != nil {
		return vb.Estimate{}, err
	}
	q := question{moments: noiseless, quantiles: noiselessQuantiles}
	values, err := solved(ctx, fit, data, o, describe(ctx, fit, nodes, q, o))
	if err != nil {
		return vb.Estimate{}, err
	}
	names := inOrderOf(data, columnsOf(fit, model.Observed))
	return fits.InFileOrder(estimateOf(data, names, channelsOf(nodes, values), o.Quantiles), back), nil
}

// takenAsGiven is 1 in the cells of the first rows that the model has a value for, but does not explain.
func takenAsGiven(v *vb.View, node *model.Var) *expr.Expr {
	there := v.Seen(node).Plus(indicator(v.LearnsHoles(node)))
	return there.Mul(v.Explained(node).Neg().Plus(1))
}

func noiseless(v *vb.View, node *model.Var) (mean, variance *expr.Expr) {
	e := explain(v, node)
	if sampling.Reach(node) == 0 || classes(node) > 0 {
		return e.mean, e.variance
	}
	x := v.Moments(node)
	given := takenAsGiven(v, node)
	return given.Select(x.Mean, e.mean), given.Select(x.Var(), e.variance)
}

func noiselessQuantiles(v *vb.View, p *sampling.Posterior, node *model.Var, probabilities []float64) []quantileRule {
	if isCoupled(node) {
		return []quantileRule{{Quantiles: coupledQuantiles(v, node, false, probabilities)}}
	}
	if sampling.Reach(node) == 0 {
		return []quantileRule{{Quantiles: p.Noiseless(node, probabilities)}}
	}
	given := takenAsGiven(v, node)
	return []quantileRule{
		{p.Noiseless(node, probabilities), given.Equal(given.Zero())},
		{p.Value(node, probabilities), given},
	}
}

// coupledQuantiles describes each cell given the others that are seen. Those of a distribution that does not show its
// components are taken as Gaussian, since its draws would ignore what is seen.
func coupledQuantiles(v *vb.View, node *model.Var, noisy bool, probabilities []float64) *sampling.Quantiles {
	mixed, ok := node.Node.(model.Mixed)
	if !ok {
		return nil
	}
	weights, means, variances, noise := mixed.Components(v.Moments(node), v.Inputs(node))
	if noisy {
		variances = variances.Add(noise)
	}
	return sampling.Mixture(weights, means, variances, probabilities)
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
