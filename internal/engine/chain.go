package engine

import (
	"context"
	"fmt"

	"example.com/ensemble/internal/band"
	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

// MaxBand is the most earlier unknowns to which a joint posterior ties a row. The work grows with its square.
const MaxBand = 4096

// chain serves a block that is read at a lag. Its rows are coupled, so its covariance is found before a pass and its
// gradients are gathered after it.
type chain struct {
	engine     *Engine
	block      *block
	form       posterior.Tied
	covariance field
	parts      []chainPart
	solver     posterior.Solver // nil until it is needed
	t          float64          // the length of the step to the precision that is factorised
}

// chainPart holds the derivatives that the rows have for the row lag before them.
type chainPart struct {
	lag              int
	gradient, target field
}

// read returns the block at each lag that the graph uses.
func (c *chain) read(v *View, mean field) *posterior.Belief {
	b := c.block
	if !b.independent && b.lag*b.size > MaxBand {
		panic(expr.SizeError(fmt.Sprintf("its lag of %d times its %d unknowns a row is over %d, "+
			"the most for a joint posterior; use a diagonal one", b.lag, b.size, MaxBand)))
	}
	q := &posterior.Belief{Form: c.form, Lags: v.paths.lagsOf(b)}
	for _, lag := range q.Lags {
		q.Means = append(q.Means, v.readLagged(b.vars[0].Name+" mean", mean, lag))
		q.Covariances = append(q.Covariances, v.readLagged(b.vars[0].Name+" covariance", c.covariance, lag))
	}
	q.Moments = c.form.Moments(q.Lags, q.Means, q.Covariances)
	return q
}

// collect makes a program store the derivatives for the nth lag. Those for the row itself go straight to the learner.
func (c *chain) collect(p *tile.Runner, n, lag int, gradient, target *expr.Expr) {
	e, l := c.engine, c.engine.learner
	target = target.Slice(0, c.form.Reach(lag))
	part := chainPart{lag, e.meanField(&l.trialGradient, c.block), e.precisionField(&l.trialStep, c.block)}
	if n > len(c.parts) {
		grid := e.data.rowGrid
		c.parts = append(c.parts, chainPart{lag, newField(grid, gradient.Size()), newField(grid, target.Size())})
	}
	if n > 0 {
		part = c.parts[n-1]
	}
	part.gradient.write(p, gradient)
	part.target.write(p, target)
}

// gather adds to a tile's gradient and target what later rows have for it, and turns the target into a step from the
// precision on trial.
func (c *chain) gather(tile int, gradient, precision, target []float64) {
	for _, part := range c.parts {
		from, shift := c.engine.data.shifted(tile, part.lag)
		c.add(gradient, part.gradient.at(from), shift)
		c.add(target, part.target.at(from), shift)
	}
	c.solver.Lift(tile, precision)
	c.solver.Step(precision, target, c.block.pace(c.engine.learner.pace))
	c.pad(tile, target, 0)
}

func (c *chain) add(to, from []float64, shift int) {
	to = to[:len(from)]
	if shift == 0 {
		c.engine.path.Axpy(to, to, 1, from)
	} else {
		addShifted(to, from, shift)
	}
}

// load writes a tile of the precision that is to be factorised.
func (c *chain) load(tile int, rows []float64) {
	e := c.engine
	precision := e.precisionField(&e.precision, c.block).at(tile)
	if c.t == 0 {
		copy(rows, precision)
	} else {
		e.path.Axpy(rows, precision, c.t, e.precisionField(&e.learner.step, c.block).at(tile))
	}
	c.pad(tile, rows, 1)
}

// pad gives the lanes past the last row the given diagonal, and no ties.
func (c *chain) pad(tile int, rows []float64, diagonal float64) {
	for lane := lanes - 1; lane >= 0 && lane*c.engine.data.tiles+tile >= c.engine.data.rows; lane-- {
		for at := lane; at < len(rows); at += lanes {
			rows[at] = 0
		}
		for i := range c.block.size {
			rows[c.block.diagonalAt(i)*lanes+lane] = diagonal
		}
	}
}

// tiled is a per-row field as a solver takes it.
func (f field) tiled() band.Tiled {
	from, _ := f.layout.bounds(0)
	return band.Tiled{Values: (*f.vector)[from+f.offset:], Stride: f.layout.perTile}
}

// prepare compiles the solver, the first time that it is needed.
func (c *chain) prepare(o tile.Options) error {
	if c.solver != nil {
		return nil
	}
	solver, err := c.form.Solver(c.engine.data.tiles, c.load, o)
	if err == nil {
		c.solver = solver
	}
	return err
}

// invert finds the covariance at t along the step, and returns E[log q]. Where a nonlinear node makes the target
// indefinite, the solver's guard holds back just those rows.
func (c *chain) invert(ctx context.Context, pool *parallel.Pool, t float64) float64 {
	c.t = t
	logDet := c.solver.Factorise(ctx, pool, t > 0 && !c.block.exact, c.covariance.tiled())
	return logDet/2 - posterior.UnitEntropy*float64(c.engine.data.rows*c.block.size)
}
