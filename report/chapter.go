package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/models/separate"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/report/internal/chart"
	"example.com/ensemble/vb"
)

// ChapterOptions set up [Chapter]. The zero value runs the simulated experiments.
type ChapterOptions struct {
	// Options apply to every variational fit. Their seed also makes the problems.
	vb.Options
	// Rows is the size of each simulated problem, 1000 by default.
	Rows int
	// Problem is the eight-source problem: "mild" (the default) or "hard".
	Problem string
	// Plant, if set, holds process data. PlantSources is the most sources to fit to them: by default 10, as in the
	// chapter, or half the channels if that is fewer.
	Plant        *table.Table
	PlantSources int
	// Announce, if set, is told of each step as it starts.
	Announce func(step string)
}

// Result is what one of the chapter's fits measured. What does not apply to it is NaN.
type Result struct {
	Problem, Method string
	Sources         int
	// SNR is in dB and Cost in nats. RemainingEnergy is a share of the variance.
	SNR, Cost, RemainingEnergy float64
}

// chapter is a run of the experiments.
type chapter struct {
	ChapterOptions
	Report
	results []Result
}

// Chapter reruns the chapter's experiments, and returns their figures and measurements.
func Chapter(ctx context.Context, o ChapterOptions) (*Report, []Result, error) {
	o.Rows, o.Problem = cmp.Or(o.Rows, 1000), cmp.Or(o.Problem, "mild")
	switch {
	case o.Problem != "mild" && o.Problem != "hard":
		return nil, nil, fmt.Errorf("the eight-source problem is mild or hard, not %q", o.Problem)
	case o.Rows < 100:
		return nil, nil, fmt.Errorf("the experiments need at least 100 rows, not %d", o.Rows)
	case o.Plant == nil && o.PlantSources != 0:
		return nil, nil, errors.New("a number of plant sources needs plant data")
	}
	c := &chapter{ChapterOptions: o, Title: "The chapter's experiments"}
	c.fact("Rows", strconv.Itoa(o.Rows))
	c.fact("Seed", strconv.FormatUint(o.Seed, 10))
	steps := []func(context.Context) error{
		func(ctx context.Context) error {
			return c.twoSources(ctx, "som", "Self-organising map", "17.3")
		},
		func(ctx context.Context) error {
			return c.twoSources(ctx, "gtm", "Generative topographic mapping", "17.4")
		},
		c.eightSources,
	}
	if o.Plant != nil {
		if err := c.checkPlant(); err != nil {
			return nil, nil, err
		}
		steps = append(steps, c.plant)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, nil, err
		}
	}
	return &c.Report, c.results, nil
}

func (c *chapter) announce(format string, args ...any) {
	if c.Announce != nil {
		c.Announce(fmt.Sprintf(format, args...))
	}
}

// record adds a result that has no measurements yet.
func (c *chapter) record(problem, method string, sources int) *Result {
	c.results = append(c.results, Result{problem, method, sources, math.NaN(), math.NaN(), math.NaN()})
	return &c.results[len(c.results)-1]
}

// separation holds estimates in the order of the true sources, and with their signs.
type separation struct {
	truth, estimates []series
	snr              float64
}

// score measures and records a separation.
func (c *chapter) score(problem, method string, truth, estimate *table.Table, cost float64) (s separation, err error) {
	pairs, err := simulate.Match(truth, estimate)
	if err != nil {
		return s, err
	}
	for _, pair := range pairs {
		column, err := estimate.Column(pair.Estimate)
		if err != nil {
			return s, err
		}
		values := slices.Clone(column.Values)
		for i := range values {
			values[i] *= math.Copysign(1, pair.Correlation)
		}
		s.estimates = append(s.estimates, series{name: pair.Truth, means: values})
	}
	s.truth = seriesOf(truth)
	s.snr, err = simulate.SNR(truth, estimate)
	result := c.record(problem, method, len(pairs))
	result.SNR, result.Cost = s.snr, cost
	return s, err
}

// separate scores a classical method on the given data.
func (c *chapter) separate(ctx context.Context, problem, label, method string, data, truth *table.Table) (separation, error) {
	c.announce("%s: %s", problem, label)
	s, err := separate.Fit(ctx, method, data, separate.Options{Sources: len(truth.Columns), Seed: c.Seed})
	if err != nil {
		return separation{}, fmt.Errorf("%s on the %s problem: %w", label, problem, err)
	}
	return c.score(problem, label, truth, s.Sources(), math.NaN())
}

// twoSources runs the method on the problem of the same name.
func (c *chapter) twoSources(ctx context.Context, name, title, section string) error {
	problem, err := simulate.Make(name, c.Seed, c.Rows)
	if err != nil {
		return err
	}
	linear, err := c.separate(ctx, name, "fastica", "fastica", problem.Data, problem.Sources)
	if err != nil {
		return err
	}
	mapped, err := c.separate(ctx, name, name, name, problem.Data, problem.Sources)
	if err != nil {
		return err
	}
	var lines []chart.Drawing
	for _, step := range []struct {
		title   string
		signals []series
	}{
		{"Source", mapped.truth}, {"Mixture", seriesOf(problem.Data)},
		{fmt.Sprintf("fastica, %.1f dB:", linear.snr), linear.estimates}, {fmt.Sprintf("%s, %.1f dB:", name, mapped.snr), mapped.estimates},
	} {
		var panels []*chart.Panel
		for _, s := range step.signals {
			p := &chart.Panel{Title: step.title + " " + s.name}
			p.Series(s.means[:100], chart.Blue, 1)
			panels = append(panels, p)
		}
		joint := &chart.Panel{Title: step.signals[1].name + " against " + step.signals[0].name}
		joint.Scatter(step.signals[0].means, step.signals[1].means, chart.Blue)
		widths := slices.Repeat([]float64{690 / float64(len(panels))}, len(panels))
		lines = append(lines, chart.Grid(append(panels, joint), 125, append(widths, 150)...))
	}
	c.fact(name, fmt.Sprintf("%.1f dB", mapped.snr))
	c.add(name, title, chart.Stack(lines...), "A sinusoid and uniform noise, their nonlinear mixtures, and what a linear method and the map recover. "+
		"The series show the first 100 rows. Compare the chapter's section "+section+".")
	return nil
}

