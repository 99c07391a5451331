package vb

import (
	"slices"

	"example.com/ensemble/model"
)

// isKind serves the outline, which prints a node by the name of its type.
func isKind(v *model.Var, kinds ...string) bool {
	return v.Node != nil && slices.Contains(kinds, v.Node.Kind())
}
