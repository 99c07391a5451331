package models

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models/decompose"
	"example.com/ensemble/vb"
)

// The schedule of the source models, in sweeps.
const (
	warmSweeps     = 50
	gaussianSweeps = 500
)

var heatSweeps = []int{70, 130}

// tolerance is the fall of the cost, in nats a sweep for each value, at which a source model has settled.
const tolerance = 5e-7

// fewSources is the most sources for which a neighbour-graph start is tried. With more, neighbours are too far apart.
const fewSources = 4

// openingStages are the first stage, in which the scales are held, and that many heats of a race.
func (f factors) openingStages(e *vb.Engine, heats int) []vb.Stage {
	if !f.nonlinear {
		return nil
	}
	stages := []vb.Stage{{Name: "warm-up", Hold: heldAtFirst(e), Sweeps: warmSweeps, Tolerance: tolerance}}
	for i, sweeps := range heatSweeps[:heats] {
		stages = append(stages, vb.Stage{Name: fmt.Sprintf("heat %d", i+1), Sweeps: sweeps, Tolerance: tolerance})
	}
	return stages
}

// gaussianStages end with a stage that runs until it settles, unless a mixture stage follows.
func (f factors) gaussianStages(e *vb.Engine) []vb.Stage {
	last := vb.Stage{Name: "Gaussian sources", Tolerance: tolerance}
	if f.mixture {
		last.Sweeps = gaussianSweeps
	}
	return append(f.openingStages(e, len(heatSweeps)), last)
}

var mixtureStage = vb.Stage{Name: "mixture sources", Tolerance: tolerance}

func (f factors) fit(ctx context.Context, data *table.Table, s Settings, o vb.Options) (*vb.Fit, error) {
	if _, err := build(f, data, s); err != nil {
		return nil, err
	}
	return vb.Cheapest(o, func(o vb.Options, rng *rand.Rand) (*vb.Fit, error) {
		o.Seed = rng.Uint64()
		entrants, err := f.entrants(data, s, o, rng)
		if err != nil {
			return nil, err
		}
		return f.learn(ctx, data, entrants, o)
	})
}

// structures lists the settings to race: those that the user left open, unless an exact number of sweeps is wanted.
func (f factors) structures(s Settings, o vb.Options) []Settings {
	if !f.nonlinear || o.Tolerance == vb.Never || o.Kernels != nil {
		return []Settings{f.withDefaults(s)}
	}
	var all []Settings
	for _, activation := range []string{"asinh", "tanh", "softplus"} {
		for _, shortcut := range []bool{false, true} {
			if one := s; (s.Activation == "" || activation == "tanh") && (s.Shortcut == nil || !shortcut) {
				if s.Activation == "" {
					one.Activation = activation
				}
				if s.Shortcut == nil {
					one.Shortcut = &shortcut
				}
				all = append(all, f.withDefaults(one))
			}
		}
	}
	return all
}

func (f factors) entrants(data *table.Table, s Settings, o vb.Options, rng *rand.Rand) ([]*entrant, error) {
	c, err := channelsOf(data, s.Sequence)
	if err != nil {
		return nil, err
	}
	x, err := c.standardised(data)
	if err != nil {
		return nil, err
	}
	principal, err := decompose.PCA(x, s.Sources)
	if err != nil {
		return nil, err
	}
	starts := []*mat.Dense{principal.Scores}
	if f.nonlinear && s.Sources <= fewSources && o.Tolerance != vb.Never {
		if embedded, err := decompose.Isomap(x, s.Sources, rng); err == nil {
			starts = append(starts, embedded)
		}
	}
	var entrants []*entrant
	for _, settings := range f.structures(s, o) {
		for _, sources := range starts {
			seed := rng.Uint64()
			g, err := build(f.gaussian(), data, settings)
			if err != nil {
				return nil, err
			}
			entrants = append(entrants, &entrant{settings: settings, begin: func(o vb.Options) (*vb.Engine, error) {
				e, err := vb.New(g, data, o)
				if err != nil {
					return nil, err
				}
				return e, f.start(e, c, x, sources, settings, rand.New(rand.NewPCG(seed, 0)))
			}})
		}
	}
	return entrants, nil
}

