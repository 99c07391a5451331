package separate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// stiffness is the precision of the change in an inverse's log slope from one segment to the next.
const stiffness = 6

// information is the mutual information of the outputs y = (I + D) B g(x), up to a constant:
//
//	sum H(y_i) - log |det (I + D) B| - sum E[log g_j'(x_j)] + a penalty on the roughness of each g_j
//
// A point holds D and then, for each segment of each g, the log of its slope relative to the Gaussianising curve's.
// At D = 0 the gradient in D is the natural gradient E[score(y) y'] - I.
type information struct {
	rows     int
	unmixing *mat.Dense
	inverses curves
	channels []channelFit
	point    []float64
	entropy  *entropyEstimator

	cost       float64
	iterations int
	converged  bool
	// held keeps the linear stage still.
	held bool

	// Work space, one row a channel or output.
	straight, outputs, scores, pulls mat.Dense
	orders                           [][]int // of each output's values
}

// channelFit is what stays fixed about one channel while its inverse is learned.
type channelFit struct {
	segment []int     // for each row
	along   []float64 // for each row
	rises   []float64 // of each segment of the Gaussianising curve
	shares  []float64 // of the rows in each segment
	units   []float64 // of each log slope in a point, chosen to even out the curvature
	offset  int       // of the log slopes in a point
}

func newInformation(x *mat.Dense, start curves, unmixing *mat.Dense) *information {
	rows, size := x.Dims()
	m := &information{rows: rows, unmixing: unmixing, point: make([]float64, size*size)}
	m.entropy = newEntropyEstimator(rows)
	m.straight.ReuseAs(size, rows)
	m.scores.ReuseAs(size, rows)
	for j, c := range start {
		segments := len(c.Knots) - 1
		fit := channelFit{segment: make([]int, rows), along: make([]float64, rows), shares: make([]float64, segments), offset: len(m.point)}
		m.orders = append(m.orders, make([]int, rows))
		for i := range rows {
			m.orders[j][i] = i
			fit.segment[i], fit.along[i] = c.locate(x.At(i, j))
			fit.shares[fit.segment[i]] += 1 / float64(rows)
		}
		for k, share := range fit.shares {
			fit.rises = append(fit.rises, c.Values[k+1]-c.Values[k])
			fit.units = append(fit.units, 1/math.Sqrt(share+2*stiffness/float64(rows)))
		}
		m.channels = append(m.channels, fit)
		m.inverses = append(m.inverses, curve{c.Knots, slices.Clone(c.Values)})
		m.point = append(m.point, make([]float64, segments)...)
	}
	return m
}

// onRows returns the same map, to be learned further on other rows.
func (m *information) onRows(x *mat.Dense, start curves) *information {
	next := newInformation(x, start, m.unmixing)
	for j, fit := range next.channels {
		for k, unit := range fit.units {
			next.point[fit.offset+k] = m.channels[j].logSlope(m.point, k) / unit
		}
	}
	return next
}

// accept moves to a point, and folds its D into B.
func (m *information) accept(point []float64) {
	m.unmixing = m.unmixingAt(point)
	copy(m.point, point)
	clear(m.point[:m.channels[0].offset])
}

func (m *information) unmixingAt(point []float64) *mat.Dense {
	size := len(m.channels)
	var b mat.Dense
	b.Mul(mat.NewDense(size, size, point[:size*size]), m.unmixing)
	b.Add(&b, m.unmixing)
	return &b
}

func (f channelFit) logSlope(point []float64, k int) float64 { return point[f.offset+k] * f.units[k] }

func (m *information) shapeInverses(point []float64) {
	for j, fit := range m.channels {
		values := m.inverses[j].Values
		for k, rise := range fit.rises {
			values[k+1] = values[k] + rise*math.Exp(fit.logSlope(point, k))
		}
	}
}

// evaluate returns the cost at a point and writes its gradient. The cost is infinite where the map degenerates.
func (m *information) evaluate(point, gradient []float64) float64 {
	n, size := float64(m.rows), len(m.channels)
	m.shapeInverses(point)
	for j, fit := range m.channels {
		row := m.straight.RawRowView(j)
		for i := range row {
			row[i] = m.inverses[j].at(fit.segment[i], fit.along[i])
		}
	}
	b := m.unmixingAt(point)
	var inverse mat.Dense
	if inverse.Inverse(b) != nil {
		return math.Inf(1)
	}
	logDet, _ := mat.LogDet(b)
	cost := -logDet
	m.outputs.Mul(b, &m.straight)
	for s, y := range rowsOf(&m.outputs) {
		if sd := stat.PopStdDev(y, nil); math.IsNaN(sd) || sd < 1e-9 || sd > 1e9 {
			return math.Inf(1)
		}
		cost += m.entropy.estimate(y, m.scores.RawRowView(s), m.orders[s])
	}

	var byUnmixing mat.Dense
	byUnmixing.Mul(&m.scores, m.straight.T())
	byUnmixing.Scale(1/n, &byUnmixing)
	byUnmixing.Sub(&byUnmixing, inverse.T())
	mat.NewDense(size, size, gradient[:size*size]).Mul(&byUnmixing, m.unmixing.T())
	if m.held {
		clear(gradient[:size*size])
	}

	m.pulls.Mul(b.T(), &m.scores)
	for j, fit := range m.channels {
		cost += fit.slopeTerms(point, m.pulls.RawRowView(j), gradient[fit.offset:][:len(fit.rises)])
	}
	return cost
}

// slopeTerms returns one channel's Jacobian and roughness costs, and writes the whole cost's gradient in its log slopes.
// pulls is n times the entropies' gradient in the straightened channel.
func (f channelFit) slopeTerms(point, pulls, gradient []float64) float64 {
	n := float64(len(pulls))
	whole := make([]float64, len(gradient))
	clear(gradient)
	for i, pull := range pulls {
		whole[f.segment[i]] += pull
		gradient[f.segment[i]] += pull * f.along[i]
	}
	var cost, above float64
	for k := len(gradient) - 1; k >= 0; k-- {
		logSlope := f.logSlope(point, k)
		// A steeper segment lifts its own rows in part and all those above it in full.
		gradient[k] = (gradient[k]+above)/n*f.rises[k]*math.Exp(logSlope) - f.shares[k]
		above += whole[k]
		cost -= f.shares[k] * logSlope
	}
	for k := 1; k < len(gradient); k++ {
		bend := f.logSlope(point, k) - f.logSlope(point, k-1)
		cost += stiffness / n * bend * bend / 2
		gradient[k] += stiffness / n * bend
		gradient[k-1] -= stiffness / n * bend
	}
	floats.Mul(gradient, f.units)
	return cost
}
