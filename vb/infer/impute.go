package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/sampling"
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

func unseenQuantiles(v *vb.View, p *sampling.Posterior, node *model.Var, probabilities []float64) []quantileRule {
	rule := quantileRule{where: v.Seen(node).Neg().Plus(1)}
	switch {
	case v.LearnsHoles(node) && !isDiscrete(node):
		rule.Quantiles = p.Value(node, probabilities)
	case isCoupled(node):
		rule.Quantiles = coupledQuantiles(v, node, true, probabilities)
	default:
		rule.Quantiles = p.Predictive(node, probabilities)
	}
	return []quantileRule{rule}
}

var holeQuestion = question{moments: unseen, quantiles: unseenQuantiles}

// Impute returns the data's modelled columns, in the data's order. A value stays exactly as it is, with an sd of 0,
// and so at every quantile. A hole gets its predictive mean, sd and quantiles, noise included. Among classes or labels
// it gets the most probable one, with the sd of that one's indicator, and in any other discrete column its median.
//
// Where rows have latents of their own and no delays, a hole is the average over a row's searches. A trial on training
// rows that are held out chooses how much the dearer searches count, and widens the sds if they prove too narrow.
func Impute(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (vb.Estimate, error) {
	nodes, err := observations(fit)
	if err != nil {
		return vb.Estimate{}, err
	}
	data, back, err := prepare(fit, data, o)
	if err != nil {
		return vb.Estimate{}, err
	}
	e := fits.NewEstimate(data, o.Quantiles)
	if slices.ContainsFunc(nodes, takesMedian) {
		o.Quantiles = append(slices.Clip(o.Quantiles), 0.5)
	}
	channels, err := describeHoles(ctx, fit, data, nodes, nil, o)
	if err != nil {
		return vb.Estimate{}, err
	}
	for _, name := range inOrderOf(data, columnsOf(fit, model.Observed, model.Input)) {
		given, _ := data.Column(name)
		c, observed := channels[name]
		if !observed && !given.Numeric() {
			continue // the labels of groups
		}
		sds := make([]float64, data.Rows())
		e.Mean.Columns = append(e.Mean.Columns, c.fill(given, func(row int) (value float64) {
			value, sds[row] = c.typical(row)
			return value
		}))
		e.SD.Columns = append(e.SD.Columns, table.Column{Name: given.Name, Values: sds})
		for i, t := range e.Quantiles {
			quantile := func(row int) float64 { return c.quantile(i, o.Quantiles[i], row) }
			t.Columns = append(t.Columns, c.fill(given, quantile))
		}
	}
	return fits.InFileOrder(e, back), nil
}

// takesMedian reports whether a node's holes are filled by their medians, since a mean need not be a possible value.
func takesMedian(node *model.Var) bool { return isDiscrete(node) && classes(node) == 0 }

// typical is the value that fills a hole, and its sd. A channel that takes the median has that as its last quantile.
func (c channel) typical(row int) (value, sd float64) {
	if takesMedian(c.node) {
		return c.quantiles[len(c.quantiles)-1][0][row], c.sd[0][row]
	}
	if len(c.mean) == 1 {
		return c.mean[0][row], c.sd[0][row]
	}
	best := 0
	for class := range c.mean {
		if c.mean[class][row] > c.mean[best][row] {
			best = class
		}
	}
	return float64(best), c.sd[best][row]
}

// quantile is a hole's ith quantile, whose probability is p. Classes count in their order.
func (c channel) quantile(i int, p float64, row int) float64 {
	if len(c.mean) == 1 {
		return c.quantiles[i][0][row]
	}
	class := 0
	for below := c.mean[0][row]; below < p && class < len(c.mean)-1; below += c.mean[class][row] {
		class++
	}
	return float64(class)
}

// fill returns a copy of the column with a value, or the label of that class, in each hole. The channel of an input,
// which has no holes, is the zero one.
func (c channel) fill(given table.Column, value func(row int) float64) table.Column {
	if c.node == nil {
		return given
	}
	if c.node.Levels != nil {
		labels := make([]string, given.Len())
		for row := range labels {
			if labels[row] = given.Label(row); labels[row] == "" {
				labels[row] = className(c.node, int(value(row)))
			}
		}
		return table.Column{Name: given.Name, Text: labels}
	}
	values := slices.Clone(given.Values)
	for row, x := range values {
		if math.IsNaN(x) {
			values[row] = value(row)
		}
	}
	return table.Column{Name: given.Name, Values: values}
}

// describeHoles describes the observed columns of matched data, at least where they have holes. Absent names the
// columns that are holes throughout, if it is those that are wanted.
func describeHoles(
	ctx context.Context, fit *vb.Fit, data *table.Table, nodes []*model.Var, absent []string, o Options,
) (map[string]channel, error) {
	complete := !slices.ContainsFunc(data.Columns, func(c table.Column) bool {
		return slices.ContainsFunc(c.Values, math.IsNaN) || slices.Contains(c.Text, "")
	})
	if complete { // no result will be read
		o.Effort = StartOnly
	}
	if o.Effort != Thorough || !hasRowLatents(fit.Graph) || fit.Graph.HasDelays() && absent == nil {
		return cheapestHoles(ctx, fit, data, nodes, o)
	}
	find := blendedHoles
	if fit.Graph.HasDelays() {
		find = smoothedHoles
	}
	values, widening, err := find(ctx, fit, data, absent, o)
	if err != nil {
		return nil, err
	}
	for _, c := range channelsOf(nodes, values) {
		if !isDiscrete(c.node) {
			floats.Scale(widening, c.sd[0])
		}
	}
	channels := channelsOf(nodes, withMomentQuantiles(nodes, values, o.Quantiles))
	return channels, shapeQuantiles(ctx, fit, data, channels, widening, o)
}

// blendedHoles gives the means and sds of the holes in rows that are solved apart, and the factor that the sds need.
func blendedHoles(
	ctx context.Context, fit *vb.Fit, data *table.Table, absent []string, o Options,
) (values [][]float64, widening float64, err error) {
	a, err := newAttacher(fit, o)
	if err != nil {
		return nil, 0, err
	}
	how, err := tryFilling(ctx, fit, absent, o)
	if err != nil {
		return nil, 0, err
	}
	values, err = inBatches(fit.Graph, data, func(batch *table.Table, first int) ([][]float64, error) {
		blends, err := a.blends(ctx, batch, first, how.temperature)
		if err != nil {
			return nil, err
		}
		return blends[0].values, nil
	})
	return values, how.widening, err
}

// smoothedHoles is [blendedHoles] for rows that delays tie together.
func smoothedHoles(
	ctx context.Context, fit *vb.Fit, data *table.Table, absent []string, o Options,
) (values [][]float64, widening float64, err error) {
	o.Quantiles = nil
	if widening, err = trySmoothing(ctx, fit, absent, o); err != nil {
		return nil, 0, err
	}
	values, err = solved(ctx, fit, data, o, describe(ctx, fit, withRole(fit.Graph, model.Observed), holeQuestion, o))
	return values, widening, err
}

// cheapestHoles describes holes by each row's cheapest search alone.
func cheapestHoles(
	ctx context.Context, fit *vb.Fit, data *table.Table, nodes []*model.Var, o Options,
) (map[string]channel, error) {
	values, err := solved(ctx, fit, data, o, describe(ctx, fit, nodes, holeQuestion, o))
	if err != nil {
		return nil, err
	}
	return channelsOf(nodes, values), nil
}

// shapeQuantiles replaces the quantiles of the channels whose noise is not Gaussian by those of the cheapest
// search. The continuous ones are widened as their sds were, by moving each probability out from the middle.
func shapeQuantiles(
	ctx context.Context, fit *vb.Fit, data *table.Table, channels map[string]channel, widening float64, o Options,
) error {
	nodes := slices.DeleteFunc(withRole(fit.Graph, model.Observed), func(v *model.Var) bool {
		return model.TraitsOf(v.Node).Gaussian || classes(v) > 0
	})
	n := len(o.Quantiles)
	if n == 0 || len(nodes) == 0 {
		return nil
	}
	const farthest = 1e-12
	for _, p := range o.Quantiles {
		widened := distuv.UnitNormal.CDF(widening * distuv.UnitNormal.Quantile(p))
		o.Quantiles = append(slices.Clip(o.Quantiles), min(max(widened, farthest), 1-farthest))
	}
	shaped, err := cheapestHoles(ctx, fit, data, nodes, o)
	for name, c := range shaped {
		switch {
		case channels[name].node != c.node:
		case isDiscrete(c.node):
			copy(channels[name].quantiles, c.quantiles[:n])
		default:
			copy(channels[name].quantiles, c.quantiles[n:])
		}
	}
	return err
}
