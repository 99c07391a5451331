package models

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// recipe is what a fit remembers of the stock model that made it.
type recipe struct {
	Model    string   `json:"model"`
	Settings Settings `json:"settings"`
	// Unfinished is set if any start has stopped before the end of its plan.
	Unfinished *progress `json:"unfinished,omitempty"`
}

// progress is what was asked of a job, and how far each of its starts has come. A job is resumed by making the same
// choices again, with the costs of finished starts looked up. Format 1 saved only Asked and Exact.
type progress struct {
	Asked Settings `json:"asked"`
	Exact bool     `json:"plain,omitempty"`
	// Custom says that the settings had an Around, which cannot be saved.
	Custom   bool   `json:"custom,omitempty"`
	Rows     int    `json:"rows,omitempty"`
	Seed     uint64 `json:"seed,omitempty"`
	Restarts int    `json:"restarts,omitempty"`
	// OnlyStart, if set, is the seed of the one start that the job has.
	OnlyStart *uint64 `json:"onlyStart,omitempty"`

	Starts map[string]*start `json:"starts,omitempty"`
	// Best names the start that the fit itself comes from.
	Best string `json:"best,omitempty"`
}

// start is the outcome of one run so far.
type start struct {
	Candidate
	// Stopped is nil once the run has finished.
	Stopped *position `json:"stopped,omitempty"`
	// Its state is the fit that holds the recipe, or a small fit of its own, or is not kept.
	Own   bool   `json:"own,omitempty"`
	State []byte `json:"state,omitempty"`

	key string
}

// mostSavedRows is the most rows of a state that is saved inside another fit.
const mostSavedRows = 10_000

// job is all the starts that one call makes, and the best fit of all rows among them.
type job struct {
	progress
	ctx     context.Context
	stock   *Stock
	data    *table.Table
	options vb.Options

	best    *vb.Fit
	tried   []Candidate
	stopped bool  // a start has
	err     error // the first failure, which ends the job
}

func newJob(ctx context.Context, m *Stock, data *table.Table, s Settings, o vb.Options) *job {
	j := &job{ctx: ctx, stock: m, data: data, options: o}
	j.progress = progress{
		Asked: s, Exact: o.Tolerance == vb.Never, Custom: s.Around != nil, Rows: data.AllRows(),
		Seed: o.Seed, Restarts: o.Restarts, Starts: map[string]*start{},
	}
	j.options.Sweeps = cmp.Or(o.Sweeps, m.sweeps, engine.DefaultSweeps)
	j.options.Context = nil // a run that is interrupted still builds the engines of its last steps
	return j
}

// run makes the starts, and returns the best fit.
func (j *job) run() (*vb.Fit, error) {
	winner := j.choose()
	if j.err == nil && j.ctx.Err() == nil && winner.key != j.Best { // a resumed job has its cost, but not its fit
		delete(j.Starts, winner.key)
		j.best = nil
		j.tried = nil
		j.choose()
	}
	if j.err != nil || j.best == nil {
		return nil, cmp.Or(j.err, j.ctx.Err())
	}
	if !servedBy(j.best.Graph, j.options) {
		j.options.Notef("the kernels were generated for another structure, so the built-in loops ran")
	}
	return j.best, errors.Join(j.ctx.Err(), j.stamp(j.stopped || j.ctx.Err() != nil))
}

func (j *job) choose() *start {
	if j.Asked.Sources == 0 && j.stock.takes("sources") {
		return j.chooseSources()
	}
	winner := j.restarts(j.stock, j.data, j.Asked, 0)
	j.tried = []Candidate{winner.Candidate}
	return winner
}

// cheapest searches among candidates that are each learned to the end, one after another. They take all cores and
// processes in turn. If it fails, the result is an empty start.
func cheapest[T comparable](j *job, candidates []T, learn func(T) *start) (T, *start) {
	outcomes := map[T]*start{}
	winner, err := search[T]{threads: 1, advance: func(candidate T, _ int) (float64, error) {
		if j.err != nil {
			return 0, j.err
		}
		outcomes[candidate] = learn(candidate)
		return outcomes[candidate].Cost, j.err
	}}.run(j.ctx, candidates)
	if err != nil {
		j.err = cmp.Or(j.err, err)
		return candidates[0], &start{}
	}
	return winner, outcomes[winner]
}

// restarts returns the cheapest start of one model. Each attempt has seeds of its own.
func (j *job) restarts(m *Stock, data *table.Table, s Settings, attempt int) *start {
	count := j.Restarts
	if count == 0 && short(data) && !j.Exact {
		count = m.restarts
	}
	var seeds []uint64
	for restart := range max(count, 1) {
		seeds = append(seeds, rand.NewPCG(j.Seed+uint64(attempt), uint64(restart)).Uint64())
	}
	if j.OnlyStart != nil {
		seeds = []uint64{*j.OnlyStart}
	} else if m.Plan == nil { // vb.Learn makes the restarts
		seeds = []uint64{j.Seed + uint64(attempt)}
	}
	_, winner := cheapest(j, seeds, func(seed uint64) *start { return j.start(m, data, s, seed) })
	return winner
}

