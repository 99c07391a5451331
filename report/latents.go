package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/report/internal/chart"
	"example.com/ensemble/vb"
)

// series is one value for each row. Its sds may be nil.
type series struct {
	name       string
	means, sds []float64
}

func seriesOf(t *table.Table) (all []series) {
	for _, c := range t.Columns {
		all = append(all, series{name: c.Name, means: c.Values})
	}
	return all
}

// posteriorSeries returns at most limit elements of a per-row node.
func posteriorSeries(e *vb.Engine, node *model.Var, limit int) ([]series, error) {
	names := node.ElementNames()
	names = names[:min(len(names), limit)]
	values, err := e.Query(func(v *vb.View) []*expr.Expr {
		m := v.Moments(node)
		return []*expr.Expr{m.Mean.Slice(0, len(names)).Spread(), m.Var().Slice(0, len(names)).AtLeast(0).Sqrt().Spread()}
	})
	if err != nil {
		return nil, err
	}
	all := seriesOf(table.FromRows(names, values[0]))
	for j, c := range table.FromRows(names, values[1]).Columns {
		all[j].sds = c.Values
	}
	return all, nil
}

const seriesCaption = "Posterior means by row in a band of two standard deviations, and their histograms."

func envelopeRemark(rows int) string {
	if rows <= chart.LinePoints {
		return ""
	}
	return " A series this long is drawn as the least and greatest value in each short run of rows."
}

func seriesDrawing(all []series) chart.Drawing {
	var panels []*chart.Panel
	for _, s := range all {
		line, histogram := &chart.Panel{Title: s.name}, &chart.Panel{}
		if slices.ContainsFunc(s.sds, func(sd float64) bool { return sd > 0 }) {
			line.Band(s.means, s.sds, chart.PaleOrange)
			line.Remark = fmt.Sprintf("error sd %.2g", rms(len(s.sds), func(i int) float64 { return s.sds[i] }))
		}
		line.Series(s.means, chart.Blue, 0.6)
		histogram.Histogram(s.means, chart.Blue)
		panels = append(panels, line, histogram)
	}
	if len(all) <= 4 {
		return chart.Grid(panels, 130, 680, 160)
	}
	return chart.Grid(panels, 95, 325, 95, 325, 95)
}

// addRowNodes draws the named nodes that have a value for each row, other than those that other figures show.
func (r *Report) addRowNodes(e *vb.Engine, channels []channel) error {
	var others []series
	var omitted []string
	for _, v := range e.Graph().Vars() {
		shown := v.Role == model.Derived && v == e.Graph().Serving(model.AsMixed) &&
			hasDistortions(e.Graph(), channels) ||
			v.Role == model.Derived && slices.ContainsFunc(channels, func(c channel) bool { return !c.discrete() && c.node.Inputs[0] == v })
		if !v.Named || !perRow(v) || v.Columns != nil || shown {
			continue
		}
		room := maxSeries
		if v != e.Graph().Serving(model.AsSources) {
			room -= len(others)
		}
		if v.Shape().Size() > room {
			omitted = append(omitted, v.Name)
		}
		if room == 0 {
			continue
		}
		all, err := posteriorSeries(e, v, room)
		if err != nil {
			return err
		}
		if v != e.Graph().Serving(model.AsSources) {
			others = append(others, all...)
			continue
		}
		r.add("sources", "Sources", seriesDrawing(all), seriesCaption+" A flat line in a wide band is a source that the model does not use."+envelopeRemark(len(all[0].means)))
		r.addPairs(all)
	}
	if others != nil {
		r.add("rows", "Values for each row", seriesDrawing(others), seriesCaption+envelopeRemark(len(others[0].means)))
	}
	if omitted != nil {
		r.notef("A figure holds %d series, so it leaves out all or part of %s.", maxSeries, listed(omitted))
	}
	return nil
}

func listed(names []string) string {
	if len(names) > 8 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:8], ", "), len(names)-8)
	}
	return strings.Join(names, ", ")
}

func (r *Report) addPairs(sources []series) {
	var panels []*chart.Panel
	for i, up := range sources[:min(len(sources), 4)] {
		for _, across := range sources[:i] {
			p := &chart.Panel{Title: up.name, XLabel: across.name}
			p.Scatter(across.means, up.means, chart.Blue)
			panels = append(panels, p)
		}
	}
	if panels != nil {
		columns := max(len(panels), 4)
		r.add("pairs", "Pairs of sources", chart.Grid(panels, 15+chart.Width/float64(columns), equalColumns(columns)...),
			"The leading sources against one another, for a sample of the rows. Independent sources fill a rectangle or a cross; clusters are often states of operation.")
	}
}

// hasDistortions recognises a post-nonlinear model, in which each channel is a function of one mixed value.
func hasDistortions(g *model.Graph, channels []channel) bool {
	mixed, signal := g.Serving(model.AsMixed), g.Serving(model.AsSignal)
	return perRow(mixed) && perRow(signal) && len(channels) > 0 && slices.Contains(channels[0].node.Inputs, signal) &&
		mixed.Shape().Size() == len(channels[0].node.Columns)
}

func (r *Report) addDistortions(e *vb.Engine, channels []channel) error {
	if !hasDistortions(e.Graph(), channels) {
		return nil
	}
	mixed, err := posteriorSeries(e, e.Graph().Serving(model.AsMixed), maxChannels)
	if err != nil {
		return err
	}
	var panels []*chart.Panel
	for j, m := range mixed {
		p, c := &chart.Panel{Title: channels[j].name}, channels[j]
		p.Scatter(m.means, c.data, chart.Grey)
		rows := append(chart.Spread(len(m.means), 400), floats.MinIdx(m.means), floats.MaxIdx(m.means))
		slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(m.means[a], m.means[b]) })
		p.Line(at(m.means, rows), at(c.fitted, rows), chart.Blue, 1.4)
		panels = append(panels, p)
	}
	r.add("distortions", "Sensor distortions", chart.Grid(panels, 160, equalColumns(4)...),
		"What each sensor reads (up) against the linear mixture of sources that reaches it (across). The line is the learned distortion, and the dots are data. "+
			"The mixture's sign and scale are arbitrary.")
	return nil
}

func at(values []float64, rows []int) []float64 {
	taken := make([]float64, len(rows))
	for i, row := range rows {
		taken[i] = values[row]
	}
	return taken
}
