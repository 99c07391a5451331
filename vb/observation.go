package vb

import (
	"math"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Seen is 1 at an observation's values and 0 at its holes.
func (v *View) Seen(node *model.Var) *expr.Expr {
	return v.column(instance{node, 0}).Less(v.Builder().Const(math.Inf(1))) // false of NaN
}

// LearnsHoles reports whether an observation's holes are unknowns of the posterior, because other nodes read them.
func (v *View) LearnsHoles(node *model.Var) bool { return v.source.Learns(node) }

// Explained is 1 in the rows in which a random variable follows its distribution, and 0 in the first rows of a
// sequence, where a delayed input of it does not exist yet.
func (v *View) Explained(node *model.Var) *expr.Expr { return v.hasPast(v.paths.reach[node]) }
