package infer

import (
	"context"
	"math"
	"slices"

	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Scores say how unusual rows are.
type Scores struct {
	// Cost is each row's cost in nats: a bound on -log p of its values. High means unusual.
	Cost []float64
	// Allowance is what each row's holes would typically add to its cost. Cost + Allowance can be compared between
	// rows with different holes. In the first rows of a sequence it also takes away the cost of the wide prior there.
	Allowance []float64
	// Shares has a column for each observed one: the part of the cost that is due to its residual. That does not
	// depend on its units, is 1/2 on average under Gaussian noise, and is 0 at a hole.
	Shares []table.Column
}

// Score gives the cost of each row under a fit, and each channel's share of it. In a model with delays it is the cost
// given the earlier rows, so a fault does not show before it begins.
func Score(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (Scores, error) {
	m, err := NewMonitor(fit, o)
	if err != nil {
		return Scores{}, err
	}
	data, back, err := prepare(fit, data, o)
	if err != nil {
		return Scores{}, err
	}
	m.options.Notify = nil // the remarks on these rows have been made
	s, err := m.Score(ctx, data)
	if err != nil || back == nil {
		return s, err
	}
	columns := append([]table.Column{{Values: s.Cost}, {Values: s.Allowance}}, s.Shares...)
	columns = timeaxis.InFileOrder(&table.Table{Columns: columns}, back).Columns
	for _, c := range columns {
		for row, x := range c.Values {
			if math.IsNaN(x) { // an empty row that had no step costs nothing
				c.Values[row] = 0
			}
		}
	}
	return Scores{Cost: columns[0].Values, Allowance: columns[1].Values, Shares: columns[2:]}, nil
}

// readScores gives the columns of the cost, the allowance and each observed cell's share.
func readScores(e *vb.Engine) ([][]float64, error) {
	return columns(e, func(v *vb.View) *expr.Expr {
		change, allowance, shares := scoreParts(v, e.Graph())
		return expr.Concat(v.RowCost().Add(change), allowance, shares)
	})
}

// scoreParts gathers the [cellCosts] of a row. In the first rows of a sequence all cells count towards the allowance.
func scoreParts(v *vb.View, g *model.Graph) (change, allowance, shares *expr.Expr) {
	zero, parts := v.Builder().Const(0), []*expr.Expr(nil)
	change, allowance = zero, zero
	for _, node := range withRole(g, model.Observed) {
		share, typical, own := cellCosts(v, node)
		counted := v.Seen(node).Mul(v.Explained(node))
		change = change.Add(counted.Select(own, zero).Sum())
		allowance = allowance.Add(counted.Mul(settled(v, g)).Select(zero, typical).Sum())
		parts = append(parts, counted.Select(share, zero))
	}
	return change, allowance, expr.Concat(parts...)
}

// settlingLags is how many times its longest lag a hidden state takes to become known, if one row shows only a part.
const settlingLags = 3

// settled is 0 in the first rows of a sequence, whose cost is that of a wide prior, and 1 in all others.
func settled(v *vb.View, g *model.Graph) *expr.Expr {
	rows := 0
	for _, node := range g.Vars() {
		if node.Role == model.Latent {
			rows = max(rows, settlingLags*sampling.Reach(node))
		}
	}
	return v.After(rows)
}

// newScores adds up the shares by column, in the order of the training data.
func newScores(fit *vb.Fit, nodes []*model.Var, values [][]float64) Scores {
	s, byName := Scores{Cost: values[0], Allowance: values[1]}, map[string][]float64{}
	values = values[2:]
	for _, node := range nodes {
		for _, name := range node.Columns {
			for row, x := range byName[name] {
				values[0][row] += x
			}
			byName[name], values = values[0], values[1:]
		}
	}
	for _, name := range columnsRead(fit, nodes) {
		s.Shares = append(s.Shares, table.Column{Name: name, Values: byName[name]})
	}
	return s
}

// cellCosts gives the part of each cell's cost that is due to its residual, the cost of a typical value there, and a
// change to the engine's cost of the cell.
func cellCosts(v *vb.View, node *model.Var) (share, typical, change *expr.Expr) {
	x, cost, half := v.Moments(node), v.Cost(node), v.Builder().Const(0.5)
	zero := x.Mean.Zero()
	if isDiscrete(node) {
		return cost.Add(zero), zero, zero
	}
	e, in := explain(v, node), v.Inputs(node)
	variance := e.variance.Add(e.noise)
	gaussianShare, gaussianLeast := x.Mean.Sub(e.mean).Square().Div(variance).Mul(half), variance.Times(2*math.Pi).Log().Mul(half)
	if isCoupled(node) || cost.Size() != x.Size() || len(in) == 0 {
		return gaussianShare, gaussianLeast.Add(half), zero
	}
	least := node.Node.(model.Distribution).Cost(sampling.Known(e.mean, x.Dims), withLocation(in, in[0].Mean))
	// The expected cost under a new group's wide prior is far above -log p, which a Gaussian of the same moments gives.
	change = gaussianShare.Add(gaussianLeast).Sub(cost)
	better := v.InNewGroup().Mul(change.Less(zero)).Times(indicator(!hasRowLatents(node.Graph())))
	return better.Select(gaussianShare, cost.Sub(least)), least.Add(half), better.Select(change, zero)
}

func (s Scores) largestShare(row int) float64 {
	largest := math.Inf(-1)
	for _, c := range s.Shares {
		largest = max(largest, c.Values[row])
	}
	return largest
}

// Table lays the scores out. Its columns are cost; threshold, which is that of the cost less the row's allowance;
// alarm, which is 1 where the cost or a share exceeds its threshold; the shares; and rest, which is the cost less the
// shares. A channel that has one of those names gets _share after it.
func (s Scores) Table(threshold Threshold) *table.Table {
	limits, alarms, rest := make([]float64, len(s.Cost)), make([]float64, len(s.Cost)), slices.Clone(s.Cost)
	for row, cost := range s.Cost {
		limits[row] = threshold.Cost - s.Allowance[row]
		alarms[row] = indicator(!(cost <= limits[row] && s.largestShare(row) <= threshold.Share))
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
