package models

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// The source models, each with its plan. docs/source-models.md says what every step is worth.
func init() {
	fa := factors{"fa", linearMixing{}, false}
	fa.register(Stock{linearGaussian: true}, firstSample, condenseRows, fa.start(), settleCondensed, mixingIfSampled)

	ifa := factors{"ifa", linearMixing{}, true}
	ifa.register(Stock{Takes: []string{"components"}}, firstSample, ifa.start(), mixingSweeps, rotation)

	nfa := factors{"nfa", networkMixing{}, false}
	nfa.register(Stock{Takes: []string{"hidden", "activation", "shortcut"}, nonlinear: true},
		firstSample, nfa.start(), exactWarmUp, exactRounds, linearCheck, trimming, mixingIfSampled, typicalRows)

	nifa := factors{"nifa", networkMixing{}, true}
	nifa.register(Stock{Takes: []string{"hidden", "activation", "shortcut", "components"}, nonlinear: true},
		firstSample, nifa.start(), exactWarmUp, exactRounds, linearCheck, trimming, mixingSweeps, secondRotation,
		typicalRows)

	pnl := factors{"pnl", sensorMixing{}, true}
	pnl.register(Stock{Takes: []string{"hidden", "activation", "components"}, nonlinear: true, restarts: 2},
		firstSample, pnl.start(), exactWarmUp, exactRounds, mixingSweeps, rotation)
}

var (
	firstSample     = Step{Name: "first sample", Do: takeFirstSample}
	condenseRows    = Step{Name: "condensing", Do: condense, When: (*Run).quadratic}
	settleCondensed = Step{Name: "condensed rows", When: condensed}

	// rounds are those of the race. A unit that is pruned early does not come back, so its scale is held at first.
	rounds = [][]Step{
		{{Name: "warm-up", Sweeps: 80, HoldHyperparameters: true}, {Name: "round 1", Sweeps: 50}},
		{{Name: "round 2", Sweeps: 120}},
		{{Name: "round 3", Sweeps: 120}},
	}
	// An exact number of sweeps has no race, and these steps take its place.
	exactWarmUp = Step{Name: "warm-up", Sweeps: 80, HoldHyperparameters: true,
		When: func(r *Run) bool { return r.exact }}
	exactRounds = Step{Name: "rounds", Sweeps: 290, When: exactWarmUp.When}

	linearCheck     = Step{Name: "linear check", Do: preferLinear, When: racedRows}
	trimming        = Step{Name: "trimming", Do: trim, When: racedRows}
	mixingSweeps    = Step{Name: "mixing", Sweeps: 100}
	mixingIfSampled = Step{Name: "mixing", Sweeps: 100, When: func(r *Run) bool { return sampled(r) && !condensed(r) }}
	rotation        = Step{Name: "rotation", Do: rotate}
	// Sources that have mixture priors already need it too: a pair that the start left mixed is held so by its priors.
	secondRotation = Step{Name: "rotation", Do: rotate, When: running}
	typicalRows    = Step{Name: "typical rows", Sweeps: 200, When: func(r *Run) bool { return sampled(r) && !r.exact }}
	ordering       = Step{Name: "ordering", Do: orderSources, When: running}
)

const (
	// tolerance is the fall of the cost, in nats a sweep for each value, at which a source model has settled.
	tolerance = 5e-7
	// linearSweeps is the length of a linear model's fit that only serves another model.
	linearSweeps = 300
	// leastEntrants is made up with further random starts when a network's settings leave little to race.
	leastEntrants = 6
	// trimmed is the share of the rows that is left out while the mixing takes shape.
	trimmed = 0.03
	// windingSources is the most sources for which no rows are left out. A curve or a sheet may wind, and its last
	// turn cannot be guessed from the others.
	windingSources = 2
)

func (f factors) register(m Stock, plan ...Step) {
	m.Name = f.name
	m.Takes = slices.Insert(m.Takes, 0, "sources")
	m.Graph = f.add
	m.Plan = plan
	m.finish = []Step{ordering}
	m.tolerance = tolerance
	stocks[m.Name] = &m
}

// racedRows reports whether a race has been run to its end, on independent rows.
func racedRows(r *Run) bool { return running(r) && !r.exact && !r.engine.Graph().HasDelays() }

// takeFirstSample chooses the rows of the start. Processes that share a table all hold the whole of them.
func takeFirstSample(r *Run) error {
	g, err := build(r.stock, r.Data, r.Settings)
	switch {
	case err != nil:
		return err
	case !g.HasDelays() || short(r.Data):
		r.rows = sample(r.Data, sampleRows).Whole()
	case r.Data.Shard == nil:
		r.rows = r.Data
	default:
		return fmt.Errorf("several processes cannot start %s with delays on so many rows; "+
			"fit some sequences in one, and resume from that", r.stock.Name)
	}
	return nil
}

// start races the structures and guesses of the sources, if there are several.
func (f factors) start() Step {
	return Step{Name: "start", Do: func(r *Run) error {
		entrants, err := f.entrants(r)
		if err != nil {
			return err
		}
		if len(entrants) > 1 {
			return r.race(entrants, rounds)
		}
		r.Settings = entrants[0].settings
		return entrants[0].start(r)
	}}
}

