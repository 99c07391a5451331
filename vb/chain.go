package vb

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/band"
	"example.com/ensemble/vb/tile"
)

// MaxBand is the most earlier unknowns to which a joint posterior ties a row. The work grows with its square.
const MaxBand = 4096

// chain serves a block that is read at a lag. Its rows are coupled, so its covariance is found before a pass and its
// gradients are gathered after it. The learner's steps hold its precision's target, not the way there.
type chain struct {
	engine     *Engine
	block      *block
	covariance field
	parts      []chainPart
	share      float64      // of the way to the target, in the precision that is loaded
	solver     *band.Solver // nil for a diagonal block, and until it is needed
}

// chainPart holds the derivatives that the rows have for the row lag before them.
type chainPart struct {
	lag              int
	gradient, target field
}

func newChain(b *block, d *dataset) *chain {
	return &chain{block: b, covariance: newField(d.rowGrid, b.width())}
}

// chainBelief reads a block at each lag that the graph uses.
func (v *View) chainBelief(b *block, q *belief, mean field) {
	if b.chain.engine = v.engine; b.form == FormBanded && b.lag*b.size > MaxBand {
		panic(expr.SizeError(fmt.Sprintf("its lag of %d times its %d unknowns a row is over %d, the most for a joint posterior; use a diagonal one",
			b.lag, b.size, MaxBand)))
	}
	for i := range v.paths.several {
		if v.engine.blockOf[i.v] == b && i.lag <= b.lag {
			q.lags = append(q.lags, i.lag)
		}
	}
	slices.Sort(q.lags)
	q.lags = slices.Compact(q.lags)
	for _, lag := range q.lags {
		q.mean = append(q.mean, v.readLagged(b.vars[0].Name+" mean", mean, lag))
		q.covariance = append(q.covariance, v.readLagged(b.vars[0].Name+" covariance", b.chain.covariance, lag))
	}
	if b.form == FormDiagonal {
		return
	}
	// Element (late, j) of the joint vector against an element (early, i) of an earlier row is stored with the later row.
	k := b.size
	var index []int
	for row := range len(q.lags) * k {
		for column := range row + 1 {
			early, i, late, j := row/k, row%k, column/k, column%k
			place := expr.Packed(i, j)
			if gap := q.lags[early] - q.lags[late]; gap > 0 {
				place = expr.Triangle(k) + (gap-1)*k*k + j*k + i
			}
			index = append(index, late*b.width()+place)
		}
	}
	q.joint = model.Joint(expr.Concat(q.mean...), expr.Concat(q.covariance...).Take(index))
}

// collect makes a program store the derivatives for one lag. Those for the row itself go straight to the learner.
func (c *chain) collect(p *program, lag int, gradient, target *expr.Expr) {
	e := c.engine
	part := chainPart{lag, e.meanField(&e.learner.trialGradient, c.block), e.precisionField(&e.learner.trialStep, c.block)}
	if lag > 0 {
		target = target.Slice(0, c.block.targetWidth(lag))
		part.gradient, part.target = newField(e.data.rowGrid, gradient.Size()), newField(e.data.rowGrid, target.Size())
		c.parts = append(c.parts, part)
	}
	p.write(gradient, part.gradient)
	p.write(target, part.target)
}

// targetWidth is the number of a row's precisions that the row lag later reads: nothing beyond the longest lag.
func (b *block) targetWidth(lag int) int {
	if b.form == FormBanded {
		return b.width() - lag*b.size*b.size
	}
	return b.size
}

// gather adds to a tile's gradient and target what later rows have for it.
func (c *chain) gather(tile int, gradient, target []float64) {
	for _, part := range c.parts {
		from, shift := c.engine.data.shifted(tile, part.lag)
		c.add(gradient, part.gradient.at(from), shift)
		c.add(target, part.target.at(from), shift)
	}
	if c.block.form == FormDiagonal {
		for i, x := range target {
			target[i] = max(x, 0)
		}
	}
}

func (c *chain) add(to, from []float64, shift int) {
	if to = to[:len(from)]; shift == 0 {
		c.engine.path.Axpy(to, to, 1, from)
	} else {
		addShifted(to, from, shift)
	}
}

// aimAt chooses the precision that a step of length t leads to.
func (c *chain) aimAt(t float64) {
	if c.share = t / 2; c.block.exact {
		c.share = t * exactRate
	}
}

