package cli

import (
	"cmp"
	"strings"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/forecast"
)

func init() {
	register[forecastCommand]("forecast", groupUse, "Forecast the rows after the data's end, or from every row in turn.",
		"ensemble forecast plant.fit plant.csv --horizon 24 --quantiles 0.05,0.5,0.95\n"+
			"ensemble forecast plant.fit today.csv --horizon 10 --rolling\n"+
			"tail -n +1 -f log.csv | ensemble forecast plant.fit --horizon 10 --rolling --online")
}

type forecastCommand struct {
	Fit     string `arg:"" help:"A saved fit."`
	Data    string `arg:"" optional:"" help:"The rows so far, or - for standard input, which is the default with --online."`
	Horizon int    `group:"Forecast:" default:"1" placeholder:"H" help:"The number of rows to look ahead (1 by default)."`
	Rolling bool   `group:"Forecast:" help:"Write one row for each of the data's: row t predicts row t+H from the rows up to t alone."`
	Online  bool   `group:"Forecast:" help:"With --rolling, write each forecast as soon as its row arrives, in constant memory."`
	Future  string `group:"Forecast:" reads:"" placeholder:"FILE" help:"The model's inputs for the H rows to come. With --rolling it is their schedule from the data's first row on, and without it they stay at row t's values."`
	Paths   int    `group:"Forecast:" placeholder:"N" help:"The number of sample paths: up to 4096 by default, and 256 with --rolling."`
	Seed    uint64 `group:"Forecast:" placeholder:"N" help:"Seeds the sample paths."`
	dataFlags
	engineFlags
	estimateFlags
}

func (x *forecastCommand) check(c *console) error {
	switch {
	case x.Horizon < 1 || x.Horizon > forecast.MaxHorizon:
		return usagef("--horizon must be from 1 to %d, not %d", forecast.MaxHorizon, x.Horizon)
	case x.Data == "" && !x.Online:
		return usagef("expected the data after the fit")
	case !x.Rolling:
		return c.refuse("needs --rolling", "online")
	}
	return nil
}

func (x *forecastCommand) run(c *console) error {
	if err := x.check(c); err != nil {
		return err
	}
	fit, err := vb.Open(x.Fit)
	if err != nil {
		return err
	}
	o := x.engineFlags.options(c)
	o.Seed = x.Seed
	filter, err := forecast.NewFilter(fit, o)
	if err != nil {
		return err
	}
	p, err := filter.Forecaster(forecast.Options{
		Horizon: x.Horizon, Quantiles: x.Quantiles, Paths: x.Paths, Times: x.Labels,
	})
	if err != nil {
		return err
	}
	future, err := x.future(c, fit, p)
	if err != nil {
		return err
	}
	if x.Online {
		if future, err = p.PrepareInputs(future); err != nil {
			return err
		}
		next := func(rows *table.Table) (vb.Estimate, error) { return p.Next(c.ctx, rows, future) }
		return online(c, x.later(fit.Reading()), x.estimateFlags, cmp.Or(x.Data, "-"), next)
	}
	data, err := x.loadFor(c, x.Data, fit)
	if err != nil {
		return err
	}
	predict := p.Ahead
	if x.Rolling {
		predict = p.Rolling
	}
	e, err := predict(c.ctx, data, future)
	if err != nil {
		return err
	}
	return x.write(c, e)
}

// future reads the inputs to come. It is nil if there are none.
func (x *forecastCommand) future(c *console, fit *vb.Fit, p *forecast.Forecaster) (*table.Table, error) {
	inputs := p.Inputs()
	switch {
	case inputs == nil:
		return nil, c.refuse("has no use: this forecast does not depend on any future input", "future")
	case x.Future == "" && !x.Rolling:
		return nil, usagef("the forecast depends on the next %d rows of %s: give them with --future FILE", x.Horizon, strings.Join(inputs, ", "))
	case x.Future == "":
		c.notef("each forecast holds %s at the latest value; --future gives a schedule", strings.Join(inputs, ", "))
		return nil, nil
	}
	return dataFlags{Missing: x.Missing, Decimal: x.Decimal}.loadFor(c, x.Future, fit)
}
