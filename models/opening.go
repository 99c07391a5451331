package models

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// The schedule of an opening, in sweeps.
const (
	warmSweeps       = 30
	firstHeatSweeps  = 90
	secondHeatSweeps = 160
	gaussianSweeps   = 100
	typicalSweeps    = 200
)

const (
	// trimmed is the share of the rows that is left out while the mixing takes shape.
	trimmed = 0.04
	// sampleRows is about the most rows on which the structure is chosen.
	sampleRows = 2000
	// growth is the factor by which the sample then grows.
	growth = 8
)

// opening takes a source model from its start to its last stage. It races structures with Gaussian sources on a
// sample of the rows, leaves out the rows that fit worst, rotates the sources to their mixture priors, and then
// brings in ever more of the rows.
type opening struct {
	factors
	ctx      context.Context
	data     *table.Table
	settings Settings
	// plain asks for one structure, and for sweeps that pass over all rows.
	plain   bool
	options vb.Options

	channels  channels
	quadratic bool // the cost is so in the sources
	rng       *rand.Rand
	engine    *vb.Engine
	rows      *table.Table // the engine's
	stopped   bool         // by the context or the limit on sweeps; the remaining steps then take no sweeps
}

func (op *opening) run() error {
	op.rng = rand.New(rand.NewPCG(op.options.Seed, 0))
	op.options.Checkpoint = nil
	g, err := build(op.factors, op.data, op.settings)
	if err != nil {
		return err
	}
	timeless := !slices.ContainsFunc(g.Vars(), func(v *model.Var) bool { return v.Lag() > 0 })
	_, linear := op.mixing.(linearMixing)
	if op.channels, err = channelsOf(op.data, op.settings.Sequence); err != nil {
		return err
	}
	if op.rows = op.data; timeless {
		op.rows = sample(op.data, sampleRows)
	}
	if op.quadratic = linear && !op.mixture && op.settings.Around == nil; op.quadratic {
		condensed, err := condense(op.channels, op.data)
		if err != nil {
			return err
		}
		if condensed != nil {
			op.rows, op.options.RowWeight = condensed, float64(op.data.Rows())/float64(condensed.Rows())
		}
	}
	if op.plain && op.rows != op.data { // the sweeps that count are the full ones, so the sample is part of the start
		op.options.Sweeps, op.options.Tolerance, op.options.Report = 0, 0, nil
	}
	if err := op.race(); err != nil {
		return err
	}
	if timeless && !linear && !op.plain {
		if err := op.trim(); err != nil {
			return err
		}
	}
	if op.options.RowWeight != 0 {
		return op.learn(vb.Stage{Name: "condensed rows"})
	}
	if op.mixture || op.rows != op.data {
		if err := op.learn(vb.Stage{Name: "Gaussian sources", Sweeps: gaussianSweeps}); err != nil {
			return err
		}
	}
	if op.mixture {
		if err := op.rotate(); err != nil {
			return err
		}
	}
	return op.grow()
}

// learn runs stages, unless the opening has been stopped.
func (op *opening) learn(stages ...vb.Stage) error {
	if op.stopped {
		return nil
	}
	for i := range stages {
		stages[i].Tolerance = tolerance
	}
	finished, err := op.engine.Run(op.ctx, stages...)
	if op.stopped = !finished; op.ctx.Err() != nil {
		return nil
	}
	return err
}

// sample returns about the given number of rows, spread evenly by the golden ratio, or all if there are not many
// more. A larger sample holds a smaller one.
func sample(data *table.Table, size int) *table.Table {
	if data.Rows() <= size*3/2 {
		return data
	}
	var rows []int
	for row := range data.Rows() {
		if _, place := math.Modf(float64(row) * math.Phi); place*float64(data.Rows()) < float64(size) {
			rows = append(rows, row)
		}
	}
	return data.Take(rows)
}

// firstStages are the warm-up, in which the scales are held, and that many heats of the race.
func firstStages(e *vb.Engine, heats int) []vb.Stage {
	stages := []vb.Stage{{Name: "warm-up", Hold: heldAtFirst(e), Sweeps: warmSweeps, Tolerance: tolerance}}
	for i, sweeps := range []int{firstHeatSweeps, secondHeatSweeps}[:heats] {
		stages = append(stages, vb.Stage{Name: fmt.Sprintf("heat %d", i+1), Sweeps: sweeps, Tolerance: tolerance})
	}
	return stages
}

// race leaves the cheapest structure and start in the engine.
func (op *opening) race() error {
	entrants, err := op.entrants()
	if err != nil {
		return err
	}
	o := op.options
	o.Kernels = nil // they are for the last stage's graph
	winner := entrants[0]
	if len(entrants) > 1 {
		heats := []heat{
			{func(e *vb.Engine) []vb.Stage { return firstStages(e, 1) }, max(2, len(entrants)/2)},
			{func(e *vb.Engine) []vb.Stage { return firstStages(e, 2) }, 1},
		}
		if winner, err = race(op.ctx, entrants, heats, o); winner == nil {
			return err
		}
		if op.engine, err = vb.Restore(winner.engine.Fit(), o); err == nil {
			op.engine.Follow(winner.engine)
		}
	} else {
		op.engine, err = winner.begin(o)
	}
	op.settings = winner.settings
	if _, linear := op.mixing.(linearMixing); err != nil || linear {
		return err
	}
	return op.learn(firstStages(op.engine, 2)...)
}

