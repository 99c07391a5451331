package separate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model/expr"
)

const (
	// basisSide is the number of Gaussian basis functions along each of one or two sources. More sources get fewer.
	basisSide = 5
	// maxGTMSources limits the M step, whose time grows as the grid times the square of the basis.
	maxGTMSources = 5
	// bendPrecision is the prior precision of the Gaussian basis functions' weights.
	bendPrecision = 50
	// The noise variance of the sphered data starts at firstVariance, and an iteration cuts it to no less than cooling.
	firstVariance = 0.05
	cooling       = 0.9
)

// topographicMap is a mixture of equal spherical Gaussians, one for each point of a grid over the sources, whose
// centres are a smooth function of the sources and whose weights are the sources' given density.
type topographicMap struct {
	Sphering   linearMap `json:"sphering"`
	Points     matrix    `json:"points"`
	LogWeights []float64 `json:"logWeights"`
	Centres    matrix    `json:"centres"`
	Variance   float64   `json:"variance"`
}

func (t *topographicMap) sources() int { return len(t.Points[0]) }

func (t *topographicMap) check(channels int) bool {
	return t.Sphering.check(channels) && t.Centres.hasWidth(t.Sphering.sources()) && t.Variance > 0 &&
		len(t.Points) == len(t.Centres) && len(t.LogWeights) == len(t.Centres) && t.sources() > 0 && t.Points.hasWidth(t.sources())
}

// logits returns, for each point, the weights of a row and a final 1 in the log of that point's weighted density:
// log weight - |x - c|^2 / 2v, less the terms that are the same for every point.
func (t *topographicMap) logits() *mat.Dense {
	width := t.Sphering.sources()
	out := mat.NewDense(len(t.Centres), width+1, nil)
	for point, row := range rowsOf(out) {
		centre := t.Centres[point]
		floats.ScaleTo(row[:width], 1/t.Variance, centre)
		row[width] = t.LogWeights[point] - floats.Dot(centre, centre)/(2*t.Variance)
	}
	return out
}

func withOnes(x *mat.Dense) *mat.Dense {
	rows, _ := x.Dims()
	var out mat.Dense
	out.Augment(x, mat.NewVecDense(rows, slices.Repeat([]float64{1}, rows)))
	return &out
}

// apply returns the posterior mean of each row's sources.
func (t *topographicMap) apply(x *mat.Dense) *mat.Dense {
	out := mat.NewDense(x.RawMatrix().Rows, t.sources(), nil)
	logits, points := t.logits(), t.Points.dense()
	shares := mat.NewVecDense(len(t.Points), nil)
	for i, row := range rowsOf(withOnes(t.Sphering.apply(x))) {
		shares.MulVec(logits, mat.NewVecDense(len(row), row))
		decompose.Softmax(shares.RawVector().Data)
		mat.NewVecDense(t.sources(), out.RawRowView(i)).MulVec(points.T(), shares)
	}
	return out
}

// newExpectation prepares EM's E step. From the logits it gives the sum over the rows of their log-sum-exp, after
// that sum's gradient, which is each point's responsibility-weighted sum of the rows and their count.
func newExpectation(x *mat.Dense, points int) (*decompose.RowPass, error) {
	size := x.RawMatrix().Cols + 1
	return decompose.NewRowPass(withOnes(x), points*size, func(row, logits, weight *expr.Expr) *expr.Expr {
		total := logits.MatMul(row, size).LogSumExp(points).Mul(weight).SumRows()
		return expr.Concat(expr.Gradient(total, logits)[0], total)
	})
}

func basisGrid(axes int) grid { return grid{max(3, basisSide-max(0, axes-2)), axes} }

func fitGTM(j *job) (mapping, error) {
	g, err := j.chooseGrid(func(axes int) float64 { return 3*basisGrid(axes).size() + 4*float64(j.x.RawMatrix().Cols) })
	if err != nil {
		return nil, err
	}
	if g.Axes > maxGTMSources {
		return nil, fmt.Errorf("%d sources are more than this method's limit of %d: its grid and basis functions grow exponentially with the sources", g.Axes, maxGTMSources)
	}
	start, err := j.startMap(g.Axes)
	if err != nil {
		return nil, err
	}
	given, err := findDensities(j.Densities, g.Axes)
	if err != nil {
		return nil, err
	}
	search := gtmSearch{job: j, grid: g, start: start, basis: basisAt(g)}
	if search.expectation, err = newExpectation(start.x, g.points()); err != nil {
		return nil, err
	}
	for _, turn := range j.turns(g.Axes) {
		for _, paired := range pairings(given, turn, start.linear.Sources) {
			if err := search.try(paired, given); err != nil {
				return nil, err
			}
		}
	}
	if len(j.Densities) == 0 {
		if err := search.chooseDensities(); err != nil {
			return nil, err
		}
	}
	if !search.best.converged {
		j.noteUnconverged(search.best.iterations)
	}
	return &search.best.topographicMap, nil
}

// gtmSearch keeps the likeliest of the maps that it learns.
type gtmSearch struct {
	*job
	grid        grid
	start       mapStart
	basis       *mat.Dense
	expectation *decompose.RowPass
	best        *gtmRun
}

