package vb

import (
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// The pairs of L-BFGS that a row keeps. When its latents are one joint block, the Newton step needs little help.
const jointRowPairs, splitRowPairs = 2, 8

// rowPrecisionRates are the shares of the way to its target that a row's joint precision may go in one step.
var rowPrecisionRates = []float64{1.0 / 32, 0.5, 0.9, exactRate}

// The first registers of a row's search; the rest are the program's own affair. All but the first two start at 0.
const (
	meanRegister = iota
	precisionRegister
	costRegister
	stepsRegister
)

// rowStep is the program of one step of every lane's own search. A search's state is a list of registers, which are
// the program's first inputs and, as they are after the step, its first outputs. The last output says that it is over.
type rowStep struct {
	*View
	blocks    []*block
	registers []*expr.Expr
	next      map[*expr.Expr]*expr.Expr
}

func (r *rowStep) register(name string, size int) *expr.Expr {
	r.registers = append(r.registers, r.Builder().Input(name, size, true))
	return r.registers[len(r.registers)-1]
}

// lower writes the step: it tries the point t along the direction, and then either moves there and aims again, or
// shortens t.
func (r *rowStep) lower(size, width int, tolerance float64) (over *expr.Expr) {
	constant := r.Builder().Const
	mean, precision := r.register("mean", size), r.register("precision", width)
	cost, steps := r.register("cost", 1), r.register("steps", 1)
	gradient, direction := r.register("gradient", size), r.register("direction", size)
	step, t := r.register("step", width), r.register("length", 1)

	move := direction.Mul(t)
	trialMean, trialPrecision := mean.Add(move), precision.Add(step.Mul(t))
	trialCost, trialGradient, trialStep := r.evaluate(trialMean, trialPrecision)

	rise, slope := trialCost.Sub(cost), dot(move, gradient)
	finite := trialCost.Add(dot(trialGradient, trialGradient)).Less(constant(math.Inf(1)))
	first := steps.Less(constant(0.5))
	accept := first.Max(rise.Less(constant(0))).Mul(finite)
	keep := func(register, accepted *expr.Expr) { r.next[register] = accept.Select(accepted, register) }
	keep(mean, trialMean)
	keep(precision, trialPrecision)
	keep(gradient, trialGradient)
	keep(step, trialStep)
	keep(direction, r.aim(move, trialGradient.Sub(gradient), trialGradient, trialPrecision.Add(trialStep), accept))
	r.next[cost] = accept.Select(trialCost, first.Select(constant(math.Inf(1)), cost))
	r.next[steps] = steps.Plus(1)
	parabola := slope.Div(slope.Sub(rise).Times(2))
	shrink := constant(0.1).Less(parabola).Select(parabola.Min(constant(0.5)), constant(0.1))
	r.next[t] = accept.Select(t.Times(4).Min(constant(1)).Max(first), t.Mul(shrink))

	small := cost.Max(cost.Neg()).Times(roundingError).Plus(tolerance).Mul(t).Square()
	settled := rise.Square().Less(small).Mul(slope.Square().Less(small)).Max(t.Less(constant(1e-9)))
	return first.Select(accept.Neg().Plus(1), settled)
}

func dot(x, y *expr.Expr) *expr.Expr { return x.Mul(y).Sum() }

// split cuts a row's means and precisions into those of each block.
func (r *rowStep) split(mean, precision *expr.Expr, each func(b *block, mean, precision *expr.Expr)) {
	m, p := 0, 0
	for _, b := range r.blocks {
		each(b, mean.Slice(m, m+b.size), precision.Slice(p, p+b.width()))
		m, p = m+b.size, p+b.width()
	}
}

// evaluate gives a row's cost, the gradient of its means and the step of its precisions.
func (r *rowStep) evaluate(mean, precision *expr.Expr) (cost, gradient, step *expr.Expr) {
	var wanted, gradients, steps []*expr.Expr
	r.split(mean, precision, func(b *block, mean, precision *expr.Expr) {
		covariance, pivots := b.invert(precision)
		q := &belief{lags: []int{0}, precision: precision, pivots: pivots}
		q.mean, q.covariance = []*expr.Expr{mean.Frozen()}, []*expr.Expr{covariance.Frozen()}
		if b.form == FormDense {
			q.joint = model.Joint(q.mean[0], q.covariance[0])
		}
		r.beliefs[b], wanted = q, append(wanted, q.mean[0], q.covariance[0])
	})
	cost = r.RowCost()
	derivatives := expr.Gradient(cost.SumRows(), wanted...)
	for i, b := range r.blocks {
		gradients = append(gradients, derivatives[2*i])
		steps = append(steps, b.boldStep(r.beliefs[b].precision, b.target(derivatives[2*i+1])))
	}
	return cost, expr.Concat(gradients...), expr.Concat(steps...)
}

// boldStep takes a precision all the way to its target if that is positive definite, and otherwise as far as is safe.
// A row can afford it, because it has a line search of its own.
func (b *block) boldStep(precision, target *expr.Expr) *expr.Expr {
	constant, gap := precision.Builder().Const, target.Sub(precision)
	if b.form == FormDiagonal {
		return constant(0).Less(target).Select(gap.Times(exactRate), precision.Times(-0.5))
	}
	if b.exact {
		return gap.Times(exactRate)
	}
	rate := constant(0)
	for _, tried := range rowPrecisionRates {
		positive := constant(0).Less(precision.Times((1 - tried) / 2).Add(target.Times(tried)).Pivots()).Sum()
		rate = constant(float64(b.size)-0.5).Less(positive).Select(constant(tried), rate)
	}
	return gap.Mul(rate)
}

// aim is the L-BFGS direction, with the inverse of the precision as the first guess of the inverse Hessian. The
// latest move s and change y of the gradient join the pairs where the step is accepted.
func (r *rowStep) aim(s, y, gradient, precision, accept *expr.Expr) *expr.Expr {
	type pair struct{ s, y, weight, along *expr.Expr }
	constant, count := r.Builder().Const, splitRowPairs
	if len(r.blocks) == 1 && (r.blocks[0].form == FormDense || r.blocks[0].size == 1) {
		count = jointRowPairs
	}
	curvature := dot(s, y)
	curved := dot(s, s).Mul(dot(y, y)).Times(1e-16).Plus(1e-200).Sqrt().Less(curvature)
	pairs := []pair{{s: s, y: y, weight: curved.Select(curvature.Reciprocal(), constant(0))}}
	for n := 1; n < count; n++ {
		older, newer := pair{s: r.register("s", s.Size()), y: r.register("y", s.Size()), weight: r.register("weight", 1)}, pairs[n-1]
		r.next[older.s], r.next[older.y] = accept.Select(newer.s, older.s), accept.Select(newer.y, older.y)
		r.next[older.weight] = accept.Select(newer.weight, constant(0)) // a failure casts doubt on the older pairs
		pairs = append(pairs, older)
	}
	q := gradient
	for n, p := range pairs {
		pairs[n].along = dot(p.s, q).Mul(p.weight)
		q = q.Sub(p.y.Mul(pairs[n].along))
	}
	var parts []*expr.Expr
	r.split(q, precision, func(b *block, q, precision *expr.Expr) {
		if covariance, _ := b.invert(precision); b.form == FormDense {
			parts = append(parts, q.MatMul(covariance.Unpack(), b.size))
		} else {
			parts = append(parts, q.Mul(covariance))
		}
	})
	q = expr.Concat(parts...)
	for _, p := range slices.Backward(pairs) {
		q = q.Add(p.s.Mul(p.along.Sub(dot(p.y, q).Mul(p.weight))))
	}
	return q.Neg()
}
