package infer

import (
	"context"
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Scores say how unusual rows are.
type Scores struct {
	// Cost is each row's cost in nats: a bound on -log p of its values. High means unusual.
	Cost []float64
	// Holes is what each row's holes would typically add to its cost. Cost + Holes can be compared between rows with
	// different holes, and is what a threshold applies to.
	Holes []float64
	// Shares has a column for each observed one: the part of the cost that is due to its residual. That does not
	// depend on its units, is 1/2 on average under Gaussian noise, and is 0 at a hole.
	Shares []table.Column
}

// Score gives the cost of each row under a fit, and each channel's share of it.
func Score(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (Scores, error) {
	data, nodes, err := observe(fit, data)
	if err != nil {
		return Scores{}, err
	}
	values, err := solved(ctx, fit, data, o, func(e *vb.Engine) ([][]float64, error) {
		return columns(e, func(v *vb.View) *expr.Expr {
			holes, shares := v.Builder().Const(0), []*expr.Expr(nil)
			for _, node := range nodes {
				share, typical := cellCosts(v, node)
				seen, explained := v.Seen(node), v.Explained(node)
				holes = holes.Add(seen.Mul(explained).Select(typical.Zero(), typical).Sum())
				shares = append(shares, seen.Mul(explained).Select(share, share.Zero()))
			}
			return expr.Concat(slices.Concat([]*expr.Expr{v.RowCost(), holes}, shares)...)
		})
	})
	if err != nil {
		return Scores{}, err
	}
	return Scores{values[0], values[1], sharesByColumn(fit, nodes, values[2:])}, nil
}

// sharesByColumn adds up the shares of the nodes' columns, in the order of the training data.
func sharesByColumn(fit *vb.Fit, nodes []*model.Var, values [][]float64) (shares []table.Column) {
	byName := map[string][]float64{}
	for _, node := range nodes {
		for _, name := range node.Columns {
			for row, x := range byName[name] {
				values[0][row] += x
			}
			byName[name], values = values[0], values[1:]
		}
	}
	for _, name := range columnsRead(fit, nodes) {
		shares = append(shares, table.Column{Name: name, Values: byName[name]})
	}
	return shares
}

// cellCosts gives the part of each cell's cost that is due to its residual, and the cost of a typical value there.
func cellCosts(v *vb.View, node *model.Var) (share, typical *expr.Expr) {
	x, cost := v.Moments(node), v.Cost(node)
	if isDiscrete(node) {
		return cost.Add(x.Mean.Zero()), x.Mean.Zero()
	}
	e, in := explain(v, node), v.Inputs(node)
	if _, coupled := node.Node.(model.Coupled); coupled || cost.Size() != x.Size() {
		return gaussianCosts(x.Mean.Sub(e.mean).Square(), e.variance.Add(e.noise))
	}
	if len(in) > 0 {
		in = withLocation(in, in[0].Mean)
	}
	least := node.Node.(model.Distribution).Cost(known(e.mean, x.Dims), in)
	return cost.Sub(least), least.Plus(0.5)
}

func gaussianCosts(square, variance *expr.Expr) (share, typical *expr.Expr) {
	return square.Div(variance).Times(0.5), variance.Times(2 * math.Pi * math.E).Log().Times(0.5)
}

// Table lays the scores out for a threshold. Its columns are cost; threshold, which is lowered or raised by what the
// row's holes would add; alarm, which is 1 where the cost exceeds that; the shares; and rest, which is the cost less
// the shares. A channel that has one of those names gets _share after it.
func (s Scores) Table(threshold float64) *table.Table {
	limits, alarms, rest := make([]float64, len(s.Cost)), make([]float64, len(s.Cost)), slices.Clone(s.Cost)
	for row, cost := range s.Cost {
		limits[row] = threshold - s.Holes[row]
		alarms[row] = indicator(!(cost <= limits[row]))
	}
	t := &table.Table{Columns: []table.Column{{Name: "cost", Values: s.Cost}, {Name: "threshold", Values: limits}, {Name: "alarm", Values: alarms}}}
	for _, c := range s.Shares {
		if slices.Contains([]string{"cost", "threshold", "alarm", "rest"}, c.Name) {
			c.Name += "_share"
		}
		for row, share := range c.Values {
			rest[row] -= share
		}
		t.Columns = append(t.Columns, c)
	}
	t.Columns = append(t.Columns, table.Column{Name: "rest", Values: rest})
	return t
}