func (s *gtmSearch) try(turn *mat.Dense, densities []density) error {
	run := newGTMRun(s.grid, s.start, turn, densities)
	if err := s.learn(run); err != nil {
		return err
	}
	if s.best == nil || run.likelihood > s.best.likelihood {
		s.best = run
	}
	return nil
}

// chooseDensities relearns the best start with each other density for each source in turn.
func (s *gtmSearch) chooseDensities() error {
	for axis, current := range s.best.densities {
		for _, d := range densities {
			if d.name == current.name {
				continue
			}
			trial := slices.Clone(s.best.densities)
			trial[axis] = d
			if err := s.try(s.best.turn, trial); err != nil {
				return err
			}
		}
	}
	s.note("no source densities were given; the likeliest are %s", strings.Join(densityNames(s.best.densities), ", "))
	return nil
}

// gtmRun is the learning of a map from one start.
type gtmRun struct {
	topographicMap
	turn      *mat.Dense
	densities []density
	// likelihood is the log density of the rows and the weights, for each row and up to a constant.
	likelihood float64
	iterations int
	converged  bool
}

func newGTMRun(g grid, start mapStart, turn *mat.Dense, densities []density) *gtmRun {
	logWeights := make([]float64, g.points())
	points := g.tabulate(func(point, axis int) float64 {
		centre, mass := densities[axis].cell(g.index(point, axis), g.Side)
		logWeights[point] += math.Log(mass)
		return centre
	})
	return &gtmRun{
		topographicMap: topographicMap{start.sphering, rowsOf(points), logWeights, rowsOf(start.plane(points, turn)), firstVariance},
		turn:           turn, densities: densities, likelihood: math.Inf(-1),
	}
}

// basisAt returns the basis functions, one a row, at each grid point: a constant, the position, then an array of Gaussians.
func basisAt(g grid) *mat.Dense {
	bumps := basisGrid(g.Axes)
	sd := 2 / float64(bumps.Side-1)
	basis := mat.NewDense(g.points(), 1+g.Axes+bumps.points(), nil)
	for point, row := range rowsOf(basis) {
		row[0] = 1
		position, heights := row[1:1+g.Axes], row[1+g.Axes:]
		for axis := range position {
			position[axis] = g.position(point, axis)
		}
		for bump := range heights {
			var square float64
			for axis, p := range position {
				gap := (p - bumps.position(bump, axis)) / sd
				square += gap * gap
			}
			heights[bump] = math.Exp(-square / 2)
		}
	}
	return mat.DenseCopyOf(basis.T())
}

// learn runs EM. The noise variance may fall only gradually, which lets the sheet slide into place before it
// grips, and never below what the grid can resolve.
func (s *gtmSearch) learn(t *gtmRun) error {
	g, x := s.grid, s.start.x
	rows, width := x.Dims()
	energy, floor := math.Pow(x.Norm(2), 2), 3/float64(g.Side*g.Side)
	var penalty float64
	for ; t.iterations < cmp.Or(s.Iterations, 300); t.iterations++ {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		results := s.expectation.Run(t.logits().RawMatrix().Data).RawRowView(0)
		totals := mat.NewDense(g.points(), width+1, results[:len(results)-1])
		counts, sums := mat.Col(nil, width, totals), totals.Slice(0, g.points(), 0, width).(*mat.Dense)
		likelihood := (results[len(results)-1]-energy/(2*t.Variance)-penalty)/float64(rows) - float64(width)/2*math.Log(t.Variance)
		t.converged, t.likelihood = math.Abs(likelihood-t.likelihood) < 1e-4, likelihood
		if t.converged {
			break
		}
		weights, err := basisWeights(s.basis, 1+g.Axes, counts, sums, bendPrecision*t.Variance)
		if err != nil {
			return err
		}
		t.Centres = rowsOf(mat.DenseCopyOf(product(weights.T(), s.basis).T()))
		bends := weights.RawMatrix().Data[(1+g.Axes)*width:]
		// Starts are compared under a long-tailed prior, which prefers the flatter of two equal fits and forgives the
		// strong bends that some data need.
		count := float64(len(bends))
		penalty = count / 2 * math.Log1p(bendPrecision*floats.Dot(bends, bends)/count)
		residual := energy
		for point, centre := range t.Centres {
			residual += counts[point]*floats.Dot(centre, centre) - 2*floats.Dot(centre, sums.RawRowView(point))
		}
		t.Variance = max(residual/float64(rows*width), cooling*t.Variance, floor)
	}
	return nil
}

// basisWeights solves (F' G F + penalty) W = F' R X. The first free functions are barely penalised.
func basisWeights(functions *mat.Dense, free int, counts []float64, sums *mat.Dense, penalty float64) (*mat.Dense, error) {
	weighted := mat.DenseCopyOf(functions)
	for _, row := range rowsOf(weighted) {
		floats.Mul(row, counts)
	}
	normal := product(functions, weighted.T())
	for f, row := range rowsOf(normal) {
		if f < free {
			row[f] += 1e-6
		} else {
			row[f] += penalty
		}
	}
	var weights mat.Dense
	if weights.Solve(normal, product(functions, mat.DenseCopyOf(sums.T()).T())) != nil {
		return nil, errors.New("the map has collapsed: the data fill fewer dimensions than there are sources")
	}
	return &weights, nil
}
