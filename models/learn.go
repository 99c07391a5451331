package models

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// tolerance is the fall of the cost, in nats a sweep for each value, at which a source model has settled.
const tolerance = 5e-7

var lastStage = vb.Stage{Name: "learning", Tolerance: tolerance}

// unfinished is what it takes to run a fit's opening again. An opening changes graphs and rows as it goes, and is
// short, so one that was stopped is resumed by repeating it.
type unfinished struct {
	Asked Settings `json:"asked"`
	// Plain asks for one structure, and for sweeps that pass over all rows.
	Plain bool `json:"plain,omitempty"`
}

func (f factors) fit(ctx context.Context, data *table.Table, s Settings, o vb.Options) (*vb.Fit, error) {
	if s.Sources == 0 {
		selection, err := Select(ctx, f.name, data, s, o)
		return selection.Best, err
	}
	if _, err := build(f, data, s); err != nil {
		return nil, err
	}
	if _, sensors := f.mixing.(sensorMixing); sensors && short(data) && o.Sweeps == 0 && o.Tolerance != vb.Never {
		o.Restarts = cmp.Or(o.Restarts, sensorRestarts)
	}
	starts := 0
	return vb.Cheapest(o, func(o vb.Options, rng *rand.Rand) (*vb.Fit, error) {
		o.Seed, starts = rng.Uint64(), starts+1
		op := f.opening(ctx, data, unfinished{Asked: s, Plain: o.Tolerance == vb.Never}, o)
		op.rival = starts > 1
		return op.fit()
	})
}

// opening prepares one fit, from the seed in the options.
func (f factors) opening(ctx context.Context, data *table.Table, how unfinished, o vb.Options) *opening {
	return &opening{factors: f, how: how, settings: how.Asked, ctx: ctx, share: data, data: data, options: o}
}

func (op *opening) fit() (*vb.Fit, error) {
	o := op.options
	if err := op.run(); err != nil {
		return nil, err
	}
	r := recipe{Model: op.name, Settings: op.settings}
	op.options.Checkpoint = r.stamping(o).Checkpoint
	opened := !op.stopped
	if !op.how.Plain {
		if err := op.climb(); err != nil {
			return nil, err
		}
	}
	if op.stopped && op.how.Asked.Around == nil && (!opened || !op.cutShort()) { // Extend takes a sample's fit on
		r.Unfinished = &op.how
	}
	return op.complete(r, o, op.how.Plain)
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
		return f.opening(ctx, fit.Data, *r.Unfinished, o).fit()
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
	p := posterior(fit.Posterior)
	if b := p.of(sourcesNode); b == nil || b.Lag > 0 {
		return nil
	}
	c, err := channelsOf(fit.Data, s.Sequence)
	if err != nil {
		return err
	}
	signed, err := p.order(c, fit.Data)
	if err != nil {
		return err
	}
	if err := p.permute(signed); err != nil {
		return err
	}
	e.Load(p)
	if cost, err := e.Evaluate(); err != nil || cost-fit.Cost >= 1e-9*float64(fit.Data.AllRows()*len(c.names)) {
		return errors.Join(err, p.permute(mat.DenseCopyOf(signed.T())))
	}
	return nil
}

// Extend learns any fit further on other rows, usually more of them, starting from what it has learned.
func Extend(ctx context.Context, fit *vb.Fit, data *table.Table, o vb.Options) (*vb.Fit, error) {
	r, err := recipeOf(fit)
	if err != nil {
		return nil, err
	}
	f, sources := stocks[r.Model].(factors)
	if sources && r.Unfinished != nil { // it has too little to start from
		o.Seed, o.Family = fit.Seed, fit.Family
		return f.opening(ctx, data, *r.Unfinished, o).fit()
	}
	r.Unfinished = nil
	if sources && timeless(fit.Graph) && data.AllRows() > max(longRows, fit.Data.AllRows()) {
		return extendByLadder(ctx, fit, data, r, o)
	}
	start, err := attachedFit(ctx, fit, data, o)
	if err != nil {
		return nil, err
	}
	if start.Seed = fit.Seed; r.Model != "" {
		if err := r.stamp(start); err != nil {
			return nil, err
		}
	}
	return Resume(ctx, start.Afresh(), o)
}

func extendByLadder(ctx context.Context, fit *vb.Fit, data *table.Table, r recipe, o vb.Options) (*vb.Fit, error) {
	o.Seed, o.Family, o.Method = fit.Seed, fit.Family, cmp.Or(o.Method, fit.Method)
	e, err := vb.Restore(fit.Afresh(), quiet(o))
	if err != nil {
		return nil, err
	}
	l := &ladder{ctx: ctx, share: data, data: data, options: r.stamping(o), engine: e, rows: fit.Data}
	if err := l.grow(); err != nil {
		return nil, err
	}
	return l.complete(r, o, false)
}

// quiet returns the options of work that is not a part of the fit's own sweeps.
func quiet(o vb.Options) vb.Options {
	o.Checkpoint, o.Report, o.Kernels, o.Sweeps, o.Tolerance = nil, nil, nil, 0, 0
	return o
}
