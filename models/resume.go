package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// A Change tells [Resume] what a fit is to go on with. Whatever is not given stays the fit's own.
type Change func(*target)

// WithData gives the rows to learn.
func WithData(data *table.Table) Change { return func(t *target) { t.data = data } }

// WithGraph gives the graph to learn, for a fit that no stock model made. It may have other priors, more nodes and
// other groups than the fit's.
func WithGraph(g *model.Graph) Change { return func(t *target) { t.graph = g } }

// WithStock names the stock model that the fit must be of, and the settings that it must have. A plan that was stopped
// early needs the Settings.Around that it began with; without that, it goes on from its last step.
func WithStock(name string, s Settings) Change {
	return func(t *target) { t.stock, t.settings = name, s }
}

type target struct {
	data     *table.Table
	graph    *model.Graph
	stock    string
	settings Settings
}

// Resume continues any fit, for at most [vb.Options.Sweeps] more sweeps. With its own rows and model it goes on from
// the step that it had reached, and ends as an unbroken fit would. Otherwise learning starts from its weights.
func Resume(ctx context.Context, fit *vb.Fit, o vb.Options, changes ...Change) (*vb.Fit, error) {
	if err := fits.Variational(fit); err != nil {
		return nil, err
	}
	var to target
	for _, change := range changes {
		change(&to)
	}
	r, err := recipeOf(fit)
	if err == nil {
		err = to.check(fit, r, o)
	}
	if err == nil && to.data != nil {
		to.data, err = preparedFor(fit, to.data, o)
	}
	if err != nil {
		return nil, err
	}
	if o.Restarts > 1 && (r.Unfinished == nil || r.Unfinished.Restarts != o.Restarts) {
		o.Notef("a resumed fit keeps the starts that it was given")
	}
	fit = new(*fit)
	fit.Interrupted = false
	o.Family = fit.Family
	o.Method = cmp.Or(o.Method, fit.Method)
	if to.data == nil || fits.LearnedFrom(fit, to.data) {
		to.data = fit.Data
	}
	if r.Model != "" {
		return resumeStock(ctx, fit, r, to, o)
	}
	g := cmp.Or(to.graph, fit.Graph)
	if to.data == fit.Data && g.Equal(fit.Graph) {
		return fits.From(engine.Resume(ctx, &fit.Snapshot, o.ForEngine()))
	}
	o.Notef(fromWeights)
	if !sameShapes(fit.Graph, g) {
		return fits.From(engine.LearnFrom(ctx, &fit.Snapshot, g, to.data, o.ForEngine()))
	}
	fit.Graph = g
	if fit, err = withRows(ctx, fit, to.data, o); err != nil {
		return nil, err
	}
	return fits.From(engine.Resume(ctx, &fit.Snapshot, o.ForEngine()))
}

const fromWeights = "the data or the model differ from the fit's, so learning starts from its weights"

// check refuses to continue a fit as something that it is not.
func (to target) check(fit *vb.Fit, r recipe, o vb.Options) error {
	switch {
	case (to.stock != "" || to.graph != nil) && to.stock != r.Model:
		return fmt.Errorf("it is a fit of %s, not of %s",
			cmp.Or(r.Model, "a model file"), cmp.Or(to.stock, "this model file"))
	case o.Family != "" && o.Family != fit.Family:
		return fmt.Errorf("its posterior is %s, not %s", fit.Family, o.Family)
	case o.Sweeps < 0:
		return errors.New("the number of sweeps cannot be negative")
	case !r.Settings.has(to.settings):
		return fmt.Errorf("its structure is %s %v", r.Model, r.Settings.List())
	case to.graph == nil:
		return nil
	case fit.Graph.Sequence != to.graph.Sequence:
		return fmt.Errorf("its sequence column is %q, not %q", fit.Graph.Sequence, to.graph.Sequence)
	}
	for _, v := range fit.Graph.Vars() {
		if v.Random() && to.graph.Var(v.Name) == nil {
			return fmt.Errorf("it has a node %q, and this model has none", v.Name)
		}
	}
	return nil
}

