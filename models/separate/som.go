package separate

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
)

// The neighbourhood's standard deviation shrinks between these shares of the map's side.
const (
	firstRadius = 0.15
	lastRadius  = 0.1
)

// selfOrganisingMap gives a row its place on a grid of units that has been spread over the data.
type selfOrganisingMap struct {
	Sphering linearMap `json:"sphering"`
	Grid     grid      `json:"grid"`
	Units    matrix    `json:"units"`
}

func (s *selfOrganisingMap) sources() int { return s.Grid.Axes }

func (s *selfOrganisingMap) check(channels int) bool {
	return s.Sphering.check(channels) && s.Grid.has(len(s.Units)) && s.Units.hasWidth(s.Sphering.sources())
}

// apply interpolates between units by projecting each row on the map's tangent plane at its nearest unit.
func (s *selfOrganisingMap) apply(x *mat.Dense) *mat.Dense {
	x = s.Sphering.apply(x)
	rows, width := x.Dims()
	out := mat.NewDense(rows, s.Grid.Axes, nil)
	projections := make([]matrix, len(s.Units))
	offset := make([]float64, width)
	for i, unit := range decompose.NearestRows(s.Units.dense(), x) {
		if projections[unit] == nil {
			projections[unit] = s.projection(unit)
		}
		floats.SubTo(offset, x.RawRowView(i), s.Units[unit])
		for axis, dual := range projections[unit] {
			steps := max(-1, min(1, floats.Dot(dual, offset)))
			out.Set(i, axis, s.Grid.position(unit, axis)+2*steps/float64(s.Grid.Side-1))
		}
	}
	return out
}

// projection takes an offset from a unit to steps along the grid. It is zero where the map has collapsed.
func (s *selfOrganisingMap) projection(unit int) matrix {
	tangents := mat.NewDense(s.Grid.Axes, len(s.Units[unit]), nil)
	for axis, tangent := range rowsOf(tangents) {
		index, stride := s.Grid.index(unit, axis), s.Grid.stride(axis)
		back, forward := min(index, 1), min(s.Grid.Side-1-index, 1)
		floats.SubTo(tangent, s.Units[unit+forward*stride], s.Units[unit-back*stride])
		floats.Scale(1/float64(back+forward), tangent)
	}
	var gram, duals mat.Dense
	gram.Mul(tangents, tangents.T())
	if duals.Solve(&gram, tangents) != nil {
		tangents.Zero()
		return rowsOf(tangents)
	}
	return rowsOf(&duals)
}

func fitSOM(j *job) (mapping, error) {
	g, err := j.chooseGrid(func(int) float64 { return 4 * float64(j.x.RawMatrix().Cols+2) })
	if err != nil {
		return nil, err
	}
	start, err := j.startMap(g.Axes)
	if err != nil {
		return nil, err
	}
	best, least := &selfOrganisingMap{Sphering: start.sphering, Grid: g}, math.Inf(1)
	for _, turn := range j.turns(g.Axes) {
		units := start.plane(g.tabulate(g.position), turn)
		distortion, err := j.organise(units, g, start.x)
		if err != nil {
			return nil, err
		}
		if best.Units == nil || distortion < least {
			best.Units, least = rowsOf(units), distortion
		}
	}
	return best, nil
}

// organise runs Kohonen's batch rule: each unit moves to the mean of the rows won by its neighbourhood.
// It returns the distortion, the neighbourhood-weighted mean squared distance between rows and units.
func (j *job) organise(units *mat.Dense, g grid, x *mat.Dense) (float64, error) {
	_, width := units.Dims()
	epochs := cmp.Or(j.Iterations, 40)
	var scatter, weight float64
	for epoch := range epochs {
		if err := j.ctx.Err(); err != nil {
			return 0, err
		}
		// Each unit totals its rows, then their number, then their squared lengths.
		totals := mat.NewDense(g.points(), width+2, nil)
		for i, unit := range decompose.NearestRows(units, x) {
			total, row := totals.RawRowView(unit), x.RawRowView(i)
			floats.Add(total[:width], row)
			total[width]++
			total[width+1] += floats.Dot(row, row)
		}
		radius := firstRadius * math.Pow(lastRadius/firstRadius, float64(epoch+1)/float64(epochs))
		scatter, weight = 0, 0
		for unit, total := range rowsOf(g.blur(totals, radius*float64(g.Side))) {
			if count := total[width]; count > 1e-100 {
				mean := floats.ScaleTo(units.RawRowView(unit), 1/count, total[:width])
				scatter += total[width+1] - count*floats.Dot(mean, mean)
				weight += count
			}
		}
	}
	return scatter / weight, nil
}

// blur sums each point's neighbours with Gaussian weights, one axis at a time. The radius is in grid steps.
func (g grid) blur(values *mat.Dense, radius float64) *mat.Dense {
	weights := make([]float64, g.Side)
	for gap := range weights {
		weights[gap] = math.Exp(-float64(gap*gap) / (2 * radius * radius))
	}
	for axis := range g.Axes {
		blurred, stride := mat.NewDense(g.points(), values.RawMatrix().Cols, nil), g.stride(axis)
		for point, sum := range rowsOf(blurred) {
			index := g.index(point, axis)
			for other := range g.Side {
				floats.AddScaled(sum, weights[max(other-index, index-other)], values.RawRowView(point+(other-index)*stride))
			}
		}
		values = blurred
	}
	return values
}
