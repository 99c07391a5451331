package models

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

const (
	// sampleRows is about the most rows on which the structure is chosen.
	sampleRows = 2000
	// growth is the most times by which the sample then grows at once.
	growth = 8
	// longRows is the length from which a table's rows get one start each, and a fit of a sample is worth saving.
	longRows = 50_000
	// typicalSweeps are taken before the rows that were left out come back.
	typicalSweeps = 200
)

// ladder takes a model of independent rows from a sample to all of them, by way of ever larger samples. The weights
// do most of their learning where a sweep is cheap, and few sweeps pass over all rows.
type ladder struct {
	ctx context.Context
	// share is the table as it was given, which may be a shard. data is the same, or all of it if it is short.
	share, data *table.Table
	options     vb.Options
	quadratic   bool // the cost is so in the sources
	rival       bool // an earlier start has given a fit of all rows, which one of a sample must not replace

	engine  *vb.Engine
	rows    *table.Table // the engine's
	stopped bool         // by the context or the limit on sweeps; the remaining steps then take no sweeps
}

// short reports whether a table is its own first sample.
func short(data *table.Table) bool { return data.AllRows() <= sampleRows*3/2 }

// sample returns about the given number of rows, or all if there are not many more.
func sample(data *table.Table, size int) *table.Table {
	if data.AllRows() > size*3/2 {
		data, _ = data.Sample(size)
	}
	return data
}

// learn runs stages, unless the ladder has been stopped.
func (l *ladder) learn(stages ...vb.Stage) error {
	if l.stopped {
		return nil
	}
	for i := range stages {
		stages[i].Tolerance = tolerance
	}
	l.share.Peers().Sum(nil) // processes hear of an interruption only at a sum, and a whole sample needs none
	finished, err := l.engine.Run(l.ctx, stages...)
	l.stopped = !finished
	return unlessInterrupted(l.ctx, err)
}

