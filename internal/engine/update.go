package engine

import (
	"slices"

	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

// lowerSweep writes the program of one pass: each node's cost, the means' gradient and the precisions' step. It
// reports whether it found a block whose rows can share one precision, and then has to be called again.
func (e *Engine) lowerSweep() (p *tile.Runner, again bool, err error) {
	v := e.newView("sweep", e.paths, true)
	err = v.build(func() {
		total := v.Builder().Const(0)
		for i, node := range e.random {
			cost := v.nodeCost(node)
			if node.Shape().PerRow {
				cost = cost.WeightedSumRows(v.weight)
			}
			v.program.Output(cost, func(_, _ int) []float64 { return e.learner.trialCosts[i : i+1] })
			total = total.Add(cost)
		}
		again = v.lowerGradients(total)
	})
	return v.program, again, err
}

// lowerGradients writes the gradient of the means, and the step of each precision P towards its fixed point. A sweep
// tries P + t step, for the same t as the means' step.
func (v *View) lowerGradients(total *expr.Expr) (newlyShared bool) {
	e, l, p := v.engine, v.engine.learner, v.program
	var wanted []*expr.Expr
	for _, b := range e.learned() {
		wanted = slices.Concat(wanted, v.belief(b).Means, v.belief(b).Covariances)
	}
	// The covariances are frozen copies, so the entropy, which reads the precisions, adds nothing to these.
	gradients := expr.Gradient(total, wanted...)
	rows := p.Input("rows", 1, false, tile.At([]float64{e.data.allRows}))
	for _, b := range e.learned() {
		q := v.belief(b)
		n := len(q.Lags)
		forMean, forCovariance := gradients[:n], gradients[n:2*n]
		gradients = gradients[2*n:]
		p.Scope = b.vars[0].Name + " update"
		free := p.Input("free", b.size, false, tile.At(l.free[b]))
		b.exact = !reads(forCovariance, func(in *expr.Expr) bool {
			return in == q.Precision || slices.Contains(q.Covariances, in)
		})
		if l.pace == posterior.Undamped {
			e.precisionField(&l.covariance, b).write(p, q.Covariances[0])
		}
		if b.chain != nil {
			for i, lag := range q.Lags {
				b.chain.collect(p, i, lag, forMean[i].Mul(free), q.Target(forCovariance[i]))
			}
			continue
		}
		target := q.Target(forCovariance[0])
		variesByRow := func(in *expr.Expr) bool { return in.PerRow() && in != v.weight && in != q.Precision }
		if b.shared {
			target = target.Div(rows)
		} else if b.perRow && !reads(forCovariance, variesByRow) {
			b.shared, newlyShared = true, true
		}
		perWeight := 1 / e.options.RowWeight
		if b.precision.perRow {
			target = target.Times(perWeight)
		}
		step := b.local.Step(q.Precision, target, b.pace(l.pace))
		if b.precision.perRow {
			step = step.Mul(v.weight.Times(perWeight))
		}
		e.meanField(&l.trialGradient, b).write(p, forMean[0].Mul(free))
		e.precisionField(&l.trialStep, b).write(p, step)
	}
	return newlyShared
}

// reads reports whether the values depend on an input that passes the test.
func reads(values []*expr.Expr, test func(*expr.Expr) bool) bool {
	return slices.ContainsFunc(expr.Order(values...), func(e *expr.Expr) bool {
		return e.Op() == expr.OpInput && test(e)
	})
}

// lowerNewton writes the program that multiplies the direction by Sigma in place, and finds y' Sigma y for the
// latest change y of the gradient. Blocks that are read at a lag are left to their chains.
func (e *Engine) lowerNewton() *tile.Runner {
	p, l := &tile.Runner{Name: "newton"}, e.learner
	curvature := p.Const(0)
	// add gives blocks, end to end, the inverse Hessian that inverse makes of their covariance.
	add := func(blocks []*block, inverse func(covariance, x *expr.Expr) *expr.Expr) {
		var covariances, directions, changes []*expr.Expr
		for _, b := range blocks {
			name := b.vars[0].Name
			p.Scope = name + " posterior"
			covariance, _ := b.local.Invert(e.precisionField(&e.precision, b).read(p, name+" precision"))
			if b.perRow {
				covariance = covariance.Times(1 / e.options.RowWeight)
			}
			covariances = append(covariances, covariance)
			directions = append(directions, e.meanField(&l.direction, b).read(p, name+" direction"))
			changes = append(changes, e.meanField(&l.trialGradient, b).read(p, name+" change"))
		}
		p.Scope = blocks[0].vars[0].Name + " newton"
		covariance, y := expr.Concat(covariances...), expr.Concat(changes...)
		direction, at := inverse(covariance, expr.Concat(directions...)), 0
		for _, b := range blocks {
			free := p.Input("free", b.size, false, tile.At(l.free[b]))
			e.meanField(&l.direction, b).write(p, direction.Slice(at, at+b.size).Mul(free))
			at += b.size
		}
		own := inverse(covariance, y).Mul(y).Sum()
		if blocks[0].perRow {
			own = own.SumRows()
		}
		curvature = curvature.Add(own)
	}
	alone := e.learned()
	for i, y := range e.layers.all {
		whitening := p.Input("whitening", len(y.gram), false, func(_, _ int) []float64 { return l.Whitening[i] })
		add(y.blocks, func(variances, x *expr.Expr) *expr.Expr {
			return whitening.MatMul(x.Mul(variances.Sqrt()), y.features).Mul(variances.Sqrt())
		})
		alone = slices.DeleteFunc(alone, func(b *block) bool { return slices.Contains(y.blocks, b) })
	}
	for _, b := range alone {
		if b.local != nil {
			add([]*block{b}, b.local.Solve)
		}
	}
	p.Output(curvature, tile.At(l.curvature[:]))
	return p
}
