package report

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/models"
	"example.com/ensemble/models/separate"
	"example.com/ensemble/vb"
)

// The most that a page shows. It says what it leaves out.
const (
	maxChannels = 128
	maxSeries   = 64 // elements of per-row nodes
)

// New describes a fit of any kind. The options say how the arithmetic runs.
func New(ctx context.Context, f *vb.Fit, o vb.Options) (*Report, error) {
	if f.Separator != nil {
		return OfSeparator(f.Separator), nil
	}
	name, settings, err := models.Describe(f)
	if err != nil {
		return nil, err
	}
	e, err := fits.Restore(f, o)
	if err != nil {
		return nil, err
	}
	channels, count, err := predict(e, f.Data)
	if err != nil {
		return nil, err
	}
	r := &Report{Title: "Fit of " + cmp.Or(name, "a model")}
	r.describe(f, settings, count)
	if count > len(channels) {
		r.notef("The figures show the first %d of the %d channels.", len(channels), count)
	}
	for _, section := range []func() error{
		func() error { return r.addEnergy(ctx, f.Graph.Serving(model.AsSources), channels, o) },
		func() error { return r.addRowNodes(e, channels) },
		func() error { return r.addDistortions(e, channels) },
		func() error { return r.addIntervals(f, name != "", o) },
	} {
		if err := cmp.Or(ctx.Err(), section()); err != nil {
			return nil, err
		}
	}
	r.addReconstructions(channels)
	r.addNoise(channels)
	r.addCosts(f)
	r.addGraph(f.Graph)
	return r, nil
}

func (r *Report) describe(f *vb.Fit, s models.Settings, channels int) {
	r.fact("Rows", strconv.Itoa(f.Data.Rows()))
	r.fact("Channels", strconv.Itoa(channels))
	if v := f.Graph.Serving(model.AsSources); v != nil {
		r.fact("Sources", strconv.Itoa(v.Shape().Size()))
	}
	if s.Hidden > 0 {
		r.fact("Hidden units", fmt.Sprint(s.Hidden, " ", s.Activation))
	}
	r.fact("Cost", fmt.Sprintf("%.1f nats", f.Cost))
	r.fact("Sweeps", strconv.Itoa(f.Sweeps()))
	r.fact("Converged", map[bool]string{true: "yes", false: "no"}[f.Converged])
	if !f.Converged {
		r.notef("Learning stopped before the cost had settled. Resume the fit before you rely on it.")
	}
}

// OfSeparator describes a classical separator, which keeps its sources but has no cost, posterior or data.
func OfSeparator(s *separate.Separator) *Report {
	sources := s.Sources()
	r := &Report{Title: "Fit of " + s.Method(), Notes: s.Notes()}
	r.fact("Rows", strconv.Itoa(sources.Rows()))
	r.fact("Channels", strconv.Itoa(len(s.Channels())))
	r.fact("Sources", strconv.Itoa(len(sources.Columns)))
	if len(sources.Columns) > maxSeries {
		r.notef("The figures show the first %d sources.", maxSeries)
	}
	all := seriesOf(sources)
	r.add("sources", "Sources", seriesDrawing(all[:min(len(all), maxSeries)]), "Each source by row, and its histogram. This method gives no error bars."+envelopeRemark(sources.Rows()))
	r.addPairs(all)
	return r
}

func perRow(v *model.Var) bool { return v != nil && v.Shape().PerRow }
