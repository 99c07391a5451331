package models

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Step is one step of a plan. It either calls Do or, if that is nil, takes sweeps.
type Step struct {
	// Name is unique in the plan. Progress reports show it, and a stopped fit is resumed from it.
	Name string
	// When, if set, says whether the step applies.
	When func(*Run) bool
	// Do starts or changes the posterior. It may depend only on the run, which is all that a stopped fit saves.
	Do func(*Run) error

	// Sweeps ends the step even if the cost has not settled. Zero is no limit.
	Sweeps int
	// Hold names latents whose means stay where they are.
	Hold []string
	// HoldHyperparameters also holds the latents that set the priors of global ones, such as the scales of weights.
	HoldHyperparameters bool
}

// Run is one start of a stock model on its way through a plan.
type Run struct {
	// Data is the table to be learned. It may be a shard.
	Data *table.Table
	// Settings are saved in the fit, so a step may record its choices in them.
	Settings Settings
	// Rand is the run's only source of chance.
	Rand *rand.Rand

	ctx     context.Context
	stock   *Stock
	asked   Settings // as they were given
	options vb.Options
	peers   table.Peers // that take the steps together
	source  *rand.PCG   // of Rand
	// exact asks for one structure, and counts only the sweeps that pass over all rows.
	exact bool

	at      position
	stopped *position // where the context or the limit on sweeps ended learning
	rows    *table.Table
	engine  *vb.Engine // on rows
	fit     *vb.Fit    // the engine's state, once it has been asked for
	linear  *vb.Fit    // see linearFit
}

// position is all that a run needs to go on from one of its steps.
type position struct {
	Step     string   `json:"step"`
	Settings Settings `json:"settings"`
	// Random is the state of the run's source of chance when the step began.
	Random []byte `json:"random,omitempty"`
	// RowWeight is set while the rows are condensed.
	RowWeight float64 `json:"rowWeight,omitempty"`
	// Final says that the engine has the model's final graph, and the run's own table.
	Final bool `json:"final,omitempty"`

	// fit is the engine's state. Without it the run goes on from the first step.
	fit *vb.Fit
}

func newRun(ctx context.Context, m *Stock, data *table.Table, s Settings, o vb.Options) *Run {
	source := rand.NewPCG(o.Seed, 0)
	return &Run{
		Data: data, Settings: s, Rand: rand.New(source),
		ctx: ctx, stock: m, asked: s, options: o, peers: data.Peers(), source: source,
	}
}

// complete takes the run to the end of the plan, from a position.
func (r *Run) complete(from position) (*vb.Fit, error) {
	steps := r.stock.steps()
	if from.fit != nil {
		reached := stepNamed(steps, from.Step)
		if reached < 0 {
			return nil, fmt.Errorf("the fit stopped at the step %q, which %s does not have", from.Step, r.stock.Name)
		}
		if err := r.restore(from); err != nil {
			return nil, err
		}
		steps = steps[reached:]
	}
	err := r.follow(steps)
	if err == nil && r.fit == nil && r.engine != nil { // it was stopped, and has changed since its last sweep
		_, err = r.engine.Evaluate()
	}
	if err != nil {
		return nil, err
	}
	return r.current(), nil
}

func stepNamed(steps []Step, name string) int {
	return slices.IndexFunc(steps, func(step Step) bool { return step.Name == name })
}

// follow takes the steps in order. A run that has stopped takes no more sweeps, but it still takes the other steps, so
// that it ends with a fit of the final graph.
func (r *Run) follow(steps []Step) (err error) {
	for _, step := range steps {
		if step.When != nil && !step.When(r) {
			continue
		}
		r.at.Step = step.Name
		r.at.Random, _ = r.source.MarshalBinary() // which cannot fail
		if step.Do != nil {
			err = step.Do(r)
		} else {
			err = r.learn(step)
		}
		begun := r.engine != nil || r.fit != nil // an interruption before that leaves nothing to finish
		if err != nil && (!errors.Is(err, r.ctx.Err()) || !begun) {
			return err
		}
		if err != nil {
			r.stop()
		}
	}
	return nil
}

// learn takes a step's sweeps.
func (r *Run) learn(step Step) error {
	if r.stopped != nil {
		return nil
	}
	if r.engine == nil {
		return errNotStarted
	}
	stage := engine.Stage{Name: step.Name, Hold: step.Hold, Sweeps: step.Sweeps, Tolerance: r.stock.tolerance}
	if step.HoldHyperparameters {
		stage.Hold = slices.Concat(step.Hold, hyperparameters(r.engine.Graph()))
	}
	r.peers.Sum(nil) // processes hear of an interruption only at a sum, and a whole sample needs none
	r.fit = nil
	finished, err := r.engine.Run(r.ctx, stage)
	if !finished {
		r.stop()
	}
	return err
}

