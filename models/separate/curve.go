package separate

import (
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// curve is an increasing piecewise-linear function of one channel.
type curve struct {
	Knots  []float64 `json:"knots"`
	Values []float64 `json:"values"`
}

// gaussianisingCurve takes values, which must vary, to about a standard normal. Its knots are order statistics evenly
// spaced in the normal quantile, so they crowd in the tails, where a sensor bends most.
func gaussianisingCurve(values []float64, segments int) curve {
	sorted := slices.Sorted(slices.Values(values))
	n := float64(len(sorted))
	reach := -distuv.UnitNormal.Quantile(0.5 / n)
	var c curve
	for k := range segments + 1 {
		knot := sorted[int(n*distuv.UnitNormal.CDF(reach*(2*float64(k)/float64(segments)-1)))]
		if k > 0 && knot == c.Knots[len(c.Knots)-1] {
			continue
		}
		first, _ := slices.BinarySearch(sorted, knot)
		last := first
		for last < len(sorted) && sorted[last] == knot {
			last++
		}
		c.Knots = append(c.Knots, knot)
		c.Values = append(c.Values, distuv.UnitNormal.Quantile(float64(first+last)/(2*n)))
	}
	return c
}

// locate returns x's segment and how far along it x lies. Past the ends, the curve goes on for one more segment's
// length and is then flat: the slope of a saturated sensor's inverse is no guide to what lies beyond.
func (c curve) locate(x float64) (segment int, along float64) {
	segment, _ = slices.BinarySearch(c.Knots[1:len(c.Knots)-1], x)
	return segment, max(-1, min(2, (x-c.Knots[segment])/(c.Knots[segment+1]-c.Knots[segment])))
}

func (c curve) at(segment int, along float64) float64 {
	return c.Values[segment] + along*(c.Values[segment+1]-c.Values[segment])
}

// curves holds one curve a channel.
type curves []curve

func gaussianisingCurves(x *mat.Dense, segments int) curves {
	all := make(curves, x.RawMatrix().Cols)
	for j := range all {
		all[j] = gaussianisingCurve(mat.Col(nil, j, x), segments)
	}
	return all
}

func (all curves) check() bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(c curve) bool {
		return len(c.Knots) < 2 || len(c.Values) != len(c.Knots) || !slices.IsSorted(c.Knots)
	})
}

// apply passes the first len(all) channels through their curves.
func (all curves) apply(x *mat.Dense) *mat.Dense {
	out := mat.NewDense(x.RawMatrix().Rows, len(all), nil)
	for i, row := range rowsOf(out) {
		for j, c := range all {
			row[j] = c.at(c.locate(x.At(i, j)))
		}
	}
	return out
}