// learn races the entrants and takes the winner to the end.
func (f factors) learn(ctx context.Context, data *table.Table, entrants []*entrant, o vb.Options) (*vb.Fit, error) {
	winner, err := entrants[0], error(nil)
	if len(entrants) > 1 {
		heats := []heat{
			{func(e *vb.Engine) []vb.Stage { return f.openingStages(e, 1) }, max(2, len(entrants)/3)},
			{func(e *vb.Engine) []vb.Stage { return f.openingStages(e, 2) }, 1},
		}
		if winner, err = race(ctx, entrants, heats, o); winner == nil {
			return nil, err
		}
	}
	r := recipe{Model: f.name, Settings: winner.settings}
	if f.mixture {
		if r.Next, err = build(f, data, winner.settings); err != nil {
			return nil, err
		}
	}
	e := winner.engine
	if e == nil {
		e, err = winner.begin(r.stamping(o))
	} else if e, err = vb.Restore(winner.engine.Fit(), r.stamping(o)); err == nil {
		e.Follow(winner.engine)
	}
	if err != nil {
		return nil, err
	}
	return f.finish(ctx, e, r, o)
}

func (f factors) resume(ctx context.Context, fit *vb.Fit, r recipe, o vb.Options) (*vb.Fit, error) {
	o.Seed, o.Family = fit.Seed, fit.Family
	e, err := vb.Restore(fit, r.stamping(o))
	if err != nil {
		return nil, err
	}
	return f.finish(ctx, e, r, o)
}

// finish takes an engine from whatever stage it is in to the end.
func (f factors) finish(ctx context.Context, e *vb.Engine, r recipe, o vb.Options) (*vb.Fit, error) {
	last := f.gaussianStages(e)
	if r.Next != nil {
		finished, err := e.Run(ctx, last...)
		if err != nil && ctx.Err() == nil {
			return nil, err
		}
		if !finished {
			fit := e.Fit()
			return fit, errors.Join(err, r.stamp(fit))
		}
		if e, err = toMixtures(e, &r, o); err != nil {
			return nil, err
		}
	}
	if f.mixture {
		last = []vb.Stage{mixtureStage}
	}
	fit, err := e.Complete(ctx, last...)
	if err == nil && fit.Converged {
		err = orderSources(e, fit, r.Settings)
	}
	return fit, errors.Join(err, r.stamp(fit))
}

// toMixtures moves on to the recipe's next graph, with the sources rotated by FastICA.
func toMixtures(e *vb.Engine, r *recipe, o vb.Options) (*vb.Engine, error) {
	fit, g, rng := e.Fit(), r.Next, rand.New(rand.NewPCG(o.Seed, 1))
	r.Next, o.Method = nil, fit.Method
	next, err := vb.New(g, fit.Data, r.stamping(o))
	if err != nil {
		return nil, err
	}
	p, st := posterior(fit.Posterior), &starter{engine: next}
	if p.of(sourcesNode) != nil {
		if err := p.rotate(rng); err != nil {
			return nil, err
		}
		p.startMixtures(st, r.Settings.Components)
	}
	st.done = append(st.done, next.Load(p)...)
	next.Follow(e)
	return next, st.rest(rng)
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
	x, err := c.standardised(fit.Data)
	if err != nil {
		return err
	}
	if err := p.order(x); err != nil {
		return err
	}
	e.Load(p)
	cost, err := e.Evaluate()
	if err == nil && cost-fit.Cost < 1e-9*float64(len(x.RawMatrix().Data)) {
		fit.Posterior = p
	}
	return err
}
