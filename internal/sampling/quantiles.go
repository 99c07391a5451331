package sampling

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// Quantiles finds the quantiles of a value's elements in two stages. The view computes a few parameters for each row,
// and [Quantiles.Find] turns those into the quantiles. A nil *Quantiles stands for those of a Gaussian.
type Quantiles struct {
	probabilities []float64
	size          int
	// closed holds the quantiles in closed form, for one probability after another. It may be nil.
	closed *expr.Expr
	// open is 1 in the rows that a solver must work on instead, given the arguments. It is nil if there are none.
	open, arguments *expr.Expr
	// newSolver makes one thread's solver. Where there is a drawer, that supplies it when it is first needed.
	newSolver func() solver
	drawer    *drawer
}

// solver finds one row's quantiles. It passes each to found, with the places of its probability and its element.
type solver func(arguments []float64, found func(i, element int, quantile float64))

// IsClosed reports whether the quantiles need no draws.
func (q *Quantiles) IsClosed() bool { return q == nil || q.open == nil }

// Only spares the work on rows in which wanted is 0. Their quantiles then mean nothing.
func (q *Quantiles) Only(wanted *expr.Expr) {
	if !q.IsClosed() {
		q.open = q.open.Mul(wanted)
	}
}

// Parameters is what the view must compute. It is global if the value is.
func (q *Quantiles) Parameters() *expr.Expr {
	parts := slices.DeleteFunc([]*expr.Expr{q.closed, q.open, q.arguments}, func(e *expr.Expr) bool { return e == nil })
	if slices.ContainsFunc(parts, (*expr.Expr).PerRow) {
		for i, part := range parts {
			parts[i] = part.Spread()
		}
	}
	return expr.Concat(parts...)
}

// rowsPerJob is the number of rows that a thread takes at a time.
const rowsPerJob = 16

// Find takes the parameters of one row after another. It returns an array for each probability, laid out likewise.
func (q *Quantiles) Find(ctx context.Context, parameters []float64, o Options) ([][]float64, error) {
	closed, width := 0, 0
	if q.closed != nil {
		closed = q.closed.Size()
	}
	if q.open != nil {
		width = 1 + q.arguments.Size()
	}
	width += closed
	rows := len(parameters) / width
	if err := memory.Check(8 * float64(rows*q.size) * float64(len(q.probabilities))); err != nil {
		return nil, fmt.Errorf("a table of %d quantiles %w", len(q.probabilities), err)
	}
	found := make([][]float64, len(q.probabilities))
	for i := range found {
		found[i] = make([]float64, rows*q.size)
	}
	var open []int
	for row := range rows {
		own := parameters[row*width:]
		for i := range closed / q.size {
			copy(found[i][row*q.size:], own[i*q.size:][:q.size])
		}
		if q.open != nil && own[closed] != 0 {
			open = append(open, row)
		}
	}
	if open == nil {
		return found, nil
	}
	if q.newSolver == nil {
		var err error
		if q.newSolver, err = q.drawer.prepare(q.probabilities, o); err != nil {
			return nil, err
		}
	}
	solvers := make([]solver, max(o.Threads, 1))
	jobs := slices.Collect(slices.Chunk(open, rowsPerJob))
	return found, parallel.For(ctx, len(solvers), len(jobs), func(thread, job int) error {
		if solvers[thread] == nil {
			solvers[thread] = q.newSolver()
		}
		for _, row := range jobs[job] {
			solvers[thread](parameters[row*width+closed+1:(row+1)*width], func(i, element int, quantile float64) {
				found[i][row*q.size+element] = quantile
			})
		}
		return nil
	})
}

// Gaussian gives, for each probability, the quantiles of Gaussians with the given means and sds.
func Gaussian(means, sds, probabilities []float64) [][]float64 {
	quantiles := make([][]float64, len(probabilities))
	for i, p := range probabilities {
		z := distuv.UnitNormal.Quantile(p)
		quantiles[i] = slices.Clone(means)
		for j, sd := range sds {
			if z != 0 { // an sd can be infinite
				quantiles[i][j] += z * sd
			}
		}
	}
	return quantiles
}

// KeepKnown puts every quantile of a value that has no sd at its mean.
func KeepKnown(quantiles [][]float64, means, sds []float64) {
	for _, values := range quantiles {
		for j, sd := range sds {
			if sd == 0 {
				values[j] = means[j]
			}
		}
	}
}

// throughMonotone gives the quantiles of f(x), for a Gaussian x and an f whose every element either rises or falls.
func throughMonotone(mean, variance *expr.Expr, f func(*expr.Expr) *expr.Expr, probabilities []float64) *Quantiles {
	var parts []*expr.Expr
	for _, p := range probabilities {
		step := variance.AtLeast(0).Sqrt().Times(distuv.UnitNormal.Quantile(p))
		one, other := f(mean.Add(step)), f(mean.Sub(step))
		if p < 0.5 {
			parts = append(parts, one.Min(other))
		} else {
			parts = append(parts, one.Max(other))
		}
	}
	return &Quantiles{probabilities: probabilities, size: parts[0].Size(), closed: expr.Concat(parts...)}
}