func (op *opening) entrants() ([]*entrant, error) {
	c := op.channels
	x, err := c.standardised(op.rows)
	if err != nil {
		return nil, err
	}
	guesses, err := op.mixing.guesses(x, op.settings.Sources, op.rng)
	if err != nil {
		return nil, err
	}
	structures := op.structures(op.settings)
	if op.plain {
		guesses = guesses[:1]
	}
	if op.plain || op.options.Kernels != nil {
		structures = structures[:1]
	}
	var entrants []*entrant
	for _, settings := range structures {
		g, err := build(op.gaussian(), op.data, settings)
		if err != nil {
			return nil, err
		}
		for _, sources := range guesses {
			rng, rows := rand.New(rand.NewPCG(op.rng.Uint64(), 0)), op.rows
			entrants = append(entrants, &entrant{settings: settings, begin: func(o vb.Options) (*vb.Engine, error) {
				e, err := vb.New(g, rows, o)
				if err != nil {
					return nil, err
				}
				return e, op.start(e, c, x, sources, settings, rng)
			}})
		}
	}
	return entrants, nil
}

// continueAs goes on with an engine of the given graph and rows, which starts from a posterior.
func (op *opening) continueAs(g *model.Graph, rows *table.Table, p []vb.Block, o vb.Options) (loaded []string, err error) {
	next, err := vb.New(g, rows, o)
	if err != nil {
		return nil, err
	}
	next.Follow(op.engine)
	op.engine, op.rows = next, rows
	return next.Load(p), nil
}

func (op *opening) interim() vb.Options {
	o := op.options
	o.Kernels = nil
	return o
}

// trim leaves out the rows that cost most. A far-out row that starts on the wrong side of the network stays there,
// and units bend to serve it; it finds its place more easily once the others have shaped the mixing.
func (op *opening) trim() error {
	drop := int(trimmed * float64(op.rows.Rows()))
	if op.stopped || drop == 0 {
		return nil
	}
	costs, err := op.engine.Query(func(v *vb.View) []*expr.Expr { return []*expr.Expr{v.RowCost()} })
	if err != nil {
		return err
	}
	kept := expr.Table(op.rows.Rows(), func(row int) int { return row })
	slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(costs[0][a], costs[0][b]) })
	kept = slices.Sorted(slices.Values(kept[:len(kept)-drop]))
	_, err = op.continueAs(op.engine.Graph(), op.rows.Take(kept), posterior(op.engine.Posterior()).take(kept, op.rows.Rows()), op.interim())
	return err
}

// rotate moves on to mixture priors, with the sources turned by FastICA.
func (op *opening) rotate() error {
	g, err := build(op.factors, op.data, op.settings)
	if err != nil {
		return err
	}
	p := posterior(op.engine.Posterior())
	alone := p.of(sourcesNode) != nil // a user's graph may have joined them to other latents
	if alone {
		if err := p.rotate(op.rng); err != nil {
			return err
		}
	}
	loaded, err := op.continueAs(g, op.rows, p, op.interim())
	if err != nil {
		return err
	}
	st := &starter{engine: op.engine, done: loaded}
	if alone {
		p.startMixtures(st, op.settings.Components)
	}
	return st.rest(op.rng)
}

// grow learns on ever larger samples, short of all the rows.
func (op *opening) grow() error {
	stage := vb.Stage{Name: "typical rows", Sweeps: typicalSweeps}
	for size := sampleRows; op.rows != op.data; size *= growth {
		if err := op.learn(stage); err != nil {
			return err
		}
		rows := sample(op.data, size)
		if rows == op.data || op.stopped {
			break
		}
		if rows.Rows() != op.rows.Rows() {
			if err := op.widen(rows, op.interim()); err != nil {
				return err
			}
		}
		stage = vb.Stage{Name: fmt.Sprintf("%d rows", rows.Rows())}
	}
	return nil
}

// thoroughRows is the most rows for which several starts are tried for each.
const thoroughRows = 50_000

// widen goes on with more rows, whose latents are first learned with the rest held.
func (op *opening) widen(rows *table.Table, o vb.Options) error {
	attached, err := op.attach(context.WithoutCancel(op.ctx), rows, quiet(o))
	if err != nil {
		return err
	}
	_, err = op.continueAs(op.engine.Graph(), rows, attached.Posterior(), o)
	return err
}

func (op *opening) attach(ctx context.Context, rows *table.Table, o vb.Options) (*vb.Engine, error) {
	if op.quadratic { // there is one optimum: a sweep for the variances and one for the means reach it
		o.HoldGlobals = true
		e, err := vb.New(op.engine.Graph(), rows, o)
		if err != nil {
			return nil, err
		}
		e.Load(slices.DeleteFunc(op.engine.Posterior(), func(b vb.Block) bool { return b.PerRow }))
		_, err = e.Run(ctx, vb.Stage{Name: "variances", Hold: []string{sourcesNode}, Sweeps: 1}, vb.Stage{Name: "means", Sweeps: 1})
		return e, err
	}
	effort := infer.Thorough
	if op.stopped {
		effort = infer.StartOnly
	} else if rows.Rows() > thoroughRows {
		effort = infer.Quick
	}
	return infer.AttachWith(ctx, op.engine.Fit(), rows, infer.Options{Options: o, Effort: effort})
}

// handOver returns the engine of the last stage, which has all the rows and the caller's options.
func (op *opening) handOver(o vb.Options) (*vb.Engine, error) {
	var err error
	sampled := op.rows != op.data
	if sampled {
		err = op.widen(op.data, o)
	} else {
		_, err = op.continueAs(op.engine.Graph(), op.data, op.engine.Posterior(), o)
	}
	if err == nil && sampled && op.plain {
		op.engine.Recount()
	}
	return op.engine, err
}
