package engine

import (
	"math"
	"slices"

	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

// The pairs of L-BFGS that a row keeps. When its latents are one joint block, the Newton step needs little help.
const jointRowPairs, splitRowPairs = 2, 8

// rowStep is the program of one step of every lane's own search. A search's state is a list of registers, which the
// step reads and overwrites.
type rowStep struct {
	*View
	blocks    []*block
	registers map[*expr.Expr]tile.Port
	// The registers that a search starts from and ends with; the rest start at 0. Over says that it has settled.
	mean, precision, cost, steps, over *expr.Expr
}

func (r *rowStep) register(name string, size int) *expr.Expr {
	port := tile.Scratch(r.engine.options.Threads, size)
	register := r.program.Input(name, size, true, port)
	r.registers[register] = port
	return register
}

// set gives a register its value after the step.
func (r *rowStep) set(register, value *expr.Expr) { r.program.Output(value, r.registers[register]) }

// lower writes the step: it tries the point t along the direction, and then either moves there and finds a new
// direction, or shortens t.
func (r *rowStep) lower(size, width int, tolerance float64) {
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
	keep := func(register, accepted *expr.Expr) { r.set(register, accept.Select(accepted, register)) }
	keep(mean, trialMean)
	keep(precision, trialPrecision)
	keep(gradient, trialGradient)
	keep(step, trialStep)
	keep(direction, r.direction(move, trialGradient.Sub(gradient), trialGradient, trialPrecision.Add(trialStep), accept))
	r.set(cost, accept.Select(trialCost, first.Select(constant(math.Inf(1)), cost)))
	r.set(steps, steps.Plus(1))
	parabola := slope.Div(slope.Sub(rise).Times(2))
	shrink := constant(0.1).Less(parabola).Select(parabola.Min(constant(0.5)), constant(0.1))
	r.set(t, accept.Select(t.Times(4).Min(constant(1)).Max(first), t.Mul(shrink)))

	small := cost.Max(cost.Neg()).Times(roundingError).Plus(tolerance).Mul(t).Square()
	settled := rise.Square().Less(small).Mul(slope.Square().Less(small)).Max(t.Less(constant(1e-9)))
	r.mean, r.precision, r.cost, r.steps, r.over = mean, precision, cost, steps, r.register("over", 1)
	r.set(r.over, first.Select(accept.Neg().Plus(1), settled))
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
		q := posterior.Read(b.local, mean.Frozen(), precision)
		r.beliefs[b] = q
		wanted = append(wanted, q.Means[0], q.Covariances[0])
	})
	cost = r.RowCost()
	derivatives := expr.Gradient(cost.SumRows(), wanted...)
	for i, b := range r.blocks {
		q := r.beliefs[b]
		gradients = append(gradients, derivatives[2*i])
		steps = append(steps, b.local.Step(q.Precision, q.Target(derivatives[2*i+1]), b.pace(posterior.Bold)))
	}
	return cost, expr.Concat(gradients...), expr.Concat(steps...)
}

// direction is the L-BFGS direction, with the inverse of the precision as the first guess of the inverse Hessian. The
// latest move s and change y of the gradient join the pairs where the step is accepted.
func (r *rowStep) direction(s, y, gradient, precision, accept *expr.Expr) *expr.Expr {
	type pair struct{ s, y, weight, along *expr.Expr }
	constant, count := r.Builder().Const, splitRowPairs
	if len(r.blocks) == 1 && (!r.blocks[0].independent || r.blocks[0].size == 1) {
		count = jointRowPairs
	}
	curvature := dot(s, y)
	curved := dot(s, s).Mul(dot(y, y)).Times(1e-16).Plus(1e-200).Sqrt().Less(curvature)
	pairs := []pair{{s: s, y: y, weight: curved.Select(curvature.Reciprocal(), constant(0))}}
	for n := 1; n < count; n++ {
		older := pair{s: r.register("s", s.Size()), y: r.register("y", s.Size()), weight: r.register("weight", 1)}
		newer := pairs[n-1]
		r.set(older.s, accept.Select(newer.s, older.s))
		r.set(older.y, accept.Select(newer.y, older.y))
		r.set(older.weight, accept.Select(newer.weight, constant(0))) // a failure casts doubt on the older pairs
		pairs = append(pairs, older)
	}
	q := gradient
	for n, p := range pairs {
		pairs[n].along = dot(p.s, q).Mul(p.weight)
		q = q.Sub(p.y.Mul(pairs[n].along))
	}
	var parts []*expr.Expr
	r.split(q, precision, func(b *block, q, precision *expr.Expr) {
		covariance, _ := b.local.Invert(precision)
		parts = append(parts, b.local.Solve(covariance, q))
	})
	q = expr.Concat(parts...)
	for _, p := range slices.Backward(pairs) {
		q = q.Add(p.s.Mul(p.along.Sub(dot(p.y, q).Mul(p.weight))))
	}
	return q.Neg()
}