func resumeStock(ctx context.Context, fit *vb.Fit, r recipe, to target, o vb.Options) (*vb.Fit, error) {
	m, err := find(r.Model)
	if err != nil {
		return nil, err
	}
	r.Settings.Around = to.settings.Around
	j := newJob(ctx, m, to.data, r.Settings, o)
	j.OnlyStart = &fit.Seed
	saved, taken := r.Unfinished, fit.Sweeps()
	switch {
	case saved != nil && saved.Starts != nil && saved.appliesTo(fit, j):
		taken, err = j.adopt(fit, *saved)
		if err == nil && !saved.Asked.has(to.settings) { // what the job had left open is now given
			j.Asked = r.Settings
			j.OnlyStart = &fit.Seed
			j.only(fit, j.Starts[j.Best])
		}
	case saved != nil && saved.inStartUp(m) && !saved.Custom && !j.Custom:
		j.Asked = saved.Asked
		j.Asked.Sources = r.Settings.Sources
		j.Exact = saved.Exact
		if to.data != fit.Data {
			o.Notef("the data differ from the fit's, which stopped too early to start from, so learning starts again")
			taken = 0
		}
	default:
		taken, err = j.startFrom(fit)
	}
	if err != nil {
		return nil, err
	}
	j.Asked.Around = to.settings.Around
	if o.Sweeps > 0 || taken >= j.options.Sweeps { // otherwise the default limit is that of the whole fit
		j.options.Sweeps += taken
	}
	return j.run()
}

// appliesTo reports whether a job has the rows and priors of the one that was saved. A fit of a sample shows that by
// its graph, which holds the mean and sd of every column.
func (saved *progress) appliesTo(fit *vb.Fit, j *job) bool {
	own := j.data == fit.Data
	if saved.Rows != j.data.AllRows() || !own && fit.Data.AllRows() == saved.Rows {
		return false
	}
	if own && !saved.Custom && !j.Custom {
		return true
	}
	g, err := build(j.stock, j.data, j.Asked)
	return err == nil && g.Equal(fit.Graph)
}

// inStartUp reports whether the best start has stopped within a model's own steps, as all unfinished ones of
// format 1 had.
func (saved *progress) inStartUp(m *Stock) bool {
	best := saved.Starts[saved.Best]
	return best == nil || best.Stopped != nil && stepNamed(m.Plan, best.Stopped.Step) >= 0
}

// startFrom makes a fit the job's one start, with its own priors. It returns the sweeps that this has taken.
func (j *job) startFrom(fit *vb.Fit) (sweeps int, err error) {
	at := &position{Step: learning.Name, Settings: j.Asked, Final: true, fit: fit}
	if j.Custom {
		j.options.Notef("continuing with the priors that the fit holds")
	}
	if j.data != fit.Data {
		j.options.Notef(fromWeights)
	}
	switch {
	case j.data == fit.Data:
		if stepNamed(j.stock.Plan, fit.Stage()) >= 0 && j.stock.countSources != nil {
			at.Step = fit.Stage()
		}
	case j.stock.Plan != nil && !fit.Graph.HasDelays() && j.data.AllRows() > max(longRows, fit.Data.AllRows()):
		at = &position{Step: largerSamples.Name, Settings: j.Asked, fit: fits.Afresh(fit)}
	default:
		if at.fit, err = withRows(j.ctx, fit, j.data, j.options); err != nil {
			return 0, err
		}
		j.data = at.fit.Data
	}
	j.only(fit, &start{Stopped: at})
	return at.fit.Sweeps(), nil
}

// only leaves the job with the one start that a fit comes from.
func (j *job) only(fit *vb.Fit, s *start) {
	j.Best = startKey(j.stock, j.data, j.Asked, fit.Seed)
	s.key = j.Best
	j.Starts = map[string]*start{j.Best: s}
}

// withRows returns a fit as a starting point, with other rows in the place of its own.
func withRows(ctx context.Context, fit *vb.Fit, data *table.Table, o vb.Options) (*vb.Fit, error) {
	o.Seed = fit.Seed
	e, err := infer.Attach(ctx, fit, data, quiet(o))
	if err != nil {
		return nil, err
	}
	attached := fits.Afresh(fits.Of(e))
	agreeing(attached.Posterior, data)
	return attached, nil
}

// has reports whether the settings include all that are set in others.
func (s Settings) has(others Settings) bool {
	return !slices.ContainsFunc(others.List(), func(one Setting) bool { return !slices.Contains(s.List(), one) })
}

func sameShapes(a, b *model.Graph) bool {
	first, errA := a.Fingerprint()
	second, errB := b.Fingerprint()
	return errA == nil && errB == nil && first == second
}
