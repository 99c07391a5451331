package engine

import (
	"context"
	"math"

	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Description is a node's posterior, with an array of quantiles for each probability.
type Description struct {
	Marginal
	Quantiles [][]float64
	// draws holds one draw after another, if the node was described from draws.
	draws []float64
}

// Describe finds the posteriors of the named nodes. What has no closed form in a global value comes from joint draws
// of the latents, and so agrees with [Draw].
func Describe(f *Snapshot, names []string, probabilities []float64, o Options) ([]Description, error) {
	if err := sampling.CheckProbabilities(probabilities); err != nil {
		return nil, err
	}
	e, err := Restore(f, o)
	if err != nil {
		return nil, err
	}
	marginals, err := e.Marginals(names...)
	if err == nil && f.Response != nil {
		err = f.Response.apply(e, names, marginals)
	}
	if err != nil {
		return nil, err
	}
	found := make([]Description, len(names))
	for i, name := range names {
		if found[i], err = f.refine(e.context(), e, f.Graph.Var(name), marginals[i], probabilities); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// refine adds the quantiles to a node's marginal, and replaces a global mean and sd that are not exact.
func (f *Snapshot) refine(
	ctx context.Context, e *Engine, v *model.Var, m Marginal, probabilities []float64,
) (d Description, err error) {
	exact, closed := true, true
	if !v.Shape().PerRow {
		p := sampling.NewPosterior(nil)
		gaussian := !f.Response.skews(sampling.Sources(v))
		exact = gaussian && p.HasExactMoments(v)
		closed = gaussian && p.HasClosedForm(v)
	}
	if !exact || !closed && len(probabilities) > 0 {
		if d, err = f.describeByDraws(ctx, v, probabilities); err != nil {
			return d, err
		}
	}
	if exact {
		d.Marginal = m
	}
	if closed {
		d.Quantiles, err = e.quantiles(ctx, v, m, f.Response, probabilities)
	}
	return d, err
}

// Describe gives the posterior of a node that has a value for each row, with an array of quantiles for each
// probability. The response, which may be nil, corrects a node that follows from global latents and inputs alone.
func (e *Engine) Describe(
	ctx context.Context, v *model.Var, r *Response, probabilities []float64,
) (m Marginal, quantiles [][]float64, err error) {
	marginals, err := e.marginals(func(view *View) { view.correctFor(v, r) }, []string{v.Name})
	if err != nil {
		return m, nil, err
	}
	quantiles, err = e.quantiles(ctx, v, marginals[0], r, probabilities)
	return marginals[0], quantiles, err
}

func (v *View) correctFor(node *model.Var, r *Response) {
	if sampling.FollowsGlobals(node) {
		v.Correct(r)
	}
}

// quantiles finds those of a node that has the given marginal. A global node must have them in closed form.
func (e *Engine) quantiles(
	ctx context.Context, v *model.Var, m Marginal, r *Response, probabilities []float64,
) ([][]float64, error) {
	global := !v.Shape().PerRow
	if len(probabilities) == 0 || v.Role == model.Latent || global && sampling.NewPosterior(nil).IsGaussian(v) {
		return sampling.Gaussian(m.Mean, m.SD, probabilities), nil
	}
	var q *sampling.Quantiles
	parameters, err := e.Query(func(view *View) []*expr.Expr {
		view.correctFor(v, r)
		q = sampling.NewPosterior(view).Value(v, probabilities)
		switch {
		case q == nil:
			return nil
		case global:
			return []*expr.Expr{q.Parameters()}
		}
		return []*expr.Expr{q.Parameters().Spread()}
	})
	if err != nil || q == nil {
		return sampling.Gaussian(m.Mean, m.SD, probabilities), err
	}
	o := sampling.Options{Seed: e.options.Seed, Threads: e.options.Threads, Path: e.options.Path, Bare: e.options.Bare}
	found, err := q.Find(ctx, parameters[0], o)
	sampling.KeepKnown(found, m.Mean, m.SD)
	return found, err
}

// Exp gives the mean and sd of exp(x). Those are lognormal unless x was drawn.
func (d Description) Exp() (m Marginal) {
	if d.draws != nil {
		values := make([]float64, len(d.draws))
		for i, x := range d.draws {
			values[i] = math.Exp(x)
		}
		return describeSample(values, len(d.Mean), nil).Marginal
	}
	for i, sd := range d.SD {
		mean := math.Exp(d.Mean[i] + sd*sd/2)
		m.Mean = append(m.Mean, mean)
		m.SD = append(m.SD, mean*math.Sqrt(math.Expm1(sd*sd)))
	}
	return m
}
