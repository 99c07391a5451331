package engine

import (
	"context"
	"fmt"
	"math/rand/v2"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

// Learn fits a graph to data: it starts the latents, runs the graph's stages, learns everything together and
// corrects the error bars, once for each restart.
// If the context ends it returns the best fit so far with the context's error.
func Learn(ctx context.Context, g *model.Graph, data *table.Table, o Options) (*Snapshot, error) {
	o.Context = ctx
	return cheapest(o, func(o Options, rng *rand.Rand) (*Snapshot, error) {
		e, err := New(g, data, o)
		if err != nil {
			return nil, err
		}
		if err := e.Start(rng); err != nil {
			return nil, err
		}
		return e.learn(ctx)
	})
}

// Resume continues a fit that [Learn] made, exactly as if it had not stopped, for at most [Options.Sweeps] more.
func Resume(ctx context.Context, f *Snapshot, o Options) (*Snapshot, error) {
	o.Context = ctx
	e, err := Restore(f, o)
	if err != nil {
		return nil, err
	}
	return e.learn(ctx)
}

func (e *Engine) learn(ctx context.Context) (*Snapshot, error) {
	f, err := e.Complete(ctx, graphStages(e.graph)...)
	if err == nil {
		if err = e.Assess(ctx, f); err != nil && ctx.Err() == nil {
			return nil, err
		}
	}
	return f, err
}

func graphStages(g *model.Graph) (stages []Stage) {
	if len(g.Stages) == 0 {
		stages = warmUp(g)
	}
	for i, s := range g.Stages {
		stages = append(stages, Stage{Name: fmt.Sprintf("stage %d", i+1), Hold: s.Hold, Sweeps: s.Sweeps})
	}
	return append(stages, Stage{Name: "learning"})
}

// Complete runs the last stages of a fit and returns it. If the context ends it returns the fit so far, if it
// has got as far as a cost, with the context's error.
func (e *Engine) Complete(ctx context.Context, stages ...Stage) (*Snapshot, error) {
	if l := e.learner; l.Ended && l.Stage == stages[len(stages)-1].Name {
		e.changed() // a finished fit is asked to go on
	}
	finished, err := e.Run(ctx, stages...)
	if err != nil && (ctx.Err() == nil || !isFinite(e.learner.Cost)) {
		return nil, err
	}
	f := e.Snapshot()
	if finished && e.learner.Settled {
		f.finish()
	}
	return f, err
}

// cheapest calls start once for each of [Options.Restarts], with a random source of its own, and returns the fit of
// the lowest cost. A later start's checkpoints are passed on only once it is the cheapest. If a start fails but
// returns a fit, as an interrupted one does, the best so far comes back with the error.
func cheapest(o Options, start func(Options, *rand.Rand) (*Snapshot, error)) (best *Snapshot, err error) {
	if _, err := o.withDefaults(); err != nil {
		return nil, err
	}
	if save := o.Checkpoint; save != nil {
		o.Checkpoint = func(f *Snapshot) error {
			if best != nil && best.Cost <= f.Cost {
				f = best
			}
			return save(f)
		}
	}
	for restart := range max(o.Restarts, 1) {
		f, err := start(o, rand.New(rand.NewPCG(o.Seed, uint64(restart))))
		if f != nil && (best == nil || f.Cost < best.Cost) {
			best = f
		}
		if err != nil {
			return best, err
		}
	}
	return best, nil
}
