package vb

import (
	"slices"

	"example.com/ensemble/model/expr"
)

// The fixed point of a block's precision P is its target, 2 dCp/dSigma. A sweep tries P + t step, for the same t as
// the means' step.
const (
	// A precision whose target depends on it moves half way in the logarithm, within these ratios of target to P.
	leastRatio, mostRatio = 0.25, 100
	// exactRate stops short of 1 so that P stays positive when it is vastly larger than its target.
	exactRate = 1 - 1e-9
)

// lowerSweep writes the program of one pass: each node's cost, the means' gradient and the precisions' step. It
// reports whether it found a block whose rows can share one precision, and then has to be called again.
func (e *Engine) lowerSweep() (p *program, again bool, err error) {
	v := e.newView("sweep", e.paths, true)
	err = v.build(func() {
		total := v.Builder().Const(0)
		for i, node := range e.random {
			cost := v.nodeCost(node)
			if node.Shape().PerRow {
				cost = cost.WeightedSumRows(v.weight)
			}
			v.program.output(cost, func(_, _ int) []float64 { return e.learner.trialCosts[i : i+1] })
			total = total.Add(cost)
		}
		again = v.lowerGradients(total)
	})
	return v.program, again, err
}

func (v *View) lowerGradients(total *expr.Expr) (newlyShared bool) {
	e, l := v.engine, v.engine.learner
	var wanted []*expr.Expr
	for _, b := range e.learned() {
		wanted = slices.Concat(wanted, v.belief(b).mean, v.belief(b).covariance)
	}
	// The covariances are frozen copies, so the entropy, which reads the precisions, adds nothing to these.
	gradients := expr.Gradient(total, wanted...)
	rows := v.program.input("rows", span{size: 1}, constantPort(e.data.allRows))
	for _, b := range e.learned() {
		q := v.belief(b)
		n := len(q.lags)
		forMean, forCovariance := gradients[:n], gradients[n:2*n]
		gradients = gradients[2*n:]
		v.Builder().Scope = b.vars[0].Name + " update"
		free := v.program.input("free", span{size: b.size}, l.freePort(b))
		b.exact = !reads(forCovariance, func(in *expr.Expr) bool { return in == q.precision || slices.Contains(q.covariance, in) })
		if b.chain != nil {
			for i := range n {
				b.chain.collect(v.program, q.lags[i], forMean[i].Mul(free), b.target(forCovariance[i]))
			}
			continue
		}
		target := b.target(forCovariance[0])
		if b.shared {
			target = target.Div(rows)
		} else if b.perRow && !reads(forCovariance, func(in *expr.Expr) bool { return in.PerRow() && in != v.weight && in != q.precision }) {
			b.shared, newlyShared = true, true
		}
		var step *expr.Expr
		if perWeight := 1 / e.options.RowWeight; b.precision.perRow {
			step = b.step(q.precision, target.Times(perWeight)).Mul(v.weight.Times(perWeight))
		} else {
			step = b.step(q.precision, target)
		}
		v.program.write(forMean[0].Mul(free), e.meanField(&l.trialGradient, b))
		v.program.write(step, e.precisionField(&l.trialStep, b))
	}
	return newlyShared
}

func constantPort(values ...float64) port { return func(_, _ int) []float64 { return values } }

// reads reports whether the values depend on an input that passes the test.
func reads(values []*expr.Expr, test func(*expr.Expr) bool) bool {
	return slices.ContainsFunc(expr.Order(values...), func(e *expr.Expr) bool { return e.Op() == expr.OpInput && test(e) })
}

// target is 2 dCp/dSigma. A stored element off the diagonal stands for two, so its derivative is doubled already.
func (b *block) target(gradient *expr.Expr) *expr.Expr {
	factors := slices.Repeat([]float64{1}, b.width())
	for i := range b.size {
		factors[b.diagonalAt(i)] = 2
	}
	return gradient.Mul(gradient.Builder().Const(factors...))
}

// step is the change of precision at t = 1. P stays positive definite for all t up to 1.
func (b *block) step(precision, target *expr.Expr) *expr.Expr {
	constant := precision.Builder().Const
	switch gap := target.Sub(precision); {
	case b.form == FormDiagonal && b.exact:
		return gap.Max(precision.Times(-exactRate))
	case b.form == FormDiagonal:
		return precision.Mul(target.Div(precision).AtLeast(leastRatio).Min(constant(mostRatio)).Sqrt().Plus(-1))
	case b.exact:
		return gap.Times(exactRate)
	default: // the largest rate that leaves at least a quarter of P in every direction
		rate := constant(0)
		for _, tried := range []float64{1.0 / 32, 0.5} {
			positive := constant(0).Less(precision.Times(0.75).Add(gap.Times(tried)).Pivots()).Sum()
			rate = constant(float64(b.size)-0.5).Less(positive).Select(constant(tried), rate)
		}
		return gap.Mul(rate)
	}
}

// lowerNewton writes the program that multiplies the direction by Sigma in place, and finds y' Sigma y for the
// latest change y of the gradient. Blocks that are read at a lag are left to their chains.
func (e *Engine) lowerNewton() *program {
	p, l := newProgram("newton"), e.learner
	curvature := p.builder.Const(0)
	// add gives blocks, end to end, the inverse Hessian that inverse makes of their covariance.
	add := func(blocks []*block, inverse func(covariance, x *expr.Expr) *expr.Expr) {
		var covariances, directions, changes []*expr.Expr
		for _, b := range blocks {
			name := b.vars[0].Name
			p.builder.Scope = name + " posterior"
			covariance, _ := b.invert(p.read(name+" precision", e.precisionField(&e.precision, b)))
			if b.perRow {
				covariance = covariance.Times(1 / e.options.RowWeight)
			}
			covariances = append(covariances, covariance)
			directions = append(directions, p.read(name+" direction", e.meanField(&l.direction, b)))
			changes = append(changes, p.read(name+" change", e.meanField(&l.trialGradient, b)))
		}
		p.builder.Scope = blocks[0].vars[0].Name + " newton"
		covariance, y := expr.Concat(covariances...), expr.Concat(changes...)
		direction, at := inverse(covariance, expr.Concat(directions...)), 0
		for _, b := range blocks {
			free := p.input("free", span{size: b.size}, l.freePort(b))
			p.write(direction.Slice(at, at+b.size).Mul(free), e.meanField(&l.direction, b))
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
		whitening := p.input("whitening", span{size: len(y.gram)}, func(_, _ int) []float64 { return l.Whitening[i] })
		add(y.blocks, func(variances, x *expr.Expr) *expr.Expr {
			return whitening.MatMul(x.Mul(variances.Sqrt()), y.features).Mul(variances.Sqrt())
		})
		alone = slices.DeleteFunc(alone, func(b *block) bool { return slices.Contains(y.blocks, b) })
	}
	for _, b := range alone {
		switch {
		case b.chain != nil:
		case b.form == FormDense:
			add([]*block{b}, func(covariance, x *expr.Expr) *expr.Expr { return x.MatMul(covariance.Unpack(), b.size) })
		default:
			add([]*block{b}, (*expr.Expr).Mul)
		}
	}
	p.output(curvature, func(_, _ int) []float64 { return l.curvature[:] })
	return p
}
