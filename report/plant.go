package report

import (
	"cmp"
	"context"
	"fmt"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/report/internal/chart"
)

// The most rows and sweeps for each point of the curve of remaining energy.
const (
	plantRows   = 1000
	plantSweeps = 2000
)

// checkPlant keeps the plant's channels that vary, and settles the number of sources before any fit has run.
func (c *chapter) checkPlant() error {
	kept := &table.Table{}
	var constant []string
	for _, column := range c.Plant.Columns {
		if varies(column.Values) {
			kept.Columns = append(kept.Columns, column)
		} else if column.Numeric() {
			constant = append(constant, column.Name)
		}
	}
	if constant != nil {
		c.notef("Columns of the plant data that do not vary are left out: %s.", listed(constant))
	}
	channels := len(kept.Columns)
	most := min(channels-1, kept.Rows()/4, models.MaxSources)
	c.Plant, c.PlantSources = kept, cmp.Or(c.PlantSources, min(10, channels/2, most))
	switch {
	case most < 1 || channels > maxChannels:
		return fmt.Errorf("the plant data need from 2 to %d columns that vary and at least 4 rows, and have %d and %d", maxChannels, channels, kept.Rows())
	case c.PlantSources < 1 || c.PlantSources > most:
		return fmt.Errorf("the plant data allow from 1 to %d sources, not %d", most, c.PlantSources)
	}
	return nil
}

// plant is the chapter's experiment on process data.
func (c *chapter) plant(ctx context.Context) error {
	c.announce("plant: nifa with %d sources", c.PlantSources)
	f, channels, err := fitChannels(ctx, "nifa", c.Plant, models.Settings{Sources: c.PlantSources}, c.Options)
	if err != nil {
		return err
	}
	_, chosen, err := models.Describe(f)
	if err != nil {
		return err
	}
	o := c.Options
	o.Sweeps = cmp.Or(o.Sweeps, plantSweeps)
	sample := varying(channels, chart.Spread(c.Plant.Rows(), plantRows))
	counts := countsUpTo(min(c.PlantSources, len(sample.Columns)-1))
	if len(counts) == 0 {
		return fmt.Errorf("fewer than 2 columns of the plant data vary in a sample of %d rows", plantRows)
	}
	c.announce("plant: nfa with %v sources", counts)
	energy, err := energyCurves(ctx, sample, counts, models.Settings{Activation: chosen.Activation, Shortcut: chosen.Shortcut}, o)
	if err != nil {
		return err
	}
	for i, k := range counts {
		c.record("plant", "pca", k).RemainingEnergy = energy.linear[k-1]
		c.record("plant", "nfa", k).RemainingEnergy = energy.nonlinear[i]
	}
	result := c.record("plant", "nifa", c.PlantSources)
	result.Cost, result.RemainingEnergy = f.Cost, remainingEnergy(channels)
	c.add("energy", "Remaining energy of the plant data", energy.drawing(c.PlantSources, result.RemainingEnergy),
		energyCaption+fmt.Sprintf("The curves are of %d rows, and the nonlinear one is nfa, as in figure 17.11. The marked fit is nifa on all rows, and gives the next two figures.", sample.Rows()))
	e, err := fits.Restore(f, c.Options)
	if err != nil {
		return err
	}
	sources, err := posteriorSeries(e, e.Graph().Serving(model.AsSources), models.MaxSources)
	if err != nil {
		return err
	}
	c.add("sources", "Sources of the plant data", seriesDrawing(sources), seriesCaption+" Compare figure 17.12."+envelopeRemark(c.Plant.Rows()))
	c.addReconstructions(channels)
	return nil
}
