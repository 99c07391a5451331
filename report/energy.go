package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/report/internal/chart"
	"example.com/ensemble/vb"
)

// The size of the quick refits behind a report's curve of remaining energy.
const (
	refitRows   = 600
	refitSweeps = 250
	refitPoints = 10
	refitMost   = 24 // sources
)

// curves hold the remaining energy of some rows against the number of sources.
type curves struct {
	linear            []float64 // for 1, 2, ... sources
	counts, nonlinear []float64
}

// energyCurves compares principal components with fits of nfa, for the given numbers of sources in rising order.
func energyCurves(ctx context.Context, data *table.Table, counts []int, s models.Settings, o vb.Options) (c curves, err error) {
	if c.linear, err = linearEnergy(data, 2*counts[len(counts)-1]); err != nil {
		return c, err
	}
	for _, s.Sources = range counts {
		_, channels, err := fitChannels(ctx, "nfa", data, s, o)
		if err != nil {
			return c, err
		}
		c.counts, c.nonlinear = append(c.counts, float64(s.Sources)), append(c.nonlinear, remainingEnergy(channels))
	}
	return c, nil
}

func fitChannels(ctx context.Context, name string, data *table.Table, s models.Settings, o vb.Options) (*vb.Fit, []channel, error) {
	f, err := models.Fit(ctx, name, data, s, o)
	if err != nil {
		return nil, nil, err
	}
	e, err := fits.Restore(f, o)
	if err != nil {
		return nil, nil, err
	}
	channels, _, err := predict(e, f.Data)
	return f, channels, err
}

// linearEnergy is what 1, 2, ... principal components leave of the standardised columns, over the cells that are seen.
func linearEnergy(data *table.Table, most int) ([]float64, error) {
	x := mat.NewDense(data.Rows(), len(data.Columns), nil)
	for j, c := range data.Columns {
		x.SetCol(j, c.Values)
	}
	x, _ = decompose.Standardise(x)
	energies := make([]float64, min(most, len(data.Columns)-1, data.Rows()-1))
	for k := range energies {
		principal, err := decompose.PCA(x, k+1) // afresh, since the holes are filled at this rank
		if err != nil {
			return nil, err
		}
		var fitted mat.Dense
		fitted.Mul(principal.Scores, principal.Loadings())
		channels := make([]channel, len(data.Columns))
		for j := range channels {
			c := &channels[j]
			c.data, c.fitted = mat.Col(nil, j, x), mat.Col(nil, j, &fitted)
			for i := range c.fitted {
				c.fitted[i] += principal.Mean[j]
			}
			c.measure(nil)
		}
		energies[k] = remainingEnergy(channels)
	}
	return energies, nil
}

// countsUpTo spreads at most refitPoints numbers of sources from 1 to most.
func countsUpTo(most int) []int {
	counts := make([]int, max(0, min(most, refitPoints)))
	for i := range counts {
		counts[i] = 1 + i*(most-1)/max(len(counts)-1, 1)
	}
	return counts
}

// drawing shows the curves on a plain and a logarithmic scale. A fit of that many sources is marked, unless it is 0.
func (c curves) drawing(sources int, energy float64) chart.Drawing {
	panels := []*chart.Panel{{Title: "Remaining energy, %"}, {Title: "On a log scale", LogY: true}}
	for _, p := range panels {
		p.XLabel, p.WholeX = "number of sources", true
		percent := func(shares ...float64) (values []float64) {
			for _, share := range shares {
				values = append(values, max(100*share, 1e-4))
			}
			return values
		}
		p.Line(chart.Counting(len(c.linear)), percent(c.linear...), chart.Grey, 1.4)
		p.Markers(chart.Counting(len(c.linear)), percent(c.linear...), chart.Grey, 2.2)
		p.Line(c.counts, percent(c.nonlinear...), chart.Blue, 1.4)
		p.Markers(c.counts, percent(c.nonlinear...), chart.Blue, 2.2)
		p.Key("linear", chart.Grey)
		p.Key("nonlinear", chart.Blue)
		if sources > 0 {
			p.Markers([]float64{float64(sources)}, percent(energy), chart.Orange, 3.5)
			p.Key("this fit", chart.Orange)
		}
	}
	return chart.Grid(panels, 200, equalColumns(2)...)
}

const energyCaption = "The share of a channel's variance that the reconstruction misses, averaged over the channels. " +
	"The linear model is principal components, which also reproduce noise and so can beat a Bayesian fit. "

func varies(values []float64) bool {
	seen := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	return len(seen) > 0 && slices.Min(seen) < slices.Max(seen)
}

// varying makes a table of the given rows of the channels that vary in them.
func varying(channels []channel, rows []int) *table.Table {
	sample := &table.Table{}
	for j, c := range channels {
		if values := at(c.data, rows); varies(values) {
			sample.Columns = append(sample.Columns, table.Column{Name: fmt.Sprint(j), Values: values})
		}
	}
	return sample
}

func (r *Report) addEnergy(ctx context.Context, sources *model.Var, channels []channel, o vb.Options) error {
	if !perRow(sources) || len(channels) == 0 || slices.ContainsFunc(channels, channel.discrete) {
		return nil
	}
	energy, count := remainingEnergy(channels), sources.Shape().Size()
	if !math.IsNaN(energy) {
		r.fact("Variance explained", explained(energy))
	}
	sample := varying(channels, chart.Spread(len(channels[0].data), refitRows))
	most := min(count+1, len(sample.Columns)-1, sample.Rows()/4, refitMost)
	if most < 1 {
		return nil
	}
	o.Sweeps, o.Tolerance = refitSweeps, vb.Never
	c, err := energyCurves(ctx, sample, countsUpTo(most), models.Settings{}, o)
	if err != nil {
		return err
	}
	r.add("energy", "Remaining energy", c.drawing(count, energy), energyCaption+fmt.Sprintf(
		"The curves are quick refits on %d rows; the nonlinear one is nfa, stopped after %d sweeps.", sample.Rows(), refitSweeps))
	return nil
}
