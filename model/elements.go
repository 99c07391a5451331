package model

import (
	"strconv"
	"strings"
)

// ElementNames names the elements of v, or of one row of it, in row-major order. A scalar has the node's name. The
// elements of a vector in each row are columns: they have their data column's name, their label, or else names such
// as sources1, sources2. Any other element is written as in a model file, with its label or its place from 0:
// alpha[Aitkin], weights[0,2].
func (v *Var) ElementNames() []string {
	shape := v.Shape()
	columns := shape.PerRow && len(shape.Dims) == 1
	switch {
	case len(shape.Dims) == 0:
		return []string{v.Name}
	case columns && v.Columns != nil:
		return v.Columns
	case columns && v.Labels != nil:
		return v.Labels
	}
	names := make([]string, shape.Size())
	for i := range names {
		if columns {
			names[i] = v.Name + strconv.Itoa(i+1)
			continue
		}
		places := make([]string, len(shape.Dims))
		for axis, rest := len(places)-1, i; axis >= 0; axis, rest = axis-1, rest/shape.Dims[axis] {
			if places[axis] = strconv.Itoa(rest % shape.Dims[axis]); axis == 0 && v.Labels != nil {
				places[axis] = v.Labels[rest]
			}
		}
		names[i] = v.Name + "[" + strings.Join(places, ",") + "]"
	}
	return names
}
