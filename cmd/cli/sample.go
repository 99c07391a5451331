package cli

import (
	"path/filepath"
	"strings"

	"example.com/ensemble/model/table"
	"example.com/ensemble/model/zarr"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

func init() {
	register[sampleCommand]("sample", groupUse, "Draw new rows of data from the model, or its latents from the posterior.",
		"ensemble sample plant.fit --rows 1000 --seed 1 > made.csv\nensemble sample radon.fit --draws 4000 --out posterior.zarr")
}

const defaultDraws = 1000

type sampleCommand struct {
	Fit   string   `arg:"" help:"A saved fit."`
	Data  string   `arg:"" optional:"" help:"Inputs for which to draw, one row for each. By default the training data's."`
	Rows  *int     `placeholder:"N" help:"Rows of data to draw; by default as many as were fitted."`
	Draws *int     `placeholder:"N" help:"Draw the latents N times instead: one draw a row, or as a store for ArviZ if --out ends in .zarr (then 1000 by default)."`
	Node  []string `placeholder:"NAME" help:"The nodes to draw with --draws. By default all named ones but those with a value for each row."`
	Seed  uint64   `placeholder:"N" help:"Seed of the draws."`
	dataFlags
	engineFlags
	outputFlags
}

func (x *sampleCommand) run(c *console) error {
	fit, err := vb.Open(x.Fit)
	if err != nil {
		return err
	}
	o := x.engineFlags.options(c)
	o.Seed = x.Seed
	store := strings.EqualFold(filepath.Ext(filepath.Clean(x.Out)), ".zarr")
	if x.Draws != nil || store {
		return x.drawLatents(c, fit, store, o)
	}
	if err := c.refuse("needs --draws", "node"); err != nil {
		return err
	}
	rows, err := x.drawRows(c, fit, o)
	if err != nil {
		return err
	}
	return x.write(c, rows)
}

func (x *sampleCommand) drawRows(c *console, fit *vb.Fit, o vb.Options) (*table.Table, error) {
	switch {
	case x.Data == "" && x.Rows == nil:
		return infer.SampleFor(c.ctx, fit, fit.Data, o)
	case x.Data == "":
		return infer.Sample(c.ctx, fit, *x.Rows, o)
	case x.Rows != nil:
		return nil, usagef("give either inputs or --rows, since there is one row for each of the inputs'")
	}
	inputs, err := x.loadFor(c, x.Data, fit)
	if err != nil {
		return nil, err
	}
	return infer.SampleFor(c.ctx, fit, inputs, o)
}

func (x *sampleCommand) drawLatents(c *console, fit *vb.Fit, store bool, o vb.Options) error {
	switch {
	case x.Data != "" || x.Rows != nil:
		return usagef("draws of the latents take neither inputs nor --rows")
	case store && x.JSON:
		return usagef("--json cannot go into a .zarr store")
	case x.Draws == nil:
		x.Draws = new(defaultDraws)
	}
	if !store {
		t, err := infer.DrawTable(c.ctx, fit, *x.Draws, o, x.Node...)
		if err != nil {
			return err
		}
		return x.write(c, t)
	}
	variables, err := infer.Draws(c.ctx, fit, *x.Draws, o, x.Node...)
	if err != nil {
		return err
	}
	return zarr.Write(x.Out, variables)
}