// unlessInterrupted drops an error that is only the end of the context.
func unlessInterrupted(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

// continueAs goes on with an engine of the given graph and rows, which starts from a posterior.
func (l *ladder) continueAs(g *model.Graph, rows *table.Table, p []vb.Block, o vb.Options) (loaded []string, err error) {
	next, err := vb.New(g, rows, o)
	if err != nil {
		return nil, err
	}
	next.Follow(l.engine)
	l.engine, l.rows = next, rows
	return next.Load(p), nil
}

// interim are the options of the engines before the last.
func (l *ladder) interim() vb.Options {
	o := l.options
	if o.Kernels = nil; l.rival || !l.slow() {
		o.Checkpoint = nil
	}
	return o
}

// climb learns the first sample, with any rows that were left out of it, and then larger ones.
func (l *ladder) climb() error {
	if l.rows == l.data || l.options.RowWeight != 0 {
		return nil
	}
	if err := l.learn(vb.Stage{Name: "typical rows", Sweeps: typicalSweeps}); err != nil || short(l.data) {
		return err
	}
	if err := l.step(sample(l.data, sampleRows).Whole()); err != nil {
		return err
	}
	return l.grow()
}

// grow learns on ever larger samples, the last of which is short of all the rows by the factor growth.
func (l *ladder) grow() error {
	var sizes []int
	for size := l.data.AllRows() / growth; size > l.rows.AllRows()*3/2; size /= growth {
		sizes = append(sizes, size)
	}
	for _, size := range slices.Backward(sizes) {
		if err := l.step(sample(l.data, size)); err != nil {
			return err
		}
	}
	return nil
}

// step learns on a sample.
func (l *ladder) step(rows *table.Table) error {
	if l.stopped {
		return nil
	}
	if rows.AllRows() != l.rows.AllRows() {
		p, err := l.attach(rows)
		if err != nil || l.stopped {
			return err
		}
		if _, err := l.continueAs(l.engine.Graph(), rows, p, l.interim()); err != nil {
			return err
		}
	}
	return l.learn(vb.Stage{Name: fmt.Sprintf("%d rows", rows.AllRows())})
}

// cutShort reports whether the context has ended, with too many rows left to bring in promptly.
func (l *ladder) cutShort() bool {
	return l.ctx.Err() != nil && l.slow() && l.rows != l.data
}

// slow reports whether bringing in all the rows takes too long to finish after an interruption.
func (l *ladder) slow() bool { return l.data.AllRows() > longRows && !l.quadratic }

// attach returns the posterior with more rows, whose latents are learned with the rest held. If that is cut short
// it stops the ladder.
func (l *ladder) attach(rows *table.Table) ([]vb.Block, error) {
	ctx := l.ctx
	if !l.slow() {
		ctx = context.WithoutCancel(ctx)
	}
	e, err := l.attachedEngine(ctx, rows)
	if err != nil {
		l.stopped = true
		return nil, unlessInterrupted(ctx, err)
	}
	return agreeing(e.Posterior(), rows), nil
}

func (l *ladder) attachedEngine(ctx context.Context, rows *table.Table) (*vb.Engine, error) {
	o := quiet(l.options)
	if o.RowWeight = 0; l.quadratic { // there is one optimum: a sweep for the variances and one for the means reach it
		o.HoldGlobals = true
		e, err := vb.New(l.engine.Graph(), rows, o)
		if err != nil {
			return nil, err
		}
		e.Load(slices.DeleteFunc(l.engine.Posterior(), func(b vb.Block) bool { return b.PerRow }))
		_, err = e.Run(ctx, vb.Stage{Name: "variances", Hold: []string{sourcesNode}, Sweeps: 1}, vb.Stage{Name: "means", Sweeps: 1})
		return e, err
	}
	effort, teacher := infer.Thorough, l.engine.Fit()
	if l.stopped || rows.AllRows() > longRows {
		effort = infer.Quick
	}
	if !short(l.rows) { // so that a row's start does not depend on the process that holds it
		teacher = teacher.Sample(sampleRows)
	}
	return infer.AttachWith(ctx, teacher, rows, infer.Options{Options: o, Effort: effort})
}

// agreeing gives all processes rank 0's precision wherever all rows share one.
func agreeing(p []vb.Block, rows *table.Table) []vb.Block {
	for i, b := range p {
		if b.Shared {
			p[i].Precision = table.Exchange(rows.Peers(), b.Precision)[0]
		}
	}
	return p
}

// attachedFit returns a fit with other rows in the place of its own.
func attachedFit(ctx context.Context, fit *vb.Fit, data *table.Table, o vb.Options) (*vb.Fit, error) {
	e, err := infer.Attach(ctx, fit, data, quiet(o))
	if err != nil {
		return nil, err
	}
	attached := e.Fit()
	agreeing(attached.Posterior, data)
	return attached, nil
}

// complete brings in all the rows, and runs the last stage with the caller's options, counting its sweeps from zero if
// asked to. If it is cut short before that, it returns the fit of the latest sample.
func (l *ladder) complete(r recipe, o vb.Options, recount bool) (*vb.Fit, error) {
	sampled := l.rows != l.data
	p, err := l.allRows()
	switch {
	case err != nil:
		return nil, err
	case p == nil && l.rival:
		return nil, l.ctx.Err()
	case p == nil:
		return finish(l.ctx, l.engine, r)
	case l.share != l.data:
		p = vb.TakeRows(p, l.data, l.share.Shard.Places)
	}
	if _, err := l.continueAs(l.engine.Graph(), l.share, p, r.stamping(o)); err != nil {
		return nil, err
	}
	if sampled && recount {
		l.engine.Recount()
	}
	return finish(l.ctx, l.engine, r)
}

// allRows returns the posterior with all rows, or nil if that is cut short.
func (l *ladder) allRows() ([]vb.Block, error) {
	switch {
	case l.rows == l.data:
		return l.engine.Posterior(), nil
	case l.cutShort():
		return nil, nil
	default:
		return l.attach(l.data)
	}
}
