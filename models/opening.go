package models

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/models/decompose"
	"example.com/ensemble/vb"
)

// The schedule of an opening, in sweeps.
const (
	warmSweeps   = 80
	mixingSweeps = 100
	linearSweeps = 300
)

// heatSweeps are the lengths of the race's heats.
var heatSweeps = [...]int{50, 120, 120}

// leastEntrants is made up with further random starts when a network's settings leave little to race.
const leastEntrants = 6

// trimmed is the share of the rows that is left out while the mixing takes shape.
const trimmed = 0.03

// windingSources is the most sources for which no rows are left out. A curve or a sheet may wind, and its last turn
// cannot be guessed from the others.
const windingSources = 2

// opening takes a source model from its start to its last stage. It races structures on a sample of the rows,
// leaves out the rows that fit worst, rotates the sources to independent ones, and then climbs a ladder to
// all the rows. Processes that share the rows all hold the whole of that first sample.
type opening struct {
	factors
	ladder
	how      unfinished
	settings Settings
	channels channels
	rng      *rand.Rand
	guess    *mat.Dense // the first rows' sources under a linear mixing
	linear   *vb.Fit    // see linearFit
}

func timeless(g *model.Graph) bool {
	return !slices.ContainsFunc(g.Vars(), func(v *model.Var) bool { return v.Lag() > 0 })
}

func (op *opening) run() error {
	op.rng = rand.New(rand.NewPCG(op.options.Seed, 0))
	op.options.Checkpoint = nil
	if short(op.data) {
		op.data = op.data.Whole()
	}
	g, err := build(op.factors, op.data, op.settings)
	if err != nil {
		return err
	}
	_, linear := op.mixing.(linearMixing)
	if op.channels, err = channelsOf(op.data, op.settings.Sequence); err != nil {
		return err
	}
	if op.rows = op.data; timeless(g) {
		op.rows = sample(op.data, sampleRows).Whole()
	} else if op.data.Shard != nil {
		return fmt.Errorf("several processes cannot start %s with delays on so many rows; fit some sequences in one, and resume from that", op.name)
	}
	if op.quadratic = linear && !op.mixture && op.settings.Around == nil; op.quadratic {
		condensed, err := condense(op.channels, op.data)
		if err != nil {
			return err
		}
		if condensed != nil {
			op.rows, op.options.RowWeight = condensed, float64(op.data.AllRows())/float64(condensed.Rows())
		}
	}
	if op.how.Plain && op.rows != op.data { // the sweeps that count are the full ones, so the sample is part of the start
		op.options.Sweeps, op.options.Tolerance, op.options.Report = 0, 0, nil
	}
	if err := op.race(); err != nil {
		return err
	}
	if op.isNetwork() && timeless(g) && !op.how.Plain {
		if err := op.straighten(); err != nil {
			return err
		}
		if err := op.trim(); err != nil {
			return err
		}
	}
	if op.options.RowWeight != 0 {
		return op.learn(vb.Stage{Name: "condensed rows"})
	}
	if op.mixture || op.rows != op.data {
		if err := op.learn(vb.Stage{Name: "mixing", Sweeps: mixingSweeps}); err != nil {
			return err
		}
	}
	if !op.mixture || op.stopped && op.separatesFirst() {
		return nil
	}
	return op.rotate()
}

// firstStages are the warm-up, in which the scales are held, and that many heats of the race.
func firstStages(e *vb.Engine, heats int) []vb.Stage {
	stages := []vb.Stage{{Name: "warm-up", Hold: heldAtFirst(e), Sweeps: warmSweeps, Tolerance: tolerance}}
	for i, sweeps := range heatSweeps[:heats] {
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
		var heats []heat
		for i, keep := range [len(heatSweeps)]int{max(2, 2*len(entrants)/3), 2, 1} {
			heats = append(heats, heat{func(e *vb.Engine) []vb.Stage { return firstStages(e, i+1) }, keep})
		}
		if winner, err = race(op.ctx, op.share.Peers(), entrants, heats, o); winner == nil {
			return err
		}
		op.engine, err = vb.Adopt(op.share.Peers(), winner.engine, o)
	} else {
		op.engine, err = winner.begin(o)
	}
	op.settings = winner.settings
	if _, linear := op.mixing.(linearMixing); err != nil || linear {
		return err
	}
	return op.learn(firstStages(op.engine, len(heatSweeps))...)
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
	first := op.gaussian()
	if op.separatesFirst() {
		first = op.factors
		if err := op.separate(guesses); err != nil {
			return nil, err
		}
	}
	op.guess = guesses[0]
	structures := op.structures(op.settings)
	if op.how.Plain {
		guesses = guesses[:1]
	}
	if op.how.Plain || op.options.Kernels != nil {
		structures = structures[:1]
	}
	if op.isNetwork() && !op.how.Plain {
		guesses = slices.Repeat(guesses, max(leastEntrants/(len(structures)*len(guesses)), 1))
	}
	var entrants []*entrant
	for _, settings := range structures {
		g, err := build(first, op.data, settings)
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
				return e, first.start(e, c, x, sources, settings, rng)
			}})
		}
	}
	return entrants, nil
}

// separatesFirst reports whether the race starts from separated sources with their mixture priors. A network of
// Gaussian sources would bend to make them Gaussian, which no rotation undoes.
func (op *opening) separatesFirst() bool { return op.isNetwork() && op.mixture }

// separate replaces the first guess by the sources of the linear model, and turns the others by FastICA.
func (op *opening) separate(guesses []*mat.Dense) error {
	fit, err := op.linearFit()
	if err != nil {
		return err
	}
	guesses[0], _ = decompose.Standardise(posterior(fit.Posterior).sources())
	for i, guess := range guesses[1:] {
		if turned, err := decompose.FastICA(guess, decompose.ICAOptions{Sources: op.settings.Sources, Starts: 3}, op.rng); err == nil {
			guesses[i+1] = turned.Sources
		}
	}
	return nil
}

// trim leaves out the rows that cost most. A far-out row that starts on the wrong side of the network stays there,
// and units bend to serve it; it finds its place more easily once the others have shaped the mixing.
func (op *opening) trim() error {
	drop := int(trimmed * float64(op.rows.Rows()))
	if op.stopped || drop == 0 || op.settings.Sources <= windingSources {
		return nil
	}
	costs, err := op.engine.Query(func(v *vb.View) []*expr.Expr { return []*expr.Expr{v.RowCost()} })
	if err != nil {
		return err
	}
	kept := expr.Table(op.rows.Rows(), func(row int) int { return row })
	slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(costs[0][a], costs[0][b]) })
	kept = slices.Sorted(slices.Values(kept[:len(kept)-drop]))
	if !livesIn(op.guess, kept) { // the network's own sources would mistake a row that has run away for a rare event
		return nil
	}
	_, err = op.continueAs(op.engine.Graph(), op.rows.Take(kept), vb.TakeRows(op.engine.Posterior(), op.rows, kept), op.interim())
	return err
}

// rotate turns the sources by FastICA, and starts their mixture priors. Sources that have such priors already need it
// too: a pair that the linear start left mixed is held so by its own priors.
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
		st.mixtures(p.sources(), op.settings.Components)
	}
	return st.rest(op.rng)
}