// Value finds the quantiles of a variable.
func (p *Posterior) Value(v *model.Var, probabilities []float64) *Quantiles {
	if v.Shape().PerRow {
		p = p.coarsened([]*model.Var{v})
	}
	if p.IsGaussian(v) || p.view.Moments(v).Exact() {
		return nil
	}
	return p.following(v, v.Shape().Dims, probabilities)
}

// HasClosedForm reports whether the quantiles of a global value need no draws.
func (p *Posterior) HasClosedForm(v *model.Var) bool { return p.monotoneRoot(v) != nil }

// following finds the quantiles of a variable, stretched to the given dimensions.
func (p *Posterior) following(v *model.Var, dims []int, probabilities []float64) *Quantiles {
	stretched := func(point *Point) *expr.Expr {
		return Known(point.Value(Lagged{Var: v}), v.Shape().Dims).Stretch(dims).Mean
	}
	root := p.monotoneRoot(v)
	if root == nil {
		return p.drawn([]*model.Var{v}, dims, probabilities, func(point *Point, _ model.Noise) *expr.Expr {
			return stretched(point)
		})
	}
	m, restore := p.asGaussian(root)
	return throughMonotone(m.Mean, m.Var(), func(x *expr.Expr) *expr.Expr {
		return stretched(NewPoint(x.Builder(), func(v Lagged) *expr.Expr {
			switch {
			case v.Var == root:
				return restore(x)
			case p.degree(v.Var) == known:
				return p.view.Moments(v.Var).Mean
			}
			return nil
		}))
	}, probabilities)
}

// Noiseless finds the quantiles of an observation's expected value, given its inputs.
func (p *Posterior) Noiseless(v *model.Var, probabilities []float64) *Quantiles {
	law := v.Node.(model.Distribution)
	dims := v.Shape().Dims
	in := p.view.Inputs(v)
	if p.uncertain(v.Inputs) == nil {
		return nil
	}
	if mean, _ := law.Predict(dims, in); isLocation(mean, in[0], dims) {
		p = p.coarsened(v.Inputs[:1])
		if p.IsGaussian(v.Inputs[0]) {
			return nil
		}
		return p.following(v.Inputs[0], dims, probabilities)
	}
	return p.coarsened(v.Inputs).drawn(v.Inputs, dims, probabilities, func(point *Point, _ model.Noise) *expr.Expr {
		mean, _ := law.Predict(dims, point.Inputs(Lagged{Var: v}))
		return mean
	})
}

// isLocation reports whether a distribution's mean is its first input, stretched.
func isLocation(mean *expr.Expr, first model.Moments, dims []int) bool {
	common, err := model.Common(first.Shape(), model.Global(dims...))
	return err == nil && common.Size() == mean.Size() && first.Stretch(dims).Mean == mean
}

// gaussianError is the most, in sds, by which a Gaussian's quantile may miss that of a scale mixture and still stand
// for it. Draws would miss by about as much.
const gaussianError = 0.01

// discreteSaving divides the draws of a discrete cell with one uncertain input. Even points in two dimensions are
// accurate, and such a quantile moves only where it is close to a tie.
const discreteSaving = 4

// Predictive finds the quantiles of a new value of an observation, given its inputs.
func (p *Posterior) Predictive(v *model.Var, probabilities []float64) *Quantiles {
	p = p.coarsened(v.Inputs)
	dims := v.Shape().Dims
	q := p.drawn(v.Inputs, dims, probabilities, func(point *Point, noise model.Noise) *expr.Expr {
		return point.Draw(Lagged{Var: v}, noise)
	})
	if _, discrete := v.Node.(model.Discrete); discrete && q.drawer.random <= q.size {
		q.drawer.count /= discreteSaving
	}
	law, restore := model.Untransformed(v.Node.(model.Distribution))
	if traits := model.TraitsOf(law); !traits.Gaussian || !traits.LogSD || !p.IsGaussian(v.Inputs[0]) {
		return q
	}
	in := p.view.Inputs(v)
	mean, variance := law.Predict(dims, in)
	q.closed = throughMonotone(mean, variance, restore, probabilities).closed
	// An uncertain log sd w adds at most 12 V[w] to the kurtosis, which moves the quantile at z by V[w] (z^3 - 3z) / 2
	// sds (Cornish and Fisher). Between the roots of that cubic, its largest size is used.
	shift := 1.0
	for _, probability := range probabilities {
		z := distuv.UnitNormal.Quantile(probability)
		shift = max(shift, math.Abs(z*z*z-3*z)/2)
	}
	doubt := in[1].Var()
	q.open = mean.Builder().Const(gaussianError / shift).Less(doubt.MaxAcross(doubt.Size()))
	return q
}
