package infer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// Effort is how hard the latents of new rows are sought.
type Effort int

// The efforts.
const (
	// Thorough tries several starts for each row, and more for a row that fits badly or whose starts end apart.
	Thorough Effort = iota
	// Quick tries one start, and stops sooner.
	Quick
	// StartOnly takes three steps from the nearest training row, which gives the precisions too.
	StartOnly
)

// Options control the use of a fit. The zero value is the default. Of the engine's options, the family of the
// posterior is always the fit's.
type Options struct {
	vb.Options
	Effort Effort
	// Quantiles are the probabilities at which an estimate's quantiles are wanted.
	Quantiles []float64
}

func samplingOptions(o vb.Options) sampling.Options {
	return sampling.Options{Seed: o.Seed, Threads: parallel.Cores(o.Threads), Path: o.Path, Bare: o.Bare}
}

// schedule is what an effort comes to.
type schedule struct {
	starts, mostStarts int
	steps              int     // of one row's search
	tolerance          float64 // nats a step, for one row
	sweeps             int     // of a model whose rows are linked
}

var schedules = map[Effort]schedule{
	Thorough:  {starts: 2, mostStarts: candidates + 1, steps: 200, tolerance: 1e-7, sweeps: 2000},
	Quick:     {starts: 1, mostStarts: 1, steps: 20, tolerance: 1e-2, sweeps: 50},
	StartOnly: {starts: 1, mostStarts: 1, steps: 3, tolerance: 1e-2},
}

const (
	// batchRows is the number of rows that are worked on at once.
	batchRows = 1 << 14
	// sameMinimum is the difference of cost, in nats, within which two searches have found the same minimum.
	sameMinimum = 0.01
	// poorFit is the mean square of a row's standardised residuals above which it is tried again.
	poorFit = 1
	// blendTolerance ends a search whose result is one of several that are averaged, in nats a step.
	blendTolerance = 1e-4
	// linkedTolerance ends the sweeps of linked rows, in nats a sweep for each value.
	linkedTolerance = 1e-7
)

// Attach returns an engine on new rows, in which the fit's global posterior is held and the rows' latents are
// learned. Unless latents are read at a lag, each row is solved by itself. If the fit has delays, the engine has the
// rows in time order.
func Attach(ctx context.Context, fit *vb.Fit, data *table.Table, o vb.Options) (*vb.Engine, error) {
	return AttachWith(ctx, fit, data, Options{Options: o})
}

