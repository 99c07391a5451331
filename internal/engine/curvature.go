package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/internal/posterior"
)

// A vector over all of q's parameters holds the means' part and then the precisions'. The Hessian of C is symmetric
// in the means and covariances, so a move is kept both as a change of precisions, which can be made, and as the
// change of covariances that it causes, which gives inner products.
type move struct {
	change []float64 // of the means and precisions
	dual   []float64 // of the means, and of the covariances, weighted so that dual . force is the change of C
	force  []float64 // the change that it makes to the gradient of the means, and to target - precision
}

// curvature solves linear systems in the Hessian of C by conjugate gradients, with Hessian-vector products from
// central differences of sweeps. The preconditioner is the fixed-point rule, so every form of block is served alike.
type curvature struct {
	*learner
	weights  []float64 // of the covariances in an inner product
	diagonal []float64 // 1 at the precisions on a diagonal
	point    []float64 // the means and precisions at which the Hessian is taken
	// conjugate are earlier moves of unit curvature. They solve much of each later system at no cost.
	conjugate []move
	// budget is the number of sweeps left.
	budget int
	// work is the arithmetic of an ordinary sweep.
	work float64
}

const (
	// probeLength is the finite difference's step, in posterior sds.
	probeLength = 0.01
	// mostIterations ends one solve.
	mostIterations = 150
	// conjugateNumbers limits the memory of the earlier moves.
	conjugateNumbers = 1 << 24
)

var (
	errNoMinimum  = errors.New("the cost is not at a strict minimum")
	errOverBudget = errors.New("the work allowed is spent")
)

// newCurvature gives the learner a sweep that finds the gradient of C for all of q's parameters, and the covariances.
// The caller must put back the learner's own sweep and pace.
func (l *learner) newCurvature(budget int) (*curvature, error) {
	c := &curvature{learner: l, budget: budget, work: l.programWork(l.sweep)}
	c.weights, c.diagonal, l.covariance = l.precisions.vector(), l.precisions.vector(), l.precisions.vector()
	for _, b := range l.learned() {
		l.precisionField(&c.diagonal, b).set(posterior.OnDiagonal(b.form, b.size, 1, 0))
		// dC/dSigma is half of target - precision, and an element off the diagonal stands for two.
		weights := posterior.OnDiagonal(b.form, b.size, 0.5, 1)
		if b.shared {
			floats.Scale(l.data.allRows, weights)
		}
		f := l.precisionField(&c.weights, b)
		f.set(weights)
		for tile := 0; f.perRow && tile < l.data.tiles; tile++ {
			for element := range slices.Chunk(f.at(tile), lanes) {
				floats.Mul(element, l.data.weight.at(tile))
			}
		}
	}
	c.point = slices.Concat(l.mean, l.precision)
	l.History.forget()
	l.Damping = nil
	l.pace = posterior.Undamped
	sweep, _, err := l.lowerSweep()
	if err != nil {
		return nil, err
	}
	l.sweep = sweep
	return c, sweep.Compile(l.tileOptions())
}

// dot is the inner product over all processes.
func (c *curvature) dot(a, b []float64) float64 {
	global, rows, from := 0.0, []float64{0}, 0
	for _, l := range []layout{c.means, c.precisions} {
		middle, to := from+roundUp(l.global), from+l.len()
		global += floats.Dot(a[from:middle], b[from:middle])
		rows[0] += floats.Dot(a[middle:to], b[middle:to])
		from = to
	}
	c.table.Peers().Sum(rows)
	return global + rows[0]
}

// visit evaluates C at the point plus t times a change, which may be nil. The cost is NaN where it is not finite.
func (c *curvature) visit(change []float64, t float64) float64 {
	n := len(c.mean)
	copy(c.mean, c.point[:n])
	copy(c.precision, c.point[n:])
	if change != nil {
		floats.AddScaled(c.mean, t, change[:n])
		floats.AddScaled(c.precision, t, change[n:])
	}
	c.budget--
	clear(c.direction)
	clear(c.step)
	c.unfinished = false
	cost := c.evaluate(0)
	c.adopt(cost)
	return cost
}

// addForce adds a multiple of the visited point's gradient and its target - precision.
func (c *curvature) addForce(force []float64, times float64) {
	floats.AddScaled(force[:len(c.mean)], times, c.gradient)
	floats.AddScaled(force[len(c.mean):], times, c.step)
}

// addCovariance adds a multiple of the visited point's weighted covariances.
func (c *curvature) addCovariance(sum []float64, times float64) {
	for i, weight := range c.weights {
		sum[i] += times * weight * c.covariance[i]
	}
}

