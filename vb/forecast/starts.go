package forecast

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

const (
	mostExamples = 512
	holeSD       = 0.01 // with which a hole starts, as a share of its column's
)

// starts proposes starting points for a row's unknowns, one for each lane: the row before, and the training rows
// that look most like it. A nonlinear model has local optima, and the nearest example is usually in the right one.
type starts struct {
	rows      []int // the examples' places in the training data
	observed  []*model.Var
	columns   map[*model.Var][]exampleColumn
	distances []float64
	nearest   []int
}

type exampleColumn struct {
	values []float64
	sd     float64
}

func newStarts(f *Filter) (*starts, error) {
	s, all := &starts{columns: map[*model.Var][]exampleColumn{}}, f.fit.Data.Rows()
	for n := range min(all, mostExamples) {
		s.rows = append(s.rows, n*all/min(all, mostExamples))
	}
	s.distances = make([]float64, len(s.rows))
	for _, v := range f.perRow {
		if v.Role != model.Observed {
			continue
		}
		s.observed = append(s.observed, v)
		columns := make([][]float64, len(v.Columns))
		for _, row := range s.rows {
			values, err := f.cells(v, f.fit.Data, row)
			if err != nil {
				return nil, err
			}
			for j, x := range values {
				columns[j] = append(columns[j], x)
			}
		}
		for _, values := range columns {
			s.columns[v] = append(s.columns[v], newExampleColumn(values))
		}
	}
	return s, nil
}

// newExampleColumn puts the mean in the holes.
func newExampleColumn(values []float64) exampleColumn {
	mean, sd := 0.0, 0.0
	if seen := slices.DeleteFunc(slices.Clone(values), math.IsNaN); len(seen) > 0 {
		mean, sd = stat.PopMeanStdDev(seen, nil)
	}
	for n, x := range values {
		if math.IsNaN(x) {
			values[n] = mean
		}
	}
	return exampleColumn{values, cmp.Or(sd, 1)}
}

// search orders the examples that are nearest to the latest row.
func (s *starts) search(f *Filter) {
	clear(s.distances)
	for _, v := range s.observed {
		for j, x := range f.past(v, 0) {
			if c := s.columns[v][j]; !math.IsNaN(x) {
				weight := 1 / (c.sd * c.sd)
				for n, value := range c.values {
					s.distances[n] += (value - x) * (value - x) * weight
				}
			}
		}
	}
	s.nearest = s.nearest[:0]
	for n, distance := range s.distances {
		if len(s.nearest) < lanes || distance < s.distances[s.nearest[lanes-1]] {
			at, _ := slices.BinarySearchFunc(s.nearest, distance, func(m int, d float64) int { return cmp.Compare(s.distances[m], d) })
			s.nearest = slices.Insert(s.nearest, at, n)[:min(len(s.nearest)+1, lanes)]
		}
	}
}

// fill starts the latest row's own unknowns, which follow those of earlier rows in the update.
func (s *starts) fill(u *update, state belief, own []unknown) {
	if len(own) == 0 {
		return
	}
	s.search(u.Filter)
	before := slices.Clone(own)
	for i := range before {
		before[i].age--
	}
	for n, place := range state.places(before) {
		at, i := own[n], u.read+n
		mean, precision, p, idle := u.base.element(i), u.precision.element(expr.Packed(i, i)), u.parts[at.node], u.idle(at)
		for lane := range lanes {
			switch example := s.nearest[lane%len(s.nearest)]; {
			case idle:
				mean[lane], precision[lane] = 0, 1
			case at.node.Role == model.Observed:
				c := s.columns[at.node][at.element]
				mean[lane], precision[lane] = c.values[example], 1/(holeSD*c.sd*holeSD*c.sd)
			default:
				row := s.rows[example]
				mean[lane], precision[lane] = p.Mean[(row*p.Size+p.from+at.element)%len(p.Mean)], p.ownPrecision(row, at.element)
			}
		}
		if place >= 0 && !idle {
			mean[lanes-1] = state.mean[place]
		}
	}
}