func (f factors) entrants(r *Run) (entrants []*entrant, err error) {
	c, x, err := r.standardised()
	if err != nil {
		return nil, err
	}
	guesses, err := f.mixing.guesses(r, x)
	if err != nil {
		return nil, err
	}
	structures := f.structures(r.Settings)
	_, network := f.mixing.(networkMixing)
	// A network of Gaussian sources would bend to make them Gaussian, which no rotation undoes.
	f.mixture = f.mixture && network
	if f.mixture {
		linear, err := r.linearFit()
		if err != nil {
			return nil, err
		}
		guesses[0], _ = decompose.Standardise(posterior(linear.Posterior).sources())
	}
	if r.exact {
		structures, guesses = structures[:1], guesses[:1]
	} else if network {
		guesses = slices.Repeat(guesses, max(leastEntrants/(len(structures)*len(guesses)), 1))
	}
	for _, s := range structures {
		g, err := build(&Stock{Graph: f.add}, r.Data, s)
		if err != nil {
			return nil, err
		}
		for _, sources := range guesses {
			rng := rand.New(rand.NewPCG(r.Rand.Uint64(), 0))
			entrants = append(entrants, &entrant{settings: s, start: func(r *Run) error {
				st, err := r.use(g, r.rows, nil)
				if err != nil {
					return err
				}
				return f.startAt(st, c, x, sources, s, rng)
			}})
		}
	}
	return entrants, nil
}

// standardised returns the channels, and their standardised values in the run's present rows.
func (r *Run) standardised() (channels, *mat.Dense, error) {
	c, err := channelsOf(r.Data, r.Settings.Sequence)
	if err != nil {
		return c, nil, err
	}
	x, err := c.standardised(r.rows)
	return c, x, err
}

// briefFit is a short fit of a linear model, in the service of the run.
func (r *Run) briefFit(name string, data *table.Table, s Settings) (*vb.Fit, error) {
	o := quiet(r.options)
	o.Sweeps = linearSweeps
	fit, err := newRun(r.ctx, stocks[name], data, s, o).complete(position{})
	if r.ctx.Err() != nil {
		r.stop()
	}
	return fit, err
}

// linearFit is the brief fit of the first sample by the linear model with the same kind of sources.
func (r *Run) linearFit() (_ *vb.Fit, err error) {
	name := "fa"
	if r.stock.takes("components") {
		name = "ifa"
	}
	if r.linear == nil {
		s := Settings{Sources: r.Settings.Sources, Components: r.Settings.Components, Sequence: r.Settings.Sequence}
		r.linear, err = r.briefFit(name, r.rows, s)
	}
	return r.linear, err
}

// trim leaves out the rows that cost most. A far-out row that starts on the wrong side of the network stays there,
// and units bend to serve it; it finds its place more easily once the others have shaped the mixing.
func trim(r *Run) error {
	drop := int(trimmed * float64(r.rows.Rows()))
	if drop == 0 || r.Settings.Sources <= windingSources {
		return nil
	}
	costs, err := r.engine.Query(func(v *vb.View) []*expr.Expr { return []*expr.Expr{v.RowCost()} })
	if err != nil {
		return err
	}
	kept := expr.Table(r.rows.Rows(), func(row int) int { return row })
	slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(costs[0][a], costs[0][b]) })
	kept = slices.Sorted(slices.Values(kept[:len(kept)-drop]))
	_, x, err := r.standardised()
	if err != nil {
		return err
	}
	// The network's own sources would mistake a row that has run away for a rare event, so linear ones are asked.
	if livesIn(x, r.Settings.Sources, kept) {
		_, err = r.use(r.engine.Graph(), r.rows.Take(kept), engine.TakeRows(r.engine.Posterior(), r.rows, kept))
	}
	return err
}

// rotate turns the sources by FastICA, and starts their mixture priors.
func rotate(r *Run) error {
	g, err := build(r.stock, r.Data, r.Settings)
	if err != nil {
		return err
	}
	p := posterior(r.engine.Posterior())
	alone := p.of(sourcesNode) != nil // a user's graph may have joined them to other latents
	if alone {
		if err := p.rotate(r.Rand); err != nil {
			return err
		}
	}
	st, err := r.use(g, r.rows, p)
	if err != nil {
		return err
	}
	if alone {
		st.mixtures(p.sources(), r.Settings.Components)
	}
	return st.rest(r.Rand)
}

// orderSources puts a finished fit's sources in their standard order and sign. That leaves the cost as it is, unless
// a user's priors tell the sources apart; then they stay.
func orderSources(r *Run) error {
	p := posterior(r.fit.Posterior)
	if b := p.of(sourcesNode); b == nil || b.Lag > 0 {
		return nil
	}
	c, err := channelsOf(r.fit.Data, r.Settings.Sequence)
	if err != nil {
		return err
	}
	signed, err := p.order(c, r.fit.Data)
	if err != nil {
		return err
	}
	if err := p.permute(signed); err != nil {
		return err
	}
	r.engine.Load(p)
	cost, err := r.engine.Evaluate()
	if err != nil || cost-r.fit.Cost >= 1e-9*float64(r.Data.AllRows()*len(c.names)) {
		return errors.Join(err, p.permute(mat.DenseCopyOf(signed.T())))
	}
	return nil
}
