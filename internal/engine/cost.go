package engine

import (
	"fmt"
	"math"

	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Cost is E[-log p] of a random variable: for each element, or for all together if its distribution does not tell
// them apart. Holes cost nothing.
func (v *View) Cost(node *model.Var) *expr.Expr {
	x, in := v.Moments(node), v.Inputs(node)
	if _, discrete := node.Node.(model.Discrete); node.Role == model.Observed && !discrete {
		seen := x.Seen
		x = x.Add(model.Independent(x.Mean.Zero(), v.Builder().Const(node.Resolution...).Square()))
		x.Seen = seen
	}
	cost := node.Node.(model.Distribution).Cost(x, in)
	if cost.Size() != x.Size() && cost.Size() != 1 {
		panic(expr.SizeError(fmt.Sprintf("its cost has %d elements, and its value %d", cost.Size(), x.Size())))
	}
	if x.Seen != nil && cost.Size() == x.Size() {
		cost = cost.Mul(x.Seen)
	}
	learned := v.source.Learns(node)
	var hole *expr.Expr // 1 where the value is unknown
	switch {
	case learned && node.Role == model.Observed:
		hole = v.column(instance{node, 0}).Less(v.Builder().Const(math.Inf(1))).Neg().Plus(1)
	case learned:
		hole = x.Mean.Zero().Plus(1)
	default:
		hole = x.Mean.Zero()
	}
	add := func(extra *expr.Expr) { cost = cost.Add(extra.SumAcross(extra.Size() / cost.Size())) }
	if reach := v.paths.reach[node]; reach > 0 {
		ready := v.hasPast(reach)
		cost = cost.Mul(ready)
		add(normalCost(x, *node.First).Mul(hole).Mul(ready.Neg().Plus(1)))
	}
	if learned && node.Role == model.Observed {
		// Where the value is seen its unknown is idle. Under a unit prior it settles there, and adds nothing to C.
		add(normalCost(v.unknown(instance{node, 0}), model.Normal{SD: 1}).Mul(hole.Neg().Plus(1)))
	}
	return cost
}

// normalCost is E[-log p(x)] under a fixed Gaussian.
func normalCost(x model.Moments, prior model.Normal) *expr.Expr {
	spread := x.Mean.Plus(-prior.Mean).Square().Add(x.Var())
	return spread.Times(0.5 / (prior.SD * prior.SD)).Plus(math.Log(prior.SD) + posterior.UnitEntropy - 0.5)
}

// negativeEntropy is E[log q] of a variable, given the ones before it in its block. It is zero for a variable that
// has no unknowns, and for one that is read at a lag, whose entropy does not split by rows.
func (v *View) negativeEntropy(node *model.Var) *expr.Expr {
	b := v.engine.blockOf[node]
	if b == nil || b.chain != nil {
		return v.Builder().Const(0)
	}
	q := v.belief(b)
	v.Builder().Scope = b.vars[0].Name + " posterior"
	return q.NegativeEntropy(b.offset(node), node.Shape().Size())
}

// nodeCost is a random variable's share of C, in each row if it is per-row.
func (v *View) nodeCost(node *model.Var) *expr.Expr {
	return v.Cost(node).Sum().Add(v.negativeEntropy(node))
}

// RowCost is each row's share of C: the cost of its observations and of its latents. For latents that are read at a
// lag it leaves out the entropy.
func (v *View) RowCost() *expr.Expr {
	total := v.Builder().Const(0)
	for _, node := range v.engine.graph.Vars() {
		if node.Random() && node.Shape().PerRow {
			total = total.Add(v.nodeCost(node))
		}
	}
	return total.Spread()
}