// precondition returns the fixed-point rule's answer to a force, and about its length in posterior sds.
func (c *curvature) precondition(force []float64) (change []float64, length float64) {
	n := len(c.mean)
	copy(c.gradient, force[:n])
	c.findDirection(0)
	change = slices.Concat(c.direction, force[n:])
	floats.Scale(-1, change[n:]) // the rule moves against the gradient, but with target - precision
	scaled, precision := slices.Concat(force[:n], make([]float64, len(c.precision))), c.point[n:]
	relative, gaps := scaled[n:], change[n:]
	for at, diagonal := range c.diagonal {
		if diagonal != 0 && gaps[at] != 0 {
			relative[at] = gaps[at] / precision[at] / precision[at]
		}
	}
	return change, math.Sqrt(math.Abs(c.dot(change, scaled)))
}

// probe finds what a change of the given length does.
func (c *curvature) probe(change []float64, length float64) (move, error) {
	n := len(c.mean)
attempts:
	for t := probeLength / length; t*length > 1e-5; t /= 8 {
		m := move{change, make([]float64, len(change)), make([]float64, len(change))}
		copy(m.dual, change[:n])
		for _, side := range []float64{t, -t} {
			cost := c.visit(change, side)
			if err := c.ctx.Err(); err != nil {
				return move{}, err
			}
			if math.IsNaN(cost) {
				continue attempts
			}
			c.addForce(m.force, 0.5/side)
			c.addCovariance(m.dual[n:], 0.5/side)
		}
		return m, nil
	}
	return move{}, errNoMinimum
}

// solve returns the change whose force is the given one, to a relative tolerance. It uses up the force. With
// errOverBudget the change is still one along which the quadratic model falls.
func (c *curvature) solve(ctx context.Context, force []float64, tolerance float64) ([]float64, error) {
	solution, energy := make([]float64, len(force)), 0.0
	advance := func(m move) {
		along := c.dot(m.dual, force)
		floats.AddScaled(solution, along, m.change)
		floats.AddScaled(force, -along, m.force)
		energy += along * along
	}
	for _, m := range c.conjugate {
		advance(m)
	}
	for range mostIterations {
		change, length := c.precondition(force)
		if err := ctx.Err(); err != nil || length <= tolerance*math.Sqrt(energy) {
			return solution, err
		}
		if c.budget <= 0 {
			break
		}
		m, err := c.probe(change, length)
		if err == nil {
			err = c.conjugated(m)
		}
		if err != nil {
			return solution, err
		}
		advance(m)
	}
	return solution, errOverBudget
}

// conjugated makes a move conjugate to the earlier ones and of unit curvature, and keeps it.
func (c *curvature) conjugated(m move) error {
	for _, old := range c.conjugate {
		overlap := c.dot(m.dual, old.force)
		floats.AddScaled(m.change, -overlap, old.change)
		floats.AddScaled(m.dual, -overlap, old.dual)
		floats.AddScaled(m.force, -overlap, old.force)
	}
	bend := c.dot(m.dual, m.force)
	if !(bend > 0) {
		return errNoMinimum
	}
	for _, part := range [][]float64{m.change, m.dual, m.force} {
		floats.Scale(1/math.Sqrt(bend), part)
	}
	if float64(len(c.conjugate))*3*c.parameters() > conjugateNumbers {
		c.conjugate = slices.Delete(c.conjugate, 0, 1)
	}
	c.conjugate = append(c.conjugate, m)
	return nil
}

// parameters is the number of q's parameters over all processes.
func (l *learner) parameters() float64 {
	return l.means.count(l.data.allRows) + l.precisions.count(l.data.allRows)
}

const (
	mostPolishes = 8
	// polished is the length of the fixed-point step, in posterior sds, at which nothing is left to gain.
	polished = 1e-9
	// costNoise is the rise of the cost, in nats, that rounding can cause in a badly conditioned model.
	costNoise = 1e-5
)

// polish takes Newton steps in all of q's parameters. Near the optimum differences of the cost are lost in rounding
// long before the gradient is, so the gradient judges each step.
func (c *curvature) polish(ctx context.Context) error {
	measure := func(change []float64) (cost float64, force []float64, length float64) {
		cost = c.visit(change, -1)
		if math.IsNaN(cost) {
			return cost, nil, math.NaN()
		}
		force = make([]float64, len(c.point))
		c.addForce(force, 1)
		_, length = c.precondition(force)
		return cost, force, length
	}
	cost, force, length := measure(nil)
	for i := 0; i < mostPolishes && length > polished && c.budget > 0; i++ {
		c.conjugate = nil
		change, failed := c.solve(ctx, force, 1e-3)
		if failed != nil && !gaveUp(failed) {
			return failed
		}
		before, longer := cost, length
		cost, force, length = measure(change)
		if !(cost < before-costNoise || cost < before+costNoise && length < longer/2) {
			break
		}
		c.point = slices.Concat(c.mean, c.precision)
	}
	c.conjugate = nil
	return nil
}

func gaveUp(err error) bool { return errors.Is(err, errNoMinimum) || errors.Is(err, errOverBudget) }
