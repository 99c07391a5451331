package models

import (
	"context"
	"fmt"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb/infer"
)

// Every plan ends with these three steps. The weights do most of their learning on samples, where a sweep is cheap.
var (
	largerSamples = Step{Name: largerSamplesName, Do: learnSamples, When: func(r *Run) bool {
		return sampled(r) && !short(r.Data) && !r.exact && !condensed(r) && !r.engine.Graph().HasDelays()
	}}
	allRows  = Step{Name: "all rows", Do: takeAllRows, When: func(r *Run) bool { return !r.at.Final }}
	learning = Step{Name: "learning", Do: settle, When: running}
)

// errorBars corrects a settled fit's error bars.
var errorBars = Step{Name: "error bars", When: running, Do: func(r *Run) error {
	if _, err := r.engine.Evaluate(); err != nil { // a restored engine has not yet taken a sweep
		return err
	}
	return r.engine.Assess(r.ctx, &r.fit.Snapshot)
}}

const (
	largerSamplesName = "larger samples"
	// sampleRows is about the most rows on which the structure is chosen.
	sampleRows = 2000
	// growth is the most times by which the sample then grows at once.
	growth = 8
	// longRows is the length from which a table's rows get one start each, and a fit of a sample is worth saving.
	longRows = 50_000
)

// The conditions of steps.
func running(r *Run) bool   { return r.stopped == nil }
func sampled(r *Run) bool   { return r.rows != nil && r.rows.AllRows() != r.Data.AllRows() }
func condensed(r *Run) bool { return r.at.RowWeight != 0 }

// short reports whether a table is its own first sample.
func short(data *table.Table) bool { return data.AllRows() <= sampleRows*3/2 }

// sample returns about the given number of rows, or all if there are not many more.
func sample(data *table.Table, size int) *table.Table {
	if data.AllRows() > size*3/2 {
		data, _ = data.Sample(size)
	}
	return data
}

// quadratic reports whether the cost is so in the sources, which then have one optimum.
func (r *Run) quadratic() bool { return r.stock.linearGaussian && r.Settings.Around == nil }

// slow reports whether bringing in all the rows takes too long to finish after an interruption.
func (r *Run) slow() bool { return r.Data.AllRows() > longRows && !r.quadratic() }

// learnSamples settles on ever larger samples, the last of which is short of all the rows by the factor growth.
func learnSamples(r *Run) error {
	samples := []*table.Table{sample(r.Data, sampleRows).Whole()}
	for size := r.Data.AllRows() / growth; size > sampleRows*3/2; size /= growth {
		samples = slices.Insert(samples, 1, sample(r.Data, size))
	}
	for _, rows := range samples {
		if running(r) && rows.AllRows() > r.rows.AllRows() {
			p, err := r.attach(r.ctx, rows)
			if err == nil {
				_, err = r.use(r.engine.Graph(), rows, p)
			}
			if err != nil {
				return err
			}
		}
		if rows.AllRows() != r.rows.AllRows() {
			continue
		}
		if err := r.learn(Step{Name: fmt.Sprintf("%d rows", rows.AllRows())}); err != nil {
			return err
		}
	}
	return nil
}

// takeAllRows moves to the run's own table. If that is slow and the context ends, the run stays on its sample.
func takeAllRows(r *Run) (err error) {
	if r.engine == nil {
		return errNotStarted
	}
	var p []engine.Block
	switch {
	case sampled(r):
		p, err = r.attach(r.ctx, r.Data)
		if r.ctx.Err() != nil && !r.slow() {
			r.stop()
			p, err = r.attach(context.WithoutCancel(r.ctx), r.Data)
		}
	case r.Data.Shard != nil && r.rows.Shard == nil:
		p = engine.TakeRows(r.engine.Posterior(), r.rows, r.Data.Shard.Places)
	default:
		p = r.engine.Posterior()
	}
	if err != nil {
		return err
	}
	counted := r.counted()
	r.at.Final = true
	r.at.RowWeight = 0
	if _, err = r.use(r.engine.Graph(), r.Data, p); err == nil && !counted {
		r.engine.Recount()
	}
	return err
}

// attach returns the posterior with other rows, whose latents are learned with the rest held.
func (r *Run) attach(ctx context.Context, rows *table.Table) ([]engine.Block, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	o := infer.Options{Options: quiet(r.options)}
	fit := fits.Of(r.engine)
	if r.quadratic() { // a sweep for the variances and one for the means reach the optimum
		held := o.ForEngine()
		held.HoldGlobals = true
		e, err := engine.New(fit.Graph, rows, held)
		if err != nil {
			return nil, err
		}
		e.Load(slices.DeleteFunc(fit.Posterior, func(b engine.Block) bool { return b.PerRow }))
		variances := engine.Stage{Name: "variances", Hold: []string{sourcesNode}, Sweeps: 1}
		_, err = e.Run(ctx, variances, engine.Stage{Name: "means", Sweeps: 1})
		return agreeing(e.Posterior(), rows), err
	}
	switch independent := !fit.Graph.HasDelays(); {
	case !independent && !running(r):
		o.Effort = infer.StartOnly
	case !independent || !running(r) || rows.AllRows() > longRows:
		o.Effort = infer.Quick
	}
	if !fit.Graph.HasDelays() && !short(r.rows) { // so that a row's start does not depend on the process that holds it
		fit.Snapshot = *engine.Sample(&fit.Snapshot, sampleRows)
	}
	e, err := infer.AttachWith(ctx, fit, rows, o)
	if err != nil {
		return nil, err
	}
	return agreeing(e.Posterior(), rows), nil
}

// agreeing gives all processes rank 0's precision wherever all rows share one.
func agreeing(p []engine.Block, rows *table.Table) []engine.Block {
	for i, b := range p {
		if b.Shared {
			p[i].Precision = frame.Exchange(rows.Peers(), b.Precision)[0]
		}
	}
	return p
}

// settle learns until the cost has settled. A model without a plan is also started here, as any graph is.
func settle(r *Run) (err error) {
	switch {
	case r.engine != nil:
		r.fit, err = fits.From(r.engine.Complete(r.ctx, engine.Stage{Name: r.at.Step, Tolerance: r.stock.tolerance}))
	case r.fit != nil:
		r.fit, err = fits.From(engine.Resume(r.ctx, &r.fit.Snapshot, r.engineOptions(r.fit.Graph)))
	default:
		var g *model.Graph
		if g, err = build(r.stock, r.Data, r.Settings); err == nil {
			r.at.Final = true
			r.fit, err = fits.From(engine.Learn(r.ctx, g, r.Data, r.engineOptions(g)))
		}
	}
	if err == nil && !r.fit.Converged {
		r.stop()
	}
	return err
}
