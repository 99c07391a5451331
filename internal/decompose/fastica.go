package decompose

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ICAOptions sets up FastICA. The zero value is one symmetric log-cosh start for as many sources as the data's rank.
type ICAOptions struct {
	Limits
	Sources  int
	Contrast Contrast
	// Deflate finds the sources one at a time instead of together.
	Deflate bool
	// Starts is the number of random starts, of which the one with the most negentropy is kept.
	Starts int
	// MaxIterations limits each start, or with Deflate each source. The default is 400.
	MaxIterations int
	// Tolerance ends a start when 1 - cos of every direction's turn is below it and falls only slowly. The default is 1e-4.
	Tolerance float64
	// Interrupt, if set, is called before each iteration, and an error from it ends the fit.
	Interrupt func() error
}

// Independent is a linear independent component analysis. For one row, s = Unmixing (x - Mean) and x is about
// Mean + Mixing s.
type Independent struct {
	Mean     []float64
	Unmixing *mat.Dense // sources by channels
	Mixing   *mat.Dense // channels by sources
	// Sources has uncorrelated, unit-variance columns, the least Gaussian first.
	Sources *mat.Dense
	// Negentropy is the sum over the sources of (E[G(s)] - E[G(normal)])^2.
	Negentropy float64
	Iterations int
	Converged  bool
}

// FastICA separates a linear mixture by Hyvärinen's fixed-point iteration. Holes are filled as in PCA.
// It is an error to ask for more sources than the data's rank.
func FastICA(x *mat.Dense, options ICAOptions, rng *rand.Rand) (*Independent, error) {
	g, known := contrasts[cmp.Or(options.Contrast, LogCosh)]
	if !known {
		return nil, fmt.Errorf("unknown contrast %q (choose %s, %s or %s)", options.Contrast, LogCosh, Exp, Cube)
	}
	p, err := options.PCA(x, cmp.Or(options.Sources, min(x.Dims())))
	if err != nil {
		return nil, err
	}
	k := cmp.Or(options.Sources, max(p.Rank, 1))
	if k > p.Rank {
		return nil, fmt.Errorf("cannot find %d independent sources in data of rank %d", k, p.Rank)
	}
	rows, cols := x.Dims()
	white := p.Scores.Slice(0, rows, 0, k).(*mat.Dense)
	search, err := newRotationSearch(white, g, options)
	if err != nil {
		return nil, err
	}
	best, err := search.bestOfStarts(k, rng)
	if err != nil {
		return nil, err
	}

	ica := &Independent{
		Mean: p.Mean, Unmixing: &mat.Dense{}, Mixing: &mat.Dense{},
		Negentropy: floats.Sum(best.negentropies), Iterations: best.iterations, Converged: best.converged,
	}
	loadings := p.Loadings().Slice(0, k, 0, cols)
	w := best.canonical(loadings)
	ica.Unmixing.Mul(w, p.Whitening().Slice(0, k, 0, cols))
	ica.Mixing.Mul(loadings.T(), w.T())
	ica.Sources = options.Project(white, w)
	return ica, nil
}

// rotation is the outcome of one start: orthonormal directions in the whitened space, one a row.
type rotation struct {
	w            *mat.Dense
	negentropies []float64
	iterations   int
	converged    bool
}

// canonical orders the directions by negentropy and makes each one's largest effect on a channel positive.
func (r rotation) canonical(loadings mat.Matrix) *mat.Dense {
	order := make([]int, len(r.negentropies))
	floats.ArgsortStable(slices.Clone(r.negentropies), order)
	slices.Reverse(order)
	w := TakeRows(r.w, order)
	var effects mat.Dense
	effects.Mul(w, loadings)
	for u := range order {
		floats.Scale(leadingSign(effects.RawRowView(u)), w.RawRowView(u))
	}
	return w
}

type rotationSearch struct {
	ICAOptions
	pass            contrastPass
	orthonormaliser orthonormaliser
}

func newRotationSearch(white *mat.Dense, g contrast, options ICAOptions) (s rotationSearch, err error) {
	s.ICAOptions = options
	s.MaxIterations, s.Tolerance = cmp.Or(s.MaxIterations, 400), cmp.Or(s.Tolerance, 1e-4)
	_, moving := white.Dims()
	if s.Deflate {
		moving = 1
	}
	if s.pass, err = newContrastPass(white, g, moving, s.threads()); err != nil {
		return s, err
	}
	s.orthonormaliser, err = newOrthonormaliser(moving)
	return s, err
}

func (s rotationSearch) bestOfStarts(k int, rng *rand.Rand) (rotation, error) {
	var best rotation
	for start := range max(s.Starts, 1) {
		r := rotation{w: mat.NewDense(k, k, nil), converged: true}
		r.w.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, r.w)
		if err := s.solve(&r); err != nil {
			return best, err
		}
		r.negentropies = s.pass.negentropies(r.w)
		if start == 0 || floats.Sum(r.negentropies) > floats.Sum(best.negentropies) {
			best = r
		}
	}
	return best, nil
}

func (s rotationSearch) solve(r *rotation) error {
	if !s.Deflate {
		return s.iterate(r, r.w, s.orthonormaliser.apply)
	}
	k, _ := r.w.Dims()
	for u := range k {
		deflate := func(w *mat.Dense) bool {
			row := w.RawRowView(0)
			for earlier := range u {
				floats.AddScaled(row, -floats.Dot(row, r.w.RawRowView(earlier)), r.w.RawRowView(earlier))
			}
			norm := floats.Norm(row, 2)
			floats.Scale(1/norm, row)
			return norm > 1e-10
		}
		if err := s.iterate(r, mat.NewDense(1, k, r.w.RawRowView(u)), deflate); err != nil {
			return err
		}
	}
	return nil
}

// iterate runs the fixed point on the rows w of a rotation. constrain reports false for a degenerate update.
func (s rotationSearch) iterate(r *rotation, w *mat.Dense, constrain func(*mat.Dense) bool) error {
	constrain(w)
	var lastTurn float64
	for iteration := range s.MaxIterations {
		if s.Interrupt != nil {
			if err := s.Interrupt(); err != nil {
				return err
			}
		}
		r.iterations = max(r.iterations, iteration+1)
		next := s.pass.step(w)
		if !constrain(next) {
			break
		}
		var turn float64
		for u := range w.RawMatrix().Rows {
			turn = max(turn, 1-math.Abs(floats.Dot(w.RawRowView(u), next.RawRowView(u))))
		}
		w.Copy(next)
		// A small but growing turn is the way off a saddle point, and one that falls fast is cheap to follow further.
		if turn < s.Tolerance && turn <= lastTurn && (turn > lastTurn/2 || turn < 1e-4*s.Tolerance) {
			return nil
		}
		lastTurn = turn
	}
	r.converged = false
	return nil
}
