package engine

import (
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Source gives a [View] the variables that are not derived from others, as they were lag rows earlier.
type Source interface {
	// Data is the columns of an observation or an input, with NaN for a hole.
	Data(node *model.Var, lag int) *expr.Expr
	HasHoles(node *model.Var) bool
	// Learns reports whether a variable has unknowns: a latent does, and so may the holes of an observation.
	Learns(node *model.Var) bool
	Unknown(node *model.Var, lag int) model.Moments
}

// Lower gives ask a view of a graph whose data and unknowns come from a source, not from an engine. Age is the number
// of earlier rows in the row's sequence. The view has moments, inputs and costs, but no entropy.
func Lower(g *model.Graph, source Source, age *expr.Expr, ask func(*View)) error {
	v := &View{graph: g, source: source, builder: age.Builder(), paths: tracePaths(g, true), age: age}
	v.known = map[instance]model.Moments{}
	return v.build(func() { ask(v) })
}

// Lags lists, for each variable that a distribution reads, the lags at which one does, in order.
func Lags(g *model.Graph) map[*model.Var][]int {
	lags := map[*model.Var][]int{}
	for i := range tracePaths(g, false).several {
		lags[i.v] = append(lags[i.v], i.lag)
	}
	for _, all := range lags {
		slices.Sort(all)
	}
	return lags
}

// Explained is 1 in the rows in which a random variable follows its distribution, and 0 in the first rows of a
// sequence, where a delayed input of it does not exist yet.
func (v *View) Explained(node *model.Var) *expr.Expr { return v.hasPast(v.paths.reach[node]) }
