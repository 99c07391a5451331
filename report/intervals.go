package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/ensemble/model"
	"example.com/ensemble/report/internal/chart"
	"example.com/ensemble/vb"
)

const (
	intervalRows   = 30 // in one panel
	intervalPanels = 6  // for one node
	intervalNodes  = 48
)

// addIntervals draws the global nodes. Of a stock model it leaves out the inner parts, such as a network's weights.
func (r *Report) addIntervals(f *vb.Fit, stock bool, o vb.Options) error {
	inner := func(name string) bool {
		v := f.Graph.Var(name)
		// A model with sources has a figure of its own for the noise, and a log sd that is also given plain would be
		// drawn twice.
		part := f.Graph.Serving(model.AsSources) != nil && (v.Whole() != "" || isNoise(v))
		return stock && (part || v.HasNamedExp())
	}
	wanted := false
	for _, v := range f.Graph.Vars() {
		wanted = wanted || v.Named && !perRow(v) && !inner(v.Name)
	}
	if !wanted {
		return nil
	}
	summaries, err := f.Summarise(0.95, o)
	if err != nil {
		return err
	}
	summaries = slices.DeleteFunc(summaries, func(s vb.Summary) bool { return inner(s.Name) })
	var omitted []string
	for i, s := range summaries {
		if i >= intervalNodes || len(s.Mean) > intervalRows*intervalPanels {
			omitted = append(omitted, s.Name)
		}
	}
	if omitted != nil {
		r.notef("The intervals leave out all or part of %s; the summary command lists every value.", listed(omitted))
	}
	summaries = summaries[:min(len(summaries), intervalNodes)]
	slices.SortStableFunc(summaries, func(a, b vb.Summary) int { return cmp.Compare(len(a.Mean), len(b.Mean)) })
	var lines []chart.Drawing
	var line []*chart.Panel
	height := 0
	endLine := func() {
		if line != nil {
			lines, line, height = append(lines, chart.Grid(line, rowsHeight(height), equalColumns(3)...)), nil, 0
		}
	}
	for _, s := range summaries {
		names := f.Graph.Var(s.Name).ElementNames()
		if names = names[:min(len(names), intervalRows*intervalPanels)]; len(names) > intervalRows {
			endLine()
		}
		for from := 0; from < len(names); from += intervalRows {
			to := min(from+intervalRows, len(names))
			if line, height = append(line, intervalPanel(s, names, from, to)), max(height, min(len(names), intervalRows)); len(line) == 3 {
				endLine()
			}
		}
	}
	endLine()
	r.add("intervals", "Estimates", chart.Stack(lines...),
		"Posterior means with 95% intervals, for the nodes that have one value for the whole data set. A log standard deviation is shown as the standard deviation, exp(node).")
	return nil
}

// intervalPanel draws a run of a node's elements, on an axis that suits all the named ones.
func intervalPanel(s vb.Summary, names []string, from, to int) *chart.Panel {
	p, spread := &chart.Panel{Title: s.Name}, s.Spread
	if s.Scale != nil {
		p.Title, spread = "exp("+s.Name+")", *s.Scale
	}
	if len(spread.Mean) == 1 {
		p.Remark = fmt.Sprintf("%.4g ± %.2g", spread.Mean[0], spread.SD[0])
	}
	labels := make([]string, min(len(names), intervalRows))
	for i, name := range names[from:to] {
		labels[i] = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, s.Name), "["), "]")
	}
	p.Cover(slices.Concat(spread.Lower[:len(names)], spread.Upper[:len(names)])...)
	p.Ranges(spread.Lower[from:to], spread.Upper[from:to], 0.35, chart.PaleBlue)
	p.Markers(spread.Mean[from:to], p.Rows(labels), chart.Blue, 2.4)
	return p
}

// isNoise reports whether a variable is the log sd of an observation, or the exponential of that.
func isNoise(v *model.Var) bool {
	if model.TraitsOf(v.Node).Exponential {
		v = v.Inputs[0]
	}
	return slices.ContainsFunc(v.Graph().Vars(), func(seen *model.Var) bool {
		return seen.Role == model.Observed && model.TraitsOf(seen.Node).LogSD && seen.Inputs[1] == v
	})
}
