package cli

import (
	"context"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// newRows are the arguments and flags of a command that uses a fit on data.
type newRows struct {
	Fit   string `arg:"" help:"A saved fit."`
	Data  string `arg:"" help:"The rows, or - for standard input. Columns match by name, or without a header by position."`
	Quick bool   `group:"Running:" help:"Try one start for each row instead of several: about three times as fast."`
	dataFlags
	engineFlags
}

func (x *newRows) inferOptions(c *console, quantiles ...float64) infer.Options {
	o := infer.Options{Options: x.engineFlags.options(c), Quantiles: quantiles}
	if x.Quick {
		o.Effort = infer.Quick
	}
	return o
}

func (x *newRows) open(c *console) (*vb.Fit, *table.Table, error) {
	fit, err := vb.Open(x.Fit)
	if err != nil {
		return nil, nil, err
	}
	data, err := x.loadFor(c, x.Data, fit)
	return fit, data, err
}

// cellsCommand writes an estimate of the cells of data.
type cellsCommand struct {
	newRows
	estimateFlags
}

type estimator func(context.Context, *vb.Fit, *table.Table, infer.Options) (vb.Estimate, error)

func (x *cellsCommand) estimate(c *console, find estimator) error {
	fit, data, err := x.open(c)
	if err != nil {
		return err
	}
	e, err := find(c.ctx, fit, data, x.inferOptions(c, x.Quantiles...))
	if err != nil {
		return err
	}
	return x.write(c, e)
}

func init() {
	register[imputeCommand]("impute", groupUse, "Fill the holes of the modelled columns; all other cells stay as they are.",
		"ensemble impute plant.fit plant.csv --labels > filled.csv\nensemble impute plant.fit plant.csv --sd")
	register[reconstructCommand]("reconstruct", groupUse, "Write every cell as the model explains it, without the noise.",
		"ensemble reconstruct plant.fit plant.csv > denoised.csv")
	register[predictCommand]("predict", groupUse,
		"Predict the observed columns from new inputs or, if the model has none, the columns that the data lack.",
		"ensemble predict radon.fit houses.csv\nensemble predict radon.fit houses.csv --quantiles 0.05,0.95\n"+
			"ensemble predict plant.fit without-analyser.csv --sd")
}

type (
	imputeCommand      struct{ cellsCommand }
	reconstructCommand struct{ cellsCommand }
	predictCommand     struct{ cellsCommand }
)

func (x *imputeCommand) run(c *console) error      { return x.estimate(c, infer.Impute) }
func (x *reconstructCommand) run(c *console) error { return x.estimate(c, infer.Reconstruct) }
func (x *predictCommand) run(c *console) error     { return x.estimate(c, infer.Predict) }
