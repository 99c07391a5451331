package tile

import (
	"context"

	"example.com/ensemble/internal/simd/loop"
	"example.com/ensemble/model/expr"
)

// Loop is a run of several elementwise operations that one kernel could compute.
type Loop struct {
	Body loop.Body
	// Subjects holds the expression that each instruction reads, computes or stores.
	Subjects []*expr.Expr
	// PerRow is whether the loop runs for every tile, and not just once.
	PerRow bool
}

// Loops lists, in the order in which they run, the loops that [Compile] asks [Options.Kernels] for.
func Loops(outputs []*expr.Expr) ([]Loop, error) { return loops(outputs, always) }

// ScopedLoops lists the loops that [Compile] looks for among the built-in ones. Each lies within one scope, so it
// recurs in other models that have the same node.
func ScopedLoops(outputs []*expr.Expr) ([]Loop, error) { return loops(outputs, sameScope) }

func loops(outputs []*expr.Expr, together func(a, b *node) bool) ([]Loop, error) {
	g, err := newGraph(context.Background(), outputs)
	if err != nil {
		return nil, err
	}
	var found []Loop
	for _, group := range g.groups(together) {
		if len(group.members) > 1 {
			t := describe(group.members, true)
			l := Loop{Body: t.body, PerRow: t.last.phase == during}
			for _, n := range t.subjects {
				l.Subjects = append(l.Subjects, n.Expr)
			}
			found = append(found, l)
		}
	}
	return found, nil
}
