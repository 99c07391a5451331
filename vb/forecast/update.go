package forecast

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
)

const (
	settled   = 1e-4 // a fall of a row's cost, in nats, that ends its search
	mostSteps = 200
)

// Each lane tries one pair: a share of the way to the precision's target, and a length of the means' Newton step.
var (
	shares  = [...]float64{1, 0.5, 0.1, 0}
	lengths = [lanes / len(shares)]float64{1, 0.5, 0.25, 0.08, 0.015, 0, 1.5, 3}
)

// lagged is a variable as it was some rows earlier.
type lagged struct {
	node *model.Var
	lag  int
}

// update finds the joint posterior of the unknowns that one row's cost reads: first earlier rows', then its own.
type update struct {
	*Filter
	holes      bool
	nonlinear  bool // the precision's target depends on the unknowns
	slots      []lagged
	offsets    map[lagged]int
	size, read int // of all unknowns, and of earlier rows'

	search      program
	sensitivity *sensitivity // made when it is first needed
	// The search's inputs: the point on trial has this precision, and the mean base - Sigma push.
	age, base, push, precision, priorMean, priorPrecision vectors
	columns                                               map[lagged]vectors
	// Its outputs.
	cost, mean, covariance, gradient, step vectors
	best                                   int // the lane of the lowest cost
}

func newUpdate(f *Filter, holes bool) (*update, error) {
	u := &update{Filter: f, holes: holes, offsets: map[lagged]int{}, columns: map[lagged]vectors{}}
	add := func(v *model.Var, lag int) {
		if u.learns(v) {
			u.slots = append(u.slots, lagged{v, lag})
			u.offsets[lagged{v, lag}] = u.size
			u.size += v.Shape().Size()
		}
	}
	for _, v := range f.perRow {
		for _, lag := range f.lags[v] {
			if lag > 0 {
				add(v, lag)
			}
		}
	}
	u.read = u.size
	for _, v := range f.perRow {
		add(v, 0)
	}
	if u.size > MaxUnknowns {
		return nil, fmt.Errorf("a row reads %d latents and possible holes, and a filter takes at most %d", u.size, MaxUnknowns)
	}
	u.age = newVectors(1)
	u.base, u.push, u.precision = newVectors(u.size), newVectors(u.size), newVectors(expr.Triangle(u.size))
	u.priorMean, u.priorPrecision = newVectors(u.read), newVectors(expr.Triangle(u.read))
	if err := u.lowerSearch(); err != nil {
		return nil, err
	}
	return u, f.sampling().Prepare(&u.search.Runner)
}

func (u *update) learns(v *model.Var) bool {
	return v.Role == model.Latent || u.holes && v.Role == model.Observed && u.lags[v] != nil
}

// lowerSearch writes the cost of a point, less the prior's constant, with the gradient and the precision's step.
func (u *update) lowerSearch() error {
	p := &u.search
	cost, source := p.Const(0), u.source(p)
	form := posterior.Dense(u.size)
	var q *posterior.Belief
	if u.size > 0 {
		tried := p.input("precision", u.precision)
		covariance, _ := form.Invert(tried)
		mean := p.input("base", u.base).Sub(form.Solve(covariance, p.input("push", u.push)))
		q = posterior.Read(form, mean.Frozen(), tried)
		cost = q.NegativeEntropy(0, u.size)
		source.joint = q.Moments[0]
	}
	if u.read > 0 {
		precision := p.input("prior", u.priorPrecision).Unpack()
		gap := q.Means[0].Slice(0, u.read).Sub(p.input("centre", u.priorMean))
		spread := q.Covariances[0].Slice(0, expr.Triangle(u.read)).Unpack().Mul(precision).Sum()
		cost = cost.Add(gap.MatMul(precision, u.read).Mul(gap).Sum().Add(spread).Times(0.5))
	}
	return engine.Lower(u.fit.Graph, source, p.input("age", u.age), func(view *vb.View) {
		cost = cost.Add(u.rowCost(view))
		u.cost = p.output(cost)
		if u.size > 0 {
			slopes := expr.Gradient(cost.SumRows(), q.Means[0], q.Covariances[0])
			u.nonlinear = slices.Contains(expr.Order(slopes[1]), q.Precision)
			u.mean, u.covariance = p.output(q.Means[0]), p.output(q.Covariances[0])
			u.gradient = p.output(slopes[0])
			u.step = p.output(form.Step(q.Precision, q.Target(slopes[1]), posterior.Undamped))
		}
	})
}

