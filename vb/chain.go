package vb

import (
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/band"
)

// chain serves a block that is read at a lag. Its rows are coupled, so its covariance is found before a pass and its
// gradients are gathered after it.
type chain struct {
	block      *block
	grid       rowGrid
	weight     field
	covariance field
	trial      field        // the precision that was factorised last
	solver     *band.Solver // nil for a diagonal block
	parts      []chainPart
	solved     field // scratch
}

// chainPart holds the derivatives that the rows have for the row lag before them.
type chainPart struct {
	lag              int
	gradient, target field
}

func newChain(b *block, d *dataset) *chain {
	c := &chain{block: b, grid: d.rowGrid, weight: d.weight}
	c.covariance, c.trial = newField(c.grid, b.width(), true), newField(c.grid, b.width(), true)
	c.solved = newField(c.grid, b.size, true)
	if b.form == FormBanded {
		c.solver = band.New(d.rows, b.size, b.lag)
	}
	return c
}

// chainBelief reads a block at each lag that the graph uses.
func (v *View) chainBelief(b *block, q *belief, mean field) {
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

// collect makes a program store the derivatives for one lag.
func (c *chain) collect(p *program, lag int, gradient, target *expr.Expr) {
	part := chainPart{lag, newField(c.grid, c.block.size, true), newField(c.grid, c.block.width(), true)}
	p.write(gradient, part.gradient)
	p.write(target, part.target)
	c.parts = append(c.parts, part)
}

// factorise finds the covariance of the precision in c.trial, and returns E[log q]. That is NaN if the precision is
// not positive definite.
func (c *chain) factorise() float64 {
	logDet := 0.0
	if c.solver != nil {
		logDet = c.solver.Factorise(*c.trial.vector, *c.covariance.vector)
	} else {
		for tile := range c.grid.tiles {
			weight, covariance := c.weight.at(tile), c.covariance.at(tile)
			for i, p := range c.trial.at(tile) {
				covariance[i] = 1 / p
				logDet += weight[i%lanes] * math.Log(p)
			}
		}
	}
	return logDet/2 - unitEntropy*float64(c.grid.rows*c.block.size)
}

// gather sums a tile's gradient and target over the lags, and turns the target into the precision's step.
func (c *chain) gather(tile int, gradient, step []float64) {
	clear(gradient)
	clear(step)
	for _, part := range c.parts {
		from, shift := c.grid.shifted(tile, part.lag)
		addShifted(gradient, part.gradient.at(from), shift)
		addShifted(step, part.target.at(from), shift)
	}
	rate, weight := 0.5, c.weight.at(tile)
	if c.block.exact {
		rate = exactRate
	}
	for i, p := range c.trial.at(tile) {
		if c.solver == nil {
			step[i] = max(step[i], 0)
		}
		step[i] = rate * weight[i%lanes] * (step[i] - p)
	}
}

// solve leaves Sigma x in c.solved.
func (c *chain) solve(x field) {
	for tile := range c.grid.tiles {
		copy(c.solved.at(tile), x.at(tile))
	}
	if c.solver != nil {
		c.solver.Solve(*c.solved.vector)
		return
	}
	for i, variance := range *c.covariance.vector {
		(*c.solved.vector)[i] *= variance
	}
}

// settle finds the covariances of a chain at the accepted posterior.
func (e *Engine) settle(c *chain) {
	for tile := range e.data.tiles {
		copy(c.trial.at(tile), e.precisionField(&e.precision, c.block).at(tile))
	}
	c.factorise()
}