func startKey(m *Stock, data *table.Table, s Settings, seed uint64) string {
	return fmt.Sprintf("%s %v, %d rows, seed %d", m.Name, s.List(), data.AllRows(), seed)
}

// start takes one run from where it had stopped, if anywhere, to its end.
func (j *job) start(m *Stock, data *table.Table, s Settings, seed uint64) *start {
	key := startKey(m, data, s, seed)
	earlier := cmp.Or(j.Starts[key], &start{Stopped: &position{}})
	if earlier.Stopped == nil {
		return earlier
	}
	o := j.options
	o.Seed = seed
	if m != j.stock {
		o = quiet(o)
	}
	r := newRun(j.ctx, m, data, s, o)
	r.exact = j.Exact && m == j.stock
	r.options.Checkpoint = nil
	if o.Checkpoint != nil && data == j.data {
		r.options.Checkpoint = func(f *vb.Fit) error { return j.checkpoint(key, r, f) }
	}
	fit, err := r.complete(*earlier.Stopped)
	if fit == nil {
		j.err = cmp.Or(err, j.ctx.Err())
		return &start{}
	}
	j.stopped = j.stopped || r.stopped != nil
	outcome := j.record(key, r, fit, r.stopped)
	for _, other := range j.Starts { // the states of the others would fill the memory, and can be reached again
		if other.Stopped != nil && other.key != j.Best && j.ctx.Err() == nil {
			other.Stopped.fit = nil
		}
	}
	return outcome
}

// record notes how far a run has come, and keeps its fit if that is the best. More rows come before a lower cost.
func (j *job) record(key string, r *Run, fit *vb.Fit, stopped *position) *start {
	outcome := &start{key: key, Stopped: stopped}
	outcome.Candidate = Candidate{r.Settings, fit.Data.AllRows(), fit.Cost, fit.Sweeps(), fit.Converged}
	if !r.counted() {
		outcome.Sweeps = 0
	}
	j.Starts[key] = outcome
	if r.stock != j.stock || r.Data != j.data {
		return outcome
	}
	if j.best == nil || key == j.Best ||
		cmp.Or(cmp.Compare(j.best.Data.AllRows(), outcome.Rows), cmp.Compare(fit.Cost, j.best.Cost)) < 0 {
		j.best = fit
		j.Best = key
	}
	return outcome
}

// checkpoint saves the best fit so far, while a run is in the given state.
func (j *job) checkpoint(key string, r *Run, state *vb.Fit) error {
	at := r.positionWith(state)
	j.record(key, r, state, at)
	err := j.stamp(true)
	if err == nil {
		err = j.options.Checkpoint(j.best)
	}
	at.fit = nil
	if j.best == state {
		j.best = nil
	}
	return err
}

// stamp writes the recipe into the best fit.
func (j *job) stamp(unfinished bool) (err error) {
	r := recipe{Model: j.stock.Name, Settings: j.Starts[j.Best].Settings}
	if unfinished {
		r.Unfinished = &j.progress
	}
	for _, s := range j.Starts {
		s.State = nil
		s.Own = s.Stopped != nil && s.Stopped.fit == j.best
		if !unfinished || s.Own || s.Stopped == nil || s.Stopped.fit == nil {
			continue
		}
		if state := *s.Stopped.fit; state.Data.Shard == nil && state.Data.Rows() <= mostSavedRows {
			var file bytes.Buffer
			state.Recipe = nil
			if err := state.Write(&file); err != nil {
				return err
			}
			s.State = file.Bytes()
		}
	}
	j.best.Recipe, err = json.Marshal(r)
	return err
}

// adopt takes over the starts that a fit's recipe holds. It returns the most sweeps that a stopped one has taken.
func (j *job) adopt(fit *vb.Fit, saved progress) (sweeps int, err error) {
	j.progress = saved
	j.best = fit
	if saved.Starts[saved.Best] == nil || slices.Contains(slices.Collect(maps.Values(saved.Starts)), nil) {
		return 0, errors.New("the fit's recipe is damaged")
	}
	for key, s := range saved.Starts {
		s.key = key
		if s.Stopped == nil {
			continue
		}
		sweeps = max(sweeps, s.Sweeps)
		if s.Own {
			s.Stopped.fit = fit
		} else if s.State != nil && err == nil {
			s.Stopped.fit, err = vb.Read(bytes.NewReader(s.State), int64(len(s.State)))
		}
	}
	return sweeps, err
}