// AttachWith is [Attach] with a choice of effort.
func AttachWith(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (*vb.Engine, error) {
	a, err := newAttacher(fit, o)
	if err != nil {
		return nil, err
	}
	data, _, err = prepare(fit, data, Options{})
	if err != nil {
		return nil, err
	}
	return a.attach(ctx, data, 0)
}

// attacher holds what all batches of rows share.
type attacher struct {
	fit     *vb.Fit
	options vb.Options
	schedule
	library *library // made when it is first needed
}

func newAttacher(fit *vb.Fit, o Options) (*attacher, error) {
	if err := fits.Variational(fit); err != nil {
		return nil, err
	}
	s, known := schedules[o.Effort]
	if !known {
		return nil, fmt.Errorf("there is no effort %d", o.Effort)
	}
	if err := sampling.CheckProbabilities(o.Quantiles); err != nil {
		return nil, err
	}
	o.Family = fit.Family
	o.Checkpoint = nil
	return &attacher{fit: fit, options: o.Options, schedule: s}, nil
}

// hold returns an engine with the fit's global posterior, and nothing learned of the rows.
func (a *attacher) hold(ctx context.Context, data *table.Table) (*vb.Engine, error) {
	o := a.options.ForEngine()
	o.Context = ctx
	o.HoldGlobals = true
	e, err := engine.New(a.fit.Graph, data, o)
	if err != nil {
		return nil, err
	}
	loaded := e.Load(globalBlocks(a.fit))
	for _, b := range e.Structure() {
		if !b.PerRow && !slices.Contains(loaded, b.Nodes[0]) {
			return nil, fmt.Errorf("the fit's posterior does not match node %q", b.Nodes[0])
		}
	}
	return e, ctx.Err()
}

// start returns an engine whose rows are at their first starts. The batch begins at the given row of the whole
// table. The starts are nil if the rows have no latents.
func (a *attacher) start(ctx context.Context, data *table.Table, first int) (*vb.Engine, *starts, error) {
	e, err := a.hold(ctx, data)
	if err != nil {
		return nil, nil, err
	}
	blocks := slices.DeleteFunc(e.Structure(), func(b engine.Block) bool { return !b.PerRow })
	if len(blocks) == 0 {
		return e, nil, nil
	}
	s, err := a.newStarts(ctx, blocks, data, first)
	if err != nil {
		return nil, nil, err
	}
	return e, s, s.set(e)
}

// attach learns the rows of a batch.
func (a *attacher) attach(ctx context.Context, data *table.Table, first int) (*vb.Engine, error) {
	switch e, s, err := a.start(ctx, data, first); {
	case err != nil || s == nil:
		return e, err
	case s.linked:
		return e, a.learnLinked(ctx, e, s)
	default:
		return e, a.learnApart(ctx, e, s)
	}
}

func (a *attacher) learnLinked(ctx context.Context, e *vb.Engine, s *starts) error {
	if s.allTrained() {
		e.Load(a.fit.Posterior)
	}
	if a.sweeps == 0 {
		return nil
	}
	_, err := e.Run(ctx, engine.Stage{Name: "new rows", Sweeps: a.sweeps, Tolerance: linkedTolerance})
	return err
}

func (a *attacher) learnApart(ctx context.Context, e *vb.Engine, s *starts) error {
	solver, err := e.NewRowSolver(a.tolerance)
	if err != nil {
		return err
	}
	rows := s.data.Rows()
	costs, doubtful := slices.Repeat([]float64{math.Inf(1)}, rows), make([]bool, rows)
	for start := range a.mostStarts {
		if start == a.starts {
			if err := doubtPoorFits(e, doubtful); err != nil {
				return err
			}
		}
		for from := 0; from < rows; from += batchRows {
			var searches []engine.RowStart
			for row := from; row < min(from+batchRows, rows); row++ {
				if start < a.starts || doubtful[row] {
					searches = append(searches, engine.RowStart{Row: row, Bar: costs[row] - a.tolerance})
				}
			}
			s.fill(searches, start)
			found, err := solver.Solve(ctx, searches, a.steps)
			if err != nil {
				return err
			}
			for i, cost := range found {
				row := searches[i].Row
				doubtful[row] = doubtful[row] || start > 0 && !(math.Abs(cost-costs[row]) < sameMinimum)
				costs[row] = min(costs[row], cost)
			}
		}
	}
	if row := slices.Index(costs, math.Inf(1)); row >= 0 {
		return errNotFinite(s.first + row)
	}
	return nil
}

func errNotFinite(row int) error {
	return fmt.Errorf("row %d: its cost is not finite; check it for a value that is far out of range", row+1)
}

// doubtPoorFits marks the rows whose residuals are larger than the model expects.
func doubtPoorFits(e *vb.Engine, doubtful []bool) error {
	excess, err := e.Query(func(v *vb.View) []*expr.Expr {
		total := v.Builder().Const(0)
		for _, node := range withRole(e.Graph(), model.Observed) {
			if classes(node) == 0 {
				e := explain(v, node)
				each := v.Moments(node).Mean.Sub(e.mean).Square().Div(e.variance.Add(e.noise)).Plus(-poorFit)
				total = total.Add(each.Mul(v.Seen(node)).Sum())
			}
		}
		return []*expr.Expr{total.Spread()}
	})
	if err != nil {
		return err
	}
	for row, x := range excess[0] {
		doubtful[row] = doubtful[row] || x > 0
	}
	return nil
}

// globalBlocks lists the blocks of a fit's posterior that do not belong to its rows.
func globalBlocks(fit *vb.Fit) []engine.Block {
	return slices.DeleteFunc(slices.Clone(fit.Posterior), func(b engine.Block) bool { return b.PerRow })
}

func withRole(g *model.Graph, role model.Role) []*model.Var {
	return slices.DeleteFunc(slices.Clone(g.Vars()), func(v *model.Var) bool { return v.Role != role })
}