func (c *chapter) addScatter(name, title, caption string, s separation) {
	var panels []*chart.Panel
	for j, truth := range s.truth {
		p := &chart.Panel{Title: truth.name}
		p.Scatter(truth.means, s.estimates[j].means, chart.Blue)
		panels = append(panels, p)
	}
	c.fact(title, fmt.Sprintf("%.1f dB", s.snr))
	c.add(name, fmt.Sprintf("%s: %.1f dB", title, s.snr), chart.Grid(panels, 170, equalColumns(4)...),
		caption+" Each estimate (up) is drawn against its true source (across), so a straight line is a perfect result.")
}

// learn fits a stock model, and returns the fit with its sources.
func (c *chapter) learn(ctx context.Context, name string, data *table.Table, s models.Settings) (*vb.Fit, *table.Table, error) {
	c.announce("%s: %s with %d sources", c.Problem, name, s.Sources)
	f, err := models.Fit(ctx, name, data, s, c.Options)
	if err != nil {
		return nil, nil, err
	}
	m, err := f.Marginals(f.Graph.Serving(model.AsSources).Name)
	if err != nil {
		return nil, nil, err
	}
	return f, table.FromRows(f.Graph.Serving(model.AsSources).ElementNames(), m[0].Mean), nil
}

func (c *chapter) eightSources(ctx context.Context) error {
	problem, err := simulate.Make(c.Problem, c.Seed, c.Rows)
	if err != nil {
		return err
	}
	data, truth := problem.Data, problem.Sources
	s, err := c.separate(ctx, c.Problem, "fastica", "fastica", data, truth)
	if err != nil {
		return err
	}
	c.addScatter("fastica", "FastICA", "Eight sources, mixed by a random network into 20 noisy channels and separated by a linear method, as in figure 17.8.", s)

	gaussian, sources, err := c.learn(ctx, "nfa", data, models.Settings{Sources: len(truth.Columns)})
	if err != nil {
		return err
	}
	if s, err = c.separate(ctx, c.Problem, "nfa+fastica", "fastica", sources, truth); err != nil {
		return err
	}
	c.addScatter("rotated", "Gaussian sources, rotated", "Nonlinear factor analysis finds the subspace, and FastICA then rotates its sources, as in figure 17.9.", s)

	final, sources, err := c.learn(ctx, "nifa", data, models.Settings{Sources: len(truth.Columns)})
	if err != nil {
		return err
	}
	if s, err = c.score(c.Problem, "nifa", truth, sources, final.Cost); err != nil {
		return err
	}
	c.addScatter("final", "Mixture sources", "Learning goes on after such a rotation, with a mixture of Gaussians for each source.", s)
	_, settings, err := models.Describe(gaussian)
	if err != nil {
		return err
	}
	return c.costBySources(ctx, data, settings, gaussian.Cost)
}

// costBySources varies the number of sources around that of the settings, whose cost is known.
func (c *chapter) costBySources(ctx context.Context, data *table.Table, s models.Settings, known float64) error {
	var counts, costs []float64
	for k := s.Sources - 3; k <= s.Sources+3; k++ {
		cost := known
		if other := s; k != s.Sources {
			other.Sources = k
			f, _, err := c.learn(ctx, "nfa", data, other)
			if err != nil {
				return err
			}
			cost = f.Cost
		}
		counts, costs = append(counts, float64(k)), append(costs, cost)
		c.record(c.Problem, "nfa", k).Cost = cost
	}
	best := slices.Index(costs, slices.Min(costs))
	var panels []*chart.Panel
	for _, from := range []int{0, 3} {
		p := &chart.Panel{Title: fmt.Sprintf("Cost in nats, from %g sources", counts[from]), XLabel: "number of sources", WholeX: true}
		p.Line(counts[from:], costs[from:], chart.Blue, 1.4)
		p.Markers(counts[from:], costs[from:], chart.Blue, 2.4)
		p.Markers(counts[best:best+1], costs[best:best+1], chart.Orange, 3.5)
		p.Key("lowest", chart.Orange)
		panels = append(panels, p)
	}
	c.fact("Lowest cost at", fmt.Sprintf("%g sources", counts[best]))
	c.add("cost", "Cost against the number of sources", chart.Grid(panels, 200, equalColumns(2)...), fmt.Sprintf(
		"One fit of nonlinear factor analysis for each number, with one structure of network. The data have %d sources. "+
			"Too few cost much; spare ones cost little, since the fit switches them off, so a poor local minimum can outweigh them.", s.Sources))
	return nil
}