// rowCost is E[-log p] of the latest row's latents and observations.
func (u *update) rowCost(view *vb.View) *expr.Expr {
	cost := view.Builder().Const(0)
	for _, v := range u.perRow {
		if v.Random() {
			cost = cost.Add(view.Cost(v).Sum())
		}
	}
	return cost
}

// unknowns lists the elements of the joint vector for the latest row.
func (u *update) unknowns() (all []unknown) {
	for _, slot := range u.slots {
		for i := range slot.node.Shape().Size() {
			all = append(all, unknown{slot.node, u.Filter.age - slot.lag, i})
		}
	}
	return all
}

// solve returns a state with the latest row's unknowns, given that row, and the row's cost. The state has taken so
// many rows before.
func (u *update) solve(state belief, taken int) (after belief, cost float64, err error) {
	u.load()
	u.age.spread(float64(taken))
	unknowns := u.unknowns()
	prior := state.about(unknowns[:u.read])
	cost = float64(u.read) * math.Log(2*math.Pi) / 2 // the constant of the prior
	clear(u.precision)
	var precision *mat.SymDense
	if u.read > 0 {
		var logDet float64
		if precision, logDet, err = invert(prior.about(prior.unknowns).covariance); err != nil {
			return after, 0, err
		}
		cost += logDet / 2
		u.priorMean.spread(prior.mean...)
		u.priorPrecision.spread(pack(precision)...)
		copy(u.base, u.priorMean)
		copy(u.precision, u.priorPrecision)
	}
	u.starts.fill(u, state, unknowns[u.read:])
	cost += u.descend()
	if math.IsNaN(cost) || math.IsInf(cost, 0) {
		return after, 0, errors.New("its cost is not finite; check the scale of its values")
	}
	if u.size == 0 {
		return state, cost, nil
	}
	mean, covariance := make([]float64, u.size), make([]float64, expr.Triangle(u.size))
	u.mean.read(mean, u.best)
	u.covariance.read(covariance, u.best)
	found := belief{unknowns: unknowns, mean: mean, covariance: unpack(covariance, u.size)}
	if found.slopes, err = u.slopes(prior, precision, found); err != nil {
		return after, 0, err
	}
	return state.revised(prior, precision, found), cost, nil
}

// load gives the programs the data that they read.
func (u *update) load() {
	u.age.spread(float64(u.Filter.age))
	for at, to := range u.columns {
		to.spread(u.past(at.node, at.lag)...)
	}
}

// descend goes from the cheapest of the starting points to the nearest minimum, and returns the cost there.
func (u *update) descend() float64 {
	clear(u.push)
	lowest := u.try()
	for step := 0; u.size > 0 && step < mostSteps && lowest < math.Inf(1); step++ {
		for i := range u.size {
			mean, gradient := u.mean.element(i)[u.best], u.gradient.element(i)[u.best]
			for lane := range lanes {
				u.base[i*lanes+lane], u.push[i*lanes+lane] = mean, gradient*lengths[lane%len(lengths)]
			}
		}
		for i := range expr.Triangle(u.size) {
			precision := u.precision.element(i)
			from, step := precision[u.best], u.step[i*lanes+u.best]
			for n, share := range shares {
				for lane := range lengths {
					precision[n*len(lengths)+lane] = from + share*step
				}
			}
		}
		before := lowest
		lowest = u.try()
		if !(before-lowest > settled) {
			break
		}
	}
	return lowest
}

// try runs the search and picks the cheapest lane. A precision that is not positive definite has a cost of NaN.
func (u *update) try() float64 {
	u.search.Run(0, 0)
	lowest := math.Inf(1)
	for lane, cost := range u.cost {
		if cost < lowest && !math.IsInf(cost, -1) {
			u.best, lowest = lane, cost
		}
	}
	return lowest
}
