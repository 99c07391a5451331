package report

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	"example.com/ensemble/model"
	"example.com/ensemble/report/internal/chart"
)

// A graph of more than detailedBoxes is drawn without its unnamed functions, and one of more than maxBoxes not at all.
const (
	detailedBoxes = 45
	maxBoxes      = 200
)

func (r *Report) addGraph(g *model.Graph) {
	caption := "Latents are blue, observations orange, and inputs and functions grey. A dashed arrow carries a value from an earlier row. Constants are left out."
	shown := slices.DeleteFunc(slices.Clone(g.Vars()), func(v *model.Var) bool { return v.Role == model.Constant })
	if len(shown) > detailedBoxes {
		shown = slices.DeleteFunc(shown, func(v *model.Var) bool { return v.Role == model.Derived && !v.Named && v.Lag() == 0 })
		caption += " So are unnamed functions, in a graph of this size."
	}
	if len(shown) > maxBoxes {
		r.notef("The graph is not drawn, since it has %d nodes and a drawing holds %d.", len(shown), maxBoxes)
		return
	}
	boxes, boxOf := make([]*chart.Box, len(shown)), map[*model.Var]*chart.Box{}
	for i, v := range shown {
		boxes[i] = box(v)
		boxOf[v] = boxes[i]
	}
	for _, v := range shown {
		if from := nearestBoxes(v, boxOf, map[*model.Var]bool{}); v.Lag() > 0 {
			boxOf[v].Back = from
		} else {
			boxOf[v].From = from
		}
	}
	r.add("graph", "Graph", chart.Network(boxes), caption)
}

// nearestBoxes finds the inputs of v, looking through those that have no box.
func nearestBoxes(v *model.Var, boxOf map[*model.Var]*chart.Box, seen map[*model.Var]bool) (found []*chart.Box) {
	for _, in := range v.Inputs {
		if seen[in] {
			continue
		}
		if seen[in] = true; boxOf[in] != nil {
			found = append(found, boxOf[in])
		} else {
			found = append(found, nearestBoxes(in, boxOf, seen)...)
		}
	}
	return found
}

func box(v *model.Var) *chart.Box {
	switch {
	case v.Role == model.Input:
		return &chart.Box{Name: strings.Join(v.Columns, ", "), Detail: fmt.Sprint("input, ", v.Shape())}
	case !v.Named && v.Lag() > 0:
		return &chart.Box{Detail: fmt.Sprint(v.Node.Kind(), " ", v.Lag())}
	case !v.Named:
		return &chart.Box{Detail: v.Node.Kind()}
	}
	colours := map[model.Role]color.Color{model.Latent: chart.PaleBlue, model.Observed: chart.PaleOrange}
	return &chart.Box{Name: v.Name, Detail: fmt.Sprint(v.Node.Kind(), ", ", v.Shape()), Colour: colours[v.Role]}
}
