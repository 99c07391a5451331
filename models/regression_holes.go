package models

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// inputPart is some of a regression's inputs, less their centres, which keeps a large offset out of the sums.
type inputPart struct {
	columns []int
	centred *model.Var
}

// declareInputs returns a regression's inputs, and fills the holes of x, their standardised values. The complete
// columns are one part, which is taken as given. Each of the others is a part, observed under its Gaussian law given
// the parts before it, so that its holes are learned.
func (c channels) declareInputs(g *model.Graph, x *mat.Dense, target []float64) (parts []inputPart, err error) {
	data := g.Data()
	var complete, holed []int
	for j, name := range c.names {
		switch _, _, seen := data.Moments(mat.Col(nil, j, x)); seen {
		case data.AllRows():
			complete = append(complete, j)
		case 0:
			return nil, fmt.Errorf("column %q is empty; leave it out", name)
		default:
			holed = append(holed, j)
		}
	}
	if complete != nil {
		names, centres := make([]string, len(complete)), make([]float64, len(complete))
		for at, j := range complete {
			names[at], centres[at] = c.names[j], -c.centre[j]
		}
		parts = append(parts, inputPart{complete, nodes.Sum(g.Columns(names...), g.Array(centres, len(centres)))})
	}
	if holed == nil {
		return parts, nil
	}
	rows, _ := x.Dims()
	// The target takes part, since whether a cell is missing may depend on it.
	var joint mat.Dense
	centre, scale, _ := moments(data, target)
	joint.Augment(x, mat.NewDense(rows, 1, mapped(target, func(y float64) float64 { return (y - centre) / scale })))
	mean, covariance, err := fillGaussian(data, &joint)
	if err != nil {
		return nil, err
	}
	x.Copy(&joint)

	for _, j := range holed {
		var earlier []int
		for _, part := range parts {
			earlier = append(earlier, part.columns...)
		}
		slopes, rest, err := conditional(covariance, []int{j}, earlier)
		if err != nil {
			return nil, err
		}
		var terms []*model.Var
		offset, n := mean[j], 0
		for _, part := range parts {
			weights := make([]float64, len(part.columns))
			for at, i := range part.columns {
				weights[at], offset, n = slopes.At(n, 0)*c.scale[j]/c.scale[i], offset-slopes.At(n, 0)*mean[i], n+1
			}
			terms = append(terms, nodes.Dot(part.centred, g.Const(weights...)))
		}
		law := nodes.Gaussian(nodes.Sum(g.Const(c.centre[j]+c.scale[j]*offset), terms...), g.SD(c.scale[j]*math.Sqrt(rest.At(0, 0))))
		parts = append(parts, inputPart{[]int{j}, nodes.Sum(g.Observe("input."+c.names[j], law, c.names[j]), g.Const(-c.centre[j]))})
	}
	return parts, nil
}

const (
	// fillRounds limits expectation-maximisation, and fillTolerance is the change of a covariance that ends it.
	fillRounds, fillTolerance = 200, 1e-4
	// fillRidge keeps the covariance of standardised columns positive definite.
	fillRidge = 1e-9
)

// fillGaussian fits a Gaussian to the rows of a standardised matrix by expectation-maximisation, and puts the
// conditional means in its holes.
func fillGaussian(data *table.Table, x *mat.Dense) (mean []float64, covariance *mat.SymDense, err error) {
	rows, p := x.Dims()
	all := float64(data.AllRows())
	patterns := holePatterns(x)
	mean, covariance = make([]float64, p), mat.NewSymDense(p, nil)
	for j := range p {
		covariance.SetSym(j, j, 1)
	}
	for range fillRounds {
		next := mat.NewSymDense(p, nil)
		for _, pattern := range patterns {
			if err := pattern.fill(x, mean, covariance, next); err != nil {
				return nil, nil, err
			}
		}
		mean, _ = decompose.Moments(x)
		next.SymRankK(next, 1, x.T())
		floats.Scale(float64(rows)/all, mean)
		data.Peers().Sum(mean)
		data.Peers().Sum(next.RawSymmetric().Data)
		next.ScaleSym(1/all, next)
		next.SymRankOne(next, -1, mat.NewVecDense(p, mean))
		for j := range p {
			next.SetSym(j, j, next.At(j, j)+fillRidge)
		}
		settled := mat.EqualApprox(next, covariance, fillTolerance)
		if covariance = next; settled {
			break
		}
	}
	return mean, covariance, nil
}

// holePattern is a set of rows that lack the same columns.
type holePattern struct{ holes, seen, rows []int }

func holePatterns(x *mat.Dense) (patterns []*holePattern) {
	byHoles := map[string]*holePattern{}
	for row := range x.RawMatrix().Rows {
		var own holePattern
		for j, value := range x.RawRowView(row) {
			if math.IsNaN(value) {
				own.holes = append(own.holes, j)
			} else {
				own.seen = append(own.seen, j)
			}
		}
		if own.holes == nil {
			continue
		}
		key := fmt.Sprint(own.holes)
		if byHoles[key] == nil {
			byHoles[key], patterns = &own, append(patterns, &own)
		}
		byHoles[key].rows = append(byHoles[key].rows, row)
	}
	return patterns
}

// fill sets the holes to their conditional means, and adds their conditional covariances to the scatter.
func (p *holePattern) fill(x *mat.Dense, mean []float64, covariance, scatter *mat.SymDense) error {
	slopes, rest, err := conditional(covariance, p.holes, p.seen)
	if err != nil {
		return err
	}
	for a, j := range p.holes {
		for _, row := range p.rows {
			values := x.RawRowView(row)
			values[j] = mean[j]
			for n, i := range p.seen {
				values[j] += slopes.At(n, a) * (values[i] - mean[i])
			}
		}
		for b, i := range p.holes[:a+1] {
			scatter.SetSym(i, j, scatter.At(i, j)+float64(len(p.rows))*rest.At(a, b))
		}
	}
	return nil
}

// conditional regresses some elements of a Gaussian on the given others. It returns the slopes, one row for each of
// those, and the covariance that remains.
func conditional(covariance *mat.SymDense, wanted, given []int) (slopes, rest *mat.Dense, err error) {
	part := func(rows, columns []int) *mat.Dense {
		m := mat.NewDense(len(rows), len(columns), nil)
		m.Apply(func(i, j int, _ float64) float64 { return covariance.At(rows[i], columns[j]) }, m)
		return m
	}
	if rest = part(wanted, wanted); len(given) == 0 {
		return nil, rest, nil
	}
	var explained mat.Dense
	slopes, cross := &mat.Dense{}, part(given, wanted)
	if slopes.Solve(part(given, given), cross) != nil {
		return nil, nil, errors.New("the columns with holes are linear combinations of the others; leave some out")
	}
	explained.Mul(cross.T(), slopes)
	rest.Sub(rest, &explained)
	return slopes, rest, nil
}
