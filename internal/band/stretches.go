package band

import (
	"math"
	"slices"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

// stretches eliminates all but the separators on the vector lanes. The separators, in the order of time, are the rows
// of a core in which each is tied to the one before.
type stretches struct {
	*core
	runs              []run
	inverse, gain     Tiled     // A^-1 and G of each row that is eliminated
	noGuard           []float64 // a tile of accepted pivots that guard nothing
	ofFront           []int     // the offset in the core of each element of a front
	steps             []*tile.Runner
	jobs              struct{ eliminate, restore, reduce, substitute func(thread, run int) }
	covariance        Tiled // the arguments of the jobs in hand
	solving, measured Tiled
}

// run is the tiles from up to, but without, to. Those from separator on are in the core.
type run struct {
	from, separator, to int
	front, diagonal     []float64 // the diagonal of the separator is kept out of the front, for the guard to add to
	x, y, sum           []float64
}

func newStretches(s *Solver, runs int, o tile.Options) (*stretches, error) {
	k, w := s.Size, s.half()
	front := expr.Triangle(2 * w)
	m := &stretches{inverse: newTiled(s.Tiles, expr.Triangle(k)), gain: newTiled(s.Tiles, 2*w*k)}
	m.noGuard = slices.Repeat([]float64{-math.MaxFloat64}, k*lanes)
	vector := func(size int) []float64 { return make([]float64, size*lanes) }
	for n := range runs {
		to := (n + 1) * s.Tiles / runs
		m.runs = append(m.runs, run{n * s.Tiles / runs, to - s.Lag, to, vector(front), vector(w), vector(2 * w), vector(2 * w), vector(1)})
	}
	shape := Shape{Size: w, Lag: 1}
	m.core = newCore(s, runs*lanes, shape, func(j int) (tile, element, lane int) {
		return m.runs[j/w%runs].to - 1 - j%w/k, j % k, j / w / runs
	})
	m.ofFront = make([]int, front)
	shape.entries(func(place, i, gap, j int) {
		m.ofFront[expr.Packed(i, gap*w+j)] = m.offsets[place]
		if gap == 0 {
			m.ofFront[expr.Packed(w+i, w+j)] = m.offsets[place] - w*m.width
		}
	})
	m.jobs.eliminate, m.jobs.restore, m.jobs.reduce, m.jobs.substitute = m.eliminateRun, m.restoreRun, m.reduceRun, m.substituteRun
	m.steps = s.Programs()
	for _, step := range m.steps {
		if err := step.Compile(o); err != nil {
			return nil, err
		}
		step.Before()
	}
	return m, nil
}

func lanesOf(values []float64, element int) []float64 { return values[element*lanes:][:lanes] }

// total adds the runs' sums in a fixed order.
func (m *stretches) total() (sum float64) {
	for _, r := range m.runs {
		for _, x := range r.sum {
			sum += x
		}
	}
	return sum
}

// separator is the core's row for one lane of a run.
func (m *stretches) separator(run, lane int) int { return lane*len(m.runs) + run }

func (m *stretches) factorise(pool *parallel.Pool, covariance Tiled) float64 {
	m.covariance = covariance
	pool.Run(len(m.runs), m.jobs.eliminate)
	logDet := m.total() + m.settle(m)
	if math.IsNaN(logDet) || math.IsInf(logDet, 0) {
		return math.NaN()
	}
	pool.Run(len(m.runs), m.jobs.restore)
	if m.solver.ctx.Err() != nil {
		return math.NaN()
	}
	return logDet
}

func (m *stretches) eliminateRun(thread, number int) {
	s, r := m.solver, &m.runs[number]
	rows := s.scratch(thread, 0)
	clear(r.front)
	clear(r.sum)
	for back := range s.Lag {
		s.load(r.to-1-back, rows)
		s.entries(func(place, i, gap, j int) {
			to := lanesOf(r.front, expr.Packed(back*s.Size+i, (back+gap)*s.Size+j))
			if gap == 0 && i == j {
				to = lanesOf(r.diagonal, back*s.Size+i)
			}
			copy(to, lanesOf(rows, place))
		})
	}
	for tile := r.separator - 1; tile >= r.from && s.ctx.Err() == nil; tile-- {
		accepted := m.noGuard
		if s.guarded {
			accepted = s.accepted.At(tile)
		}
		s.load(tile, rows)
		m.steps[eliminateStep].Call(thread, r.front, r.sum, rows, accepted,
			r.front, r.sum, m.inverse.At(tile), m.gain.At(tile), s.pivots.At(tile), s.lifts.At(tile))
	}
}

func (m *stretches) assemble(lifts []float64) {
	clear(m.factor)
	for row := range len(m.runs) * lanes {
		r, lane, start := &m.runs[row%len(m.runs)], row/len(m.runs), m.start(row)
		for i := range m.size {
			m.factor[start+i*m.width] = r.diagonal[i*lanes+lane] + lifts[row*m.size+i]
		}
		for element, offset := range m.ofFront {
			m.factor[start+offset] += r.front[element*lanes+lane]
		}
	}
}

func (m *stretches) restoreRun(thread, number int) {
	s, r := m.solver, &m.runs[number]
	for lane := range lanes {
		start := m.start(m.separator(number, lane))
		for element, offset := range m.ofFront {
			r.front[element*lanes+lane] = m.core.inverse[start+offset]
		}
	}
	for tile := r.from; tile < r.separator && s.ctx.Err() == nil; tile++ {
		m.steps[restoreStep].Call(thread, r.front, m.inverse.At(tile), m.gain.At(tile), r.front, m.covariance.At(tile))
	}
	for back := range s.Lag {
		s.entries(func(place, i, gap, j int) {
			copy(lanesOf(m.covariance.At(r.to-1-back), place),
				lanesOf(r.front, expr.Packed(back*s.Size+i, (back+gap)*s.Size+j)))
		})
	}
}

func (m *stretches) solve(pool *parallel.Pool, x, y Tiled) float64 {
	m.solving, m.measured = x, y
	pool.Run(len(m.runs), m.jobs.reduce)
	m.gather(m.x, x)
	m.gather(m.y, y)
	for number, r := range m.runs {
		m.eachOfFront(number, func(inFront, inCore int) {
			m.x[inCore] += r.x[inFront]
			m.y[inCore] += r.y[inFront]
		})
	}
	quadratic := m.total() + m.sequence.solve(m.x, m.y)
	m.scatter(x, m.x)
	pool.Run(len(m.runs), m.jobs.substitute)
	return quadratic
}

// eachOfFront pairs the scalars of a run's last front with the core's. The first stretch has nothing before it.
func (m *stretches) eachOfFront(run int, visit func(inFront, inCore int)) {
	for lane := range lanes {
		row := m.separator(run, lane)
		for back := range min(2, row+1) {
			for i := range m.size {
				visit((back*m.size+i)*lanes+lane, (row-back)*m.size+i)
			}
		}
	}
}

func (m *stretches) reduceRun(thread, number int) {
	r := &m.runs[number]
	clear(r.x)
	clear(r.y)
	clear(r.sum)
	for tile := r.separator - 1; tile >= r.from; tile-- {
		x := m.solving.At(tile)
		m.steps[reduceStep].Call(thread, r.x, r.y, r.sum, x, m.measured.At(tile), m.inverse.At(tile), m.gain.At(tile),
			r.x, r.y, r.sum, x)
	}
}

func (m *stretches) substituteRun(thread, number int) {
	r := &m.runs[number]
	m.eachOfFront(number, func(inFront, inCore int) { r.x[inFront] = m.x[inCore] })
	for tile := r.from; tile < r.separator; tile++ {
		x := m.solving.At(tile)
		m.steps[substituteStep].Call(thread, r.x, x, m.gain.At(tile), r.x, x)
	}
}
