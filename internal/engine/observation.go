package engine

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

// After is 1 in the rows that follow at least the given number in their sequence, and 0 in the others.
func (v *View) After(rows int) *expr.Expr { return v.hasPast(rows) }