// stop keeps the position at which learning first ended. A step that stops must do so before it changes the run.
func (r *Run) stop() {
	if r.stopped == nil {
		r.stopped = r.positionWith(r.current())
	}
}

func (r *Run) positionWith(state *vb.Fit) *position {
	at := r.at
	at.Settings = r.Settings
	at.fit = state
	return &at
}

// current is the run's state as a fit, or nil before its start.
func (r *Run) current() *vb.Fit {
	if r.fit == nil && r.engine != nil {
		r.fit = fits.Of(r.engine)
	}
	return r.fit
}

// restore puts the run in a position.
func (r *Run) restore(from position) (err error) {
	state := *from.fit
	if from.Final {
		state.Data = r.Data
	}
	from.fit = nil
	from.Settings.Around = r.Settings.Around
	r.at = from
	r.Settings = from.Settings
	r.rows = state.Data
	r.fit = &state
	if r.counted() {
		r.options.Sweeps = max(r.options.Sweeps-state.Sweeps(), 1)
	}
	if from.Random != nil {
		err = r.source.UnmarshalBinary(from.Random)
	}
	if err == nil && r.stock.Plan != nil {
		r.engine, err = engine.Restore(&state.Snapshot, r.engineOptions(state.Graph))
	}
	return err
}

// use goes on with an engine of another graph or other rows. It loads what fits of a posterior, and leaves the rest to
// the starter that it returns.
func (r *Run) use(g *model.Graph, rows *table.Table, p []engine.Block) (*starter, error) {
	r.rows = rows
	next, err := engine.New(g, rows, r.engineOptions(g))
	if err != nil {
		return nil, err
	}
	if r.engine != nil {
		next.Follow(r.engine)
	}
	r.engine = next
	r.fit = nil
	return &starter{engine: next, done: next.Load(p)}, nil
}

// counted reports whether the sweeps on the present rows are among the fit's own.
func (r *Run) counted() bool { return !r.exact || !sampled(r) }

// engineOptions are those of an engine of the given graph at the run's position.
func (r *Run) engineOptions(g *model.Graph) engine.Options {
	o := r.options
	if !r.counted() {
		o = quiet(o)
	}
	if !r.at.Final || !servedBy(g, o) { // generated loops may round otherwise, which must not decide a race
		o.Kernels = nil
	}
	if !r.at.Final && (r.at.Step != largerSamplesName || !r.slow()) {
		o.Checkpoint = nil
	}
	converted := o.ForEngine()
	converted.RowWeight = r.at.RowWeight
	return converted
}

// servedBy reports whether the options' kernels, if there are any, were generated for a graph.
func servedBy(g *model.Graph, o vb.Options) bool {
	if o.Kernels == nil {
		return true
	}
	fingerprint, err := g.Fingerprint()
	return err == nil && fingerprint == o.Kernels.Graph()
}

// quiet returns the options of work that is not a part of the fit's own sweeps.
func quiet(o vb.Options) vb.Options {
	o.Checkpoint, o.Report, o.Kernels, o.Sweeps, o.Tolerance = nil, nil, nil, 0, 0
	return o
}

// Start builds the model's graph on all rows, and starts the named latents at the given means and the others where
// the data suggest. The first step of a plan must call it.
func (r *Run) Start(means map[string][]float64) error {
	g, err := build(r.stock, r.Data, r.Settings)
	if err != nil {
		return err
	}
	r.at.Final = true
	st, err := r.use(g, r.Data, nil)
	if err == nil {
		err = st.rest(r.Rand)
	}
	for name, values := range means {
		err = errors.Join(err, r.Set(name, values))
	}
	return err
}

// Set moves a latent's posterior means. They are row-major, and may hold one value for all, or one row for all rows.
func (r *Run) Set(name string, means []float64) error {
	if r.engine == nil {
		return errNotStarted
	}
	r.fit = nil
	return r.engine.Set(name, means, nil)
}

// Marginals returns the present posteriors of the named nodes.
func (r *Run) Marginals(names ...string) ([]vb.Marginal, error) {
	if r.engine == nil {
		return nil, errNotStarted
	}
	return r.engine.Marginals(names...)
}

var errNotStarted = errors.New("the first step of a plan must call Run.Start")

// hyperparameters lists the latents on which the prior of a global latent depends.
func hyperparameters(g *model.Graph) (names []string) {
	seen := map[*model.Var]bool{}
	var visit func(inputs []*model.Var)
	visit = func(inputs []*model.Var) {
		for _, v := range inputs {
			if v.Role == model.Latent && !seen[v] {
				names = append(names, v.Name)
			} else if v.Role == model.Derived && !seen[v] {
				visit(v.Inputs)
			}
			seen[v] = true
		}
	}
	for _, v := range g.Vars() {
		if v.Role == model.Latent && !v.Shape().PerRow {
			visit(v.Inputs)
		}
	}
	return names
}
