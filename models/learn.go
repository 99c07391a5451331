package models

import (
	"context"
	"errors"
	"math/rand/v2"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// tolerance is the fall of the cost, in nats a sweep for each value, at which a source model has settled.
const tolerance = 5e-7

var lastStage = vb.Stage{Name: "learning", Tolerance: tolerance}

// unfinished is what it takes to run a fit's opening again. An opening changes graphs and rows as it goes, and is
// short, so one that was stopped is resumed by repeating it.
type unfinished struct {
	Asked Settings `json:"asked"`
	Plain bool     `json:"plain,omitempty"`
}

func (f factors) fit(ctx context.Context, data *table.Table, s Settings, o vb.Options) (*vb.Fit, error) {
	if s.Sources == 0 {
		selection, err := Select(ctx, f.name, data, s, o)
		return selection.Best, err
	}
	if _, err := build(f, data, s); err != nil {
		return nil, err
	}
	return vb.Cheapest(o, func(o vb.Options, rng *rand.Rand) (*vb.Fit, error) {
		o.Seed = rng.Uint64()
		return f.learn(ctx, data, unfinished{Asked: s, Plain: o.Tolerance == vb.Never}, o)
	})
}

// learn makes one fit, from the seed in the options.
func (f factors) learn(ctx context.Context, data *table.Table, how unfinished, o vb.Options) (*vb.Fit, error) {
	op := &opening{factors: f, ctx: ctx, data: data, settings: how.Asked, plain: how.Plain, options: o}
	if err := op.run(); err != nil {
		return nil, err
	}
	r := recipe{Model: f.name, Settings: op.settings}
	if op.stopped && how.Asked.Around == nil {
		r.Unfinished = &how
	}
	e, err := op.handOver(r.stamping(o))
	if err != nil {
		return nil, err
	}
	return finish(ctx, e, r)
}

func (f factors) resume(ctx context.Context, fit *vb.Fit, r recipe, o vb.Options) (*vb.Fit, error) {
	o.Seed, o.Family = fit.Seed, fit.Family
	if o.Method == "" {
		o.Method = fit.Method
	}
	if r.Unfinished != nil {
		if o.Sweeps > 0 {
			o.Sweeps += fit.Sweeps()
		}
		return f.learn(ctx, fit.Data, *r.Unfinished, o)
	}
	e, err := vb.Restore(fit, r.stamping(o))
	if err != nil {
		return nil, err
	}
	return finish(ctx, e, r)
}

// finish runs a source model's last stage.
func finish(ctx context.Context, e *vb.Engine, r recipe) (*vb.Fit, error) {
	fit, err := e.Complete(ctx, lastStage)
	if err == nil && fit.Converged {
		err = orderSources(e, fit, r.Settings)
	}
	return fit, errors.Join(err, r.stamp(fit))
}

// orderSources puts a finished fit's sources in their standard order and sign. That leaves the cost as it is, unless
// a user's priors tell the sources apart; then they stay.
func orderSources(e *vb.Engine, fit *vb.Fit, s Settings) error {
	p := posterior(e.Posterior())
	if b := p.of(sourcesNode); b == nil || b.Lag > 0 {
		return nil
	}
	c, err := channelsOf(fit.Data, s.Sequence)
	if err != nil {
		return err
	}
	if err := p.order(c, fit.Data); err != nil {
		return err
	}
	e.Load(p)
	cost, err := e.Evaluate()
	if err == nil && cost-fit.Cost < 1e-9*float64(fit.Data.Rows()*len(c.names)) {
		fit.Posterior = p
	}
	return err
}

// Extend learns any fit further on other rows, usually more of them, starting from what it has learned.
func Extend(ctx context.Context, fit *vb.Fit, data *table.Table, o vb.Options) (*vb.Fit, error) {
	r, err := recipeOf(fit)
	if err != nil {
		return nil, err
	}
	attached, err := infer.Attach(ctx, fit, data, quiet(o))
	if err != nil {
		return nil, err
	}
	start := attached.Fit()
	start.Seed, r.Unfinished = fit.Seed, nil
	if r.Model != "" {
		if err := r.stamp(start); err != nil {
			return nil, err
		}
	}
	return Resume(ctx, start.Afresh(), o)
}

// quiet returns the options of work that is not a part of the fit's own sweeps.
func quiet(o vb.Options) vb.Options {
	o.Checkpoint, o.Report, o.Kernels, o.Sweeps, o.Tolerance = nil, nil, nil, 0, 0
	return o
}
