package cli

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

func init() {
	register[scoreCommand]("score", groupUse, "Write each row's cost (high means unusual), an alarm, and each channel's share.",
		"ensemble score plant.fit today.csv\nensemble score plant.fit today.csv --calibration normal.csv --false-alarms 0.001")
}

type scoreCommand struct {
	newRows
	FalseAlarms float64   `group:"Alarms:" default:"0.01" placeholder:"RATE" help:"The share of normal rows that raise an alarm (0.01 by default)."`
	Calibration string    `group:"Alarms:" reads:"" xor:"threshold" placeholder:"FILE" help:"Normal rows that the fit did not see, on which to set the threshold. By default training rows are held out in turn."`
	Threshold   []float64 `group:"Alarms:" xor:"threshold" placeholder:"COST,SHARE" help:"Thresholds found earlier, in place of setting them. That of the shares may be left out."`
	Online      bool      `help:"Read text a row at a time and answer at once."`
	Labels      bool      `group:"Output:" help:"Put the data's text and date columns first."`
	outputFlags
}

func (x *scoreCommand) run(c *console) error {
	if !(x.FalseAlarms >= infer.LeastRate && x.FalseAlarms < 1) {
		return usagef("--false-alarms must be at least %v and below 1, not %v", infer.LeastRate, x.FalseAlarms)
	}
	out := estimateFlags{Labels: x.Labels, outputFlags: x.outputFlags}
	if x.Online {
		return x.follow(c, out)
	}
	fit, data, err := x.open(c)
	if err != nil {
		return err
	}
	scores, err := infer.Score(c.ctx, fit, data, x.inferOptions(c))
	if err != nil {
		return err
	}
	threshold, err := x.threshold(c, fit)
	if err != nil {
		return err
	}
	t := scores.Table(threshold)
	alarms, _ := t.Column("alarm")
	c.notef("alarms: %.0f of %d rows, with %s", floats.Sum(alarms.Values), t.Rows(), describeThreshold(threshold))
	return out.write(c, fits.PointEstimate(t, data))
}

func describeThreshold(t infer.Threshold) string {
	return fmt.Sprintf("thresholds of %.6g for the cost and %.6g for a share", t.Cost, t.Share)
}

func (x *scoreCommand) follow(c *console, out estimateFlags) error {
	fit, err := vb.Open(x.Fit)
	if err != nil {
		return err
	}
	monitor, err := infer.NewMonitor(fit, x.inferOptions(c))
	if err != nil {
		return err
	}
	threshold, err := x.threshold(c, fit)
	if err != nil {
		return err
	}
	c.notef("watching with %s", describeThreshold(threshold))
	return online(c, x.later(fit.Reading()), out, x.Data, func(rows *table.Table) (vb.Estimate, error) {
		scores, err := monitor.Score(c.ctx, rows)
		return fits.PointEstimate(scores.Table(threshold), rows), err
	})
}

func (x *scoreCommand) threshold(c *console, fit *vb.Fit) (infer.Threshold, error) {
	if len(x.Threshold) > 2 || slices.ContainsFunc(x.Threshold, math.IsNaN) {
		return infer.Threshold{}, usagef("--threshold takes a cost and perhaps a share")
	}
	if len(x.Threshold) > 0 {
		return infer.Threshold{Cost: x.Threshold[0], Share: append(x.Threshold, math.Inf(1))[1]}, c.refuse("has no use with --threshold", "false-alarms")
	}
	if x.Calibration == "" {
		threshold, err := infer.Calibrate(c.ctx, fit, nil, x.FalseAlarms, x.inferOptions(c))
		if err != nil {
			return infer.Threshold{}, fmt.Errorf("setting the threshold without --calibration: %w", err)
		}
		return threshold, nil
	}
	calibration, err := x.loadFor(c, x.Calibration, fit)
	if err != nil {
		return infer.Threshold{}, err
	}
	threshold, err := infer.Calibrate(c.ctx, fit, calibration, x.FalseAlarms, x.inferOptions(c))
	if err != nil {
		return infer.Threshold{}, fmt.Errorf("%s: %w", x.Calibration, err)
	}
	return threshold, nil
}