// load writes a tile of the precision that is aimed at.
func (c *chain) load(tile int, rows []float64) { c.blend(tile, rows, &c.engine.learner.step) }

// blend writes a tile of the precision, moved towards the targets. The padding gets a unit precision and no ties.
func (c *chain) blend(tile int, rows []float64, targets *[]float64) {
	e, b := c.engine, c.block
	precision := e.precisionField(&e.precision, b).at(tile)
	if c.share == 0 {
		copy(rows, precision)
	} else {
		e.path.Axpy(rows, precision, -c.share, precision)
		e.path.Axpy(rows, rows, c.share, e.precisionField(targets, b).at(tile))
	}
	for lane := lanes - 1; lane >= 0 && lane*e.data.tiles+tile >= e.data.rows; lane-- {
		for at := lane; at < len(rows); at += lanes {
			rows[at] = 0
		}
		for i := range b.size {
			rows[b.diagonalAt(i)*lanes+lane] = 1
		}
	}
}

// accept moves a tile of the precision to the one that was factorised last, whose targets the trial's have replaced.
func (c *chain) accept(tile int) {
	e := c.engine
	precision := e.precisionField(&e.precision, c.block).at(tile)
	if c.blend(tile, precision, &e.learner.trialStep); c.solver != nil {
		c.solver.Lift(tile, precision)
	}
}

// tiled is a per-row field as package band takes it.
func (f field) tiled() band.Tiled {
	from, _ := f.layout.bounds(0)
	return band.Tiled{Values: (*f.vector)[from+f.offset:], Stride: f.layout.perTile}
}

func (c *chain) shape() band.Shape {
	return band.Shape{Tiles: c.engine.data.tiles, Size: c.block.size, Lag: c.block.lag}
}

// prepare compiles the solver, the first time that it is needed.
func (c *chain) prepare(o tile.Options) (err error) {
	if c.solver == nil && c.block.form == FormBanded {
		c.solver, err = band.New(c.shape(), c.load, o, o.Threads)
	}
	return err
}

// chainPrograms are the computations of the chains' solvers.
func (e *Engine) chainPrograms() (programs []Program) {
	for _, b := range e.blocks {
		if b.form == FormBanded {
			for _, p := range b.chain.shape().Programs() {
				programs = append(programs, Program{Name: b.vars[0].Name + " " + p.Name, Inputs: p.Inputs, Outputs: p.Outputs})
			}
		}
	}
	return programs
}

// invert finds the covariance of the precision that is aimed at, and returns E[log q]. Where a nonlinear node
// makes the target indefinite, the solver's guard holds back just those rows.
func (c *chain) invert(ctx context.Context, crew band.Crew) float64 {
	data, logDet := c.engine.data, 0.0
	if c.solver != nil {
		logDet = c.solver.Factorise(ctx, crew, c.share > 0 && !c.block.exact, c.covariance.tiled())
	} else {
		for tile := range data.tiles {
			covariance := c.covariance.at(tile)
			c.load(tile, covariance)
			for i, p := range covariance {
				covariance[i], logDet = 1/p, logDet+math.Log(p)
			}
		}
	}
	return logDet/2 - unitEntropy*float64(data.rows*c.block.size)
}

// settle finds the covariances of a chain at the accepted posterior.
func (e *Engine) settle(c *chain) error {
	if err := c.prepare(e.tileOptions()); err != nil {
		return err
	}
	ctx := e.patient(e.context(), e.learner.sweep)
	if c.aimAt(0); math.IsNaN(c.invert(ctx, band.Alone)) {
		return cmp.Or(ctx.Err(), c.block.vars[0].Errorf("its posterior's precision is not positive definite"))
	}
	return nil
}

// solve replaces x by Sigma x, and returns y' Sigma y.
func (c *chain) solve(crew band.Crew, x, y field) (quadratic float64) {
	if c.solver != nil {
		return c.solver.Solve(crew, x.tiled(), y.tiled())
	}
	for tile := range c.engine.data.tiles {
		x, y := x.at(tile), y.at(tile)
		for i, variance := range c.covariance.at(tile) {
			x[i], quadratic = x[i]*variance, quadratic+y[i]*y[i]*variance
		}
	}
	return quadratic
}
