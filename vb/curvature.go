package vb

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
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
	covariances *program
	covariance  []float64
	weights     []float64 // of the covariances in an inner product
	point       []float64 // the means and precisions at which the Hessian is taken
	// conjugate are earlier moves of unit curvature. They solve much of each later system at no cost.
	conjugate []move
	// budget is the number of sweeps left.
	budget int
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

func (l *learner) newCurvature(budget int) (*curvature, error) {
	c := &curvature{learner: l, covariances: newProgram("covariances"), budget: budget}
	c.covariance, c.weights = l.precisions.vector(), l.precisions.vector()
	for _, b := range l.learned() {
		if b.chain == nil {
			covariance, _ := b.invert(c.covariances.read("precision", l.precisionField(&l.precision, b)))
			c.covariances.write(covariance, l.precisionField(&c.covariance, b))
		}
		// dC/dSigma is half of target - precision, and an element off the diagonal stands for two.
		weights := slices.Repeat([]float64{1}, b.width())
		for i := range b.size {
			weights[b.diagonalAt(i)] = 0.5
		}
		if b.shared {
			floats.Scale(l.data.allRows, weights)
		}
		f := l.precisionField(&c.weights, b)
		if f.set(weights); f.perRow {
			for tile := range l.data.tiles {
				for i, values := 0, f.at(tile); i < len(values); i += lanes {
					floats.Mul(values[i:i+lanes], l.data.weight.at(tile))
				}
			}
		}
	}
	c.point = slices.Concat(l.mean, l.precision)
	l.History.forget()
	l.Damping = nil
	return c, c.covariances.compile(l.tileOptions(), l.options.Threads)
}

// work estimates the arithmetic of one sweep.
func (l *learner) work() float64 { return l.programWork(l.sweep) }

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
	gaps := force[len(c.mean):]
	c.eachPrecision(func(b *block, tile int) {
		step, precision := c.precisionField(&c.step, b).at(tile), c.precisionField(&c.precision, b).at(tile)
		weights, gap := c.precisionField(&c.weights, b).at(tile), c.precisionField(&gaps, b).at(tile)
		for i := range gap {
			if weights[i] != 0 {
				gap[i] += times * b.gap(step[i], precision[i])
			}
		}
	})
}

// gap undoes [block.step] near the fixed point: it is target - precision.
func (b *block) gap(step, precision float64) float64 {
	switch {
	case b.chain != nil:
		return step - precision
	case b.exact:
		return step
	case b.form == FormDiagonal:
		return step * (2 + step/precision)
	default:
		return 2 * step
	}
}

func (c *curvature) eachPrecision(visit func(b *block, tile int)) {
	for _, b := range c.learned() {
		for tile := 0; tile == 0 || b.precision.perRow && tile < c.data.tiles; tile++ {
			visit(b, tile)
		}
	}
}

// addCovariance adds a multiple of the visited point's weighted covariances.
func (c *curvature) addCovariance(sum []float64, times float64) {
	c.passes.run(pass{program: c.covariances, tile: func(thread, tile int, _ []float64) {
		c.covariances.run(thread, tile)
		for _, chain := range c.chains {
			copy(c.precisionField(&c.covariance, chain.block).at(tile), chain.covariance.at(tile))
		}
	}})
	for i, weight := range c.weights {
		if weight != 0 {
			sum[i] += times * weight * c.covariance[i]
		}
	}
}

// precondition returns the fixed-point rule's answer to a force, and about its length in posterior sds.
func (c *curvature) precondition(force []float64) (change []float64, length float64) {
	n := len(c.mean)
	copy(c.gradient, force[:n])
	c.aim(0)
	change = slices.Concat(c.direction, force[n:])
	floats.Scale(-1, change[n:]) // the rule moves against the gradient, but with target - precision
	scaled, precision := slices.Concat(force[:n], make([]float64, len(c.precision))), c.point[n:]
	relative, gaps := scaled[n:], change[n:]
	c.eachPrecision(func(b *block, tile int) {
		p, gap, to := c.precisionField(&precision, b).at(tile), c.precisionField(&gaps, b).at(tile), c.precisionField(&relative, b).at(tile)
		width := len(p) / b.width()
		for i := range b.size {
			for at := b.diagonalAt(i) * width; at < (b.diagonalAt(i)+1)*width; at++ {
				if gap[at] != 0 {
					to[at] = gap[at] / p[at] / p[at]
				}
			}
		}
	})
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
			if err := c.passes.ctx.Err(); err != nil {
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
	return float64(l.means.global+l.precisions.global) + float64((l.means.perTile+l.precisions.perTile)/lanes)*l.data.allRows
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
		if cost = c.visit(change, -1); math.IsNaN(cost) {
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
		if cost, force, length = measure(change); !(cost < before-costNoise || cost < before+costNoise && length < longer/2) {
			break
		}
		c.point = slices.Concat(c.mean, c.precision)
	}
	c.conjugate = nil
	return nil
}

func gaveUp(err error) bool { return errors.Is(err, errNoMinimum) || errors.Is(err, errOverBudget) }
