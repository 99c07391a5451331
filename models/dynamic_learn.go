package models

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// The schedule of the state-space models.
const (
	// A series of over twice openingRows is first learned on that many, for at most openingSweeps.
	openingRows, openingSweeps = 4000, 1200
	heldStateSweeps            = 30 // in which the dynamics learn from the first guess of the states
	heldScaleSweeps            = 50
	embeddedSweeps             = 220
	dynamicSweeps              = 3000 // the default limit
	dynamicTolerance           = 5e-6
)

var dynamicStage = vb.Stage{Name: lastStage.Name, Tolerance: dynamicTolerance}

// stages lead from a start to the given last stage.
func (dynamic) stages(e *vb.Engine, last vb.Stage) []vb.Stage {
	return []vb.Stage{
		{Name: "dynamics", Hold: append(heldAtFirst(e), sourcesNode), Sweeps: heldStateSweeps, Tolerance: dynamicTolerance},
		{Name: "states", Hold: heldAtFirst(e), Sweeps: heldScaleSweeps, Tolerance: dynamicTolerance},
		last,
	}
}

func (d dynamic) fit(ctx context.Context, data *table.Table, s Settings, o vb.Options) (*vb.Fit, error) {
	if s.Sources == 0 {
		var err error
		if s.Sources, err = d.countStates(data, s); err != nil {
			return nil, err
		}
	}
	if _, err := build(d, data, s); err != nil {
		return nil, err
	}
	o.Sweeps = cmp.Or(o.Sweeps, dynamicSweeps)
	return vb.Cheapest(o, func(o vb.Options, rng *rand.Rand) (*vb.Fit, error) {
		o.Seed = rng.Uint64()
		return d.learn(ctx, data, d.withDefaults(s), o)
	})
}

// learn makes one fit, from the seed in the options. An exact number of sweeps are all of the final model and rows.
func (d dynamic) learn(ctx context.Context, share *table.Table, s Settings, o vb.Options) (*vb.Fit, error) {
	plain := o.Tolerance == vb.Never || s.Around != nil
	data, err := d.startingRows(share, plain)
	if err != nil {
		return nil, err
	}
	rng, r, rows := rand.New(rand.NewPCG(o.Seed, 0)), recipe{Model: d.name, Settings: s}, data
	if !plain && data.AllRows() > 2*openingRows {
		rows = leading(data, openingRows)
	}
	embedded, states, err := d.guess(rows, s)
	if err != nil {
		return nil, err
	}
	if plain || !d.nonlinear && rows == data {
		e, err := d.start(data, embedded.filled, states, s, r.stamping(o), rng)
		if err == nil {
			e, err = dealt(e, data, share, r.stamping(o))
		}
		if err != nil {
			return nil, err
		}
		return d.finish(ctx, e, r, d.stages(e, dynamicStage)...)
	}
	early := o
	early.Checkpoint, early.Kernels = nil, nil
	opening, err := d.start(embedded.data, embedded.filled, states, s, early, rng)
	if err != nil {
		return nil, err
	}
	finished, err := opening.Run(ctx, d.stages(opening, vb.Stage{Name: "embedded data", Sweeps: embeddedSweeps, Tolerance: dynamicTolerance})...)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	g, err := build(d, data, s)
	if err != nil {
		return nil, err
	}
	short, err := vb.New(g, rows, early)
	if err == nil {
		err = unembed(short, opening, rng)
	}
	if err != nil {
		return nil, err
	}
	posterior := short.Posterior()
	if rows != data {
		if posterior, finished, err = lengthen(ctx, short, data, o); err != nil {
			return nil, err
		}
	}
	if !finished {
		r.Unfinished = &unfinished{Asked: s}
	}
	e, err := vb.New(g, data, r.stamping(o))
	if err != nil {
		return nil, err
	}
	e.Load(posterior)
	e.Follow(short)
	if e, err = dealt(e, data, share, r.stamping(o)); err != nil {
		return nil, err
	}
	return d.finish(ctx, e, r, dynamicStage)
}

// lengthen learns the first rows of a long series, and returns a posterior for all of it.
func lengthen(ctx context.Context, e *vb.Engine, data *table.Table, o vb.Options) (all []vb.Block, finished bool, err error) {
	finished, err = e.Run(ctx, vb.Stage{Name: "first rows", Sweeps: openingSweeps, Tolerance: dynamicTolerance})
	if err != nil && ctx.Err() == nil {
		return nil, false, err
	}
	effort := infer.Quick
	if !finished {
		effort = infer.StartOnly
	}
	attached, err := infer.AttachWith(context.WithoutCancel(ctx), e.Fit(), data, infer.Options{Options: quiet(o), Effort: effort})
	if err != nil {
		return nil, false, err
	}
	return attached.Posterior(), finished, nil
}

func (dynamic) finish(ctx context.Context, e *vb.Engine, r recipe, stages ...vb.Stage) (*vb.Fit, error) {
	fit, err := e.Complete(ctx, stages...)
	return fit, errors.Join(err, r.stamp(fit))
}

func (d dynamic) resume(ctx context.Context, fit *vb.Fit, r recipe, o vb.Options) (*vb.Fit, error) {
	o.Seed, o.Family, o.Method, o.Sweeps = fit.Seed, fit.Family, cmp.Or(o.Method, fit.Method), cmp.Or(o.Sweeps, dynamicSweeps)
	if r.Unfinished != nil {
		o.Sweeps += fit.Sweeps()
		return d.learn(ctx, fit.Data, r.Settings, o)
	}
	e, err := vb.Restore(fit, r.stamping(o))
	if err != nil {
		return nil, err
	}
	stages := d.stages(e, dynamicStage)
	if fit.Stage() == "" { // it has been given new rows
		stages = stages[len(stages)-1:]
	}
	return d.finish(ctx, e, r, stages...)
}
