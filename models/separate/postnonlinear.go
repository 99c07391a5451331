package separate

import (
	"cmp"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"example.com/ensemble/internal/decompose"
)

const (
	inverseSegments = 32
	// The starts are compared on raceRows rows, and the best goes on with postNonlinearRows.
	raceRows              = 3000
	postNonlinearRows     = 20_000
	postNonlinearChannels = 100
	// roundIterations is the number of steps after which the linear stage's relative change is folded in.
	roundIterations = 40
)

// postNonlinearMap is Taleb and Jutten's separator s = B g(x), with one increasing g a channel.
type postNonlinearMap struct {
	Inverses curves    `json:"inverses"`
	Linear   linearMap `json:"linear"`
}

func (p *postNonlinearMap) sources() int { return p.Linear.sources() }

func (p *postNonlinearMap) check(channels int) bool {
	return len(p.Inverses) == channels && p.Inverses.check() && p.Linear.check(channels)
}

func (p *postNonlinearMap) apply(x *mat.Dense) *mat.Dense { return p.Linear.apply(p.Inverses.apply(x)) }

func fitPostNonlinear(j *job) (mapping, error) {
	x := decompose.Subsample(j.x, postNonlinearRows, j.rng)
	rows, channels := x.Dims()
	if channels > postNonlinearChannels {
		return nil, fmt.Errorf("%d channels are more than this method's limit of %d", channels, postNonlinearChannels)
	}
	if rows < minRows*channels {
		return nil, fmt.Errorf("%d channels need at least %d rows without holes, and the data have %d", channels, minRows*channels, rows)
	}
	// A linear mixture is nearly Gaussian, so Gaussianising a channel nearly undoes its distortion.
	start := gaussianisingCurves(x, inverseSegments)
	if !start.check() {
		return nil, errors.New("a channel is constant in nearly every row")
	}
	ica, err := j.linearFit(start.apply(x), 0)
	if err != nil {
		return nil, err
	}
	if rank, _ := ica.Unmixing.Dims(); rank < channels {
		return nil, fmt.Errorf("only %d of the %d channels are distinct once their distortions are undone; leave out the copies", rank, channels)
	}
	var best *information
	sample := decompose.Subsample(x, raceRows, j.rng)
	for _, turn := range j.turns(channels) {
		candidate := newInformation(sample, start, product(turn, ica.Unmixing))
		if err := j.minimise(candidate); err != nil {
			return nil, err
		}
		if best == nil || candidate.cost < best.cost {
			best = candidate
		}
	}
	if rows > raceRows {
		best = best.onRows(x, start)
		if err := j.minimise(best); err != nil {
			return nil, err
		}
	}
	if !best.converged {
		j.noteUnconverged(best.iterations)
	}
	return j.finishPostNonlinear(x, best)
}

// minimise runs rounds of L-BFGS until a round gains less than a tenth of a nat a channel over the race's rows.
// The first round learns the inverses alone, so that a start is not lost before they have adapted to it.
func (j *job) minimise(m *information) error {
	limit := cmp.Or(j.Iterations, 1000)
	for m.iterations < limit && !m.converged {
		m.held = m.iterations == 0 && limit > roundIterations
		gradient := make([]float64, len(m.point))
		before := m.evaluate(m.point, gradient)
		steps := min(roundIterations, limit-m.iterations)
		// The optimiser asks for a gradient only at the point whose cost it has just asked for.
		result, _ := optimize.Minimize(optimize.Problem{
			Func:   func(point []float64) float64 { return m.evaluate(point, gradient) },
			Grad:   func(into, _ []float64) { copy(into, gradient) },
			Status: func() (optimize.Status, error) { return optimize.NotTerminated, j.ctx.Err() },
		}, m.point, &optimize.Settings{MajorIterations: steps + 1}, &optimize.LBFGS{Linesearcher: &optimize.Bisection{}})
		if err := j.ctx.Err(); err != nil {
			return err
		}
		// A failed line search still leaves the best point so far.
		m.cost = before
		if result != nil && result.F < before {
			m.accept(result.X)
			m.cost = result.F
		}
		m.iterations += steps
		m.converged = !m.held && before-m.cost < 0.1*float64(len(m.inverses))/float64(min(m.rows, raceRows))
	}
	return nil
}

// finishPostNonlinear scales the outputs to unit variance. With fewer sources than channels, the square fit has served
// to straighten the channels, and FastICA then takes the sources from their leading subspace.
func (j *job) finishPostNonlinear(x *mat.Dense, m *information) (mapping, error) {
	m.shapeInverses(m.point)
	straight := m.inverses.apply(x)
	_, scaling := decompose.Standardise(straight)
	for c, inverse := range m.inverses {
		for k, v := range inverse.Values {
			inverse.Values[k] = (v - scaling.Mean[c]) / scaling.SD[c]
		}
	}
	if j.Sources != 0 && j.Sources < len(m.inverses) {
		ica, err := j.linearFit(m.inverses.apply(x), j.Sources)
		if err != nil {
			return nil, err
		}
		return &postNonlinearMap{m.inverses, linearMap{ica.Mean, rowsOf(ica.Unmixing)}}, nil
	}
	var outputs mat.Dense
	outputs.Mul(straight, m.unmixing.T())
	_, sds := decompose.Moments(&outputs)
	m.unmixing.Apply(func(s, c int, w float64) float64 { return w * scaling.SD[c] / sds[s] }, m.unmixing)
	return &postNonlinearMap{m.inverses, linearMap{make([]float64, len(sds)), rowsOf(m.unmixing)}}, nil
}
