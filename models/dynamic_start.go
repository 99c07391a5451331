package models

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model/table"
)

// ownWeight is that of a row's own channels against its neighbours' in the principal components. With equal weights,
// whatever is new in each row would claim one state for every neighbour too.
const ownWeight = 2

// guess returns the rows' channels, standardised and without holes, and the principal components of their embedding
// as a first guess of the states.
func guess(l decompose.Limits, rows *table.Table, c channels, s Settings) (x, states *mat.Dense, err error) {
	embedded, err := embed(rows, c, s.Sequence, reachFor(s.Sources, len(c.names)))
	if err != nil {
		return nil, nil, err
	}
	x = mat.DenseCopyOf(embedded.Slice(0, rows.Rows(), 0, len(c.names)))
	for row := range rows.Rows() {
		floats.Scale(ownWeight, embedded.RawRowView(row)[:len(c.names)])
	}
	principal, err := l.PCA(embedded, s.Sources)
	if err != nil {
		return nil, nil, err
	}
	return x, principal.Scores, nil
}

// start fits the mixing to a guess of the states, and makes the dynamics a random walk.
func (d dynamic) start(r *Run) (err error) {
	r.Settings = d.withDefaults(r.Settings)
	s, rng := r.Settings, r.Rand
	g, err := build(r.stock, r.Data, s)
	if err != nil {
		return err
	}
	if r.rows, err = startingRows(r); err != nil {
		return err
	}
	c, _, err := d.split(r.Data, s)
	if err != nil {
		return err
	}
	x, states, err := guess(r.limits(), r.rows, c, s)
	if err != nil {
		return err
	}
	st, err := r.use(g, r.rows, nil)
	if err != nil {
		return err
	}
	if err := (factors{mixing: d.mixing()}).startAt(st, c, x, states, s, rng); err != nil {
		return err
	}
	k, causes := s.Sources, s.Sources+2*len(s.Inputs)
	last, width := "1", causes
	if d.nonlinear {
		last, width = "2", s.Hidden
		st.scaled(dynamicsNode+".weights1", normals(rng, causes*s.Hidden, 1/math.Sqrt(float64(causes))), nil, nil)
		st.family(dynamicsNode+".biases1", normals(rng, s.Hidden, 0.5), nil, nil)
		st.weights(dynamicsNode+".shortcut", mat.NewDense(causes, k, nil), nil)
	}
	st.weights(dynamicsNode+".weights"+last, mat.NewDense(width, k, nil), nil)
	st.family(dynamicsNode+".biases"+last, make([]float64, k), nil, nil)
	st.family(innovationNode, logStepSizes(states), nil, nil)
	if len(s.Inputs) > 0 {
		st.weights(directNode, mat.NewDense(len(s.Inputs), len(c.names), nil), c.scale)
	}
	return st.err
}

// logStepSizes is the log of the root mean square change of each state from one row to the next.
func logStepSizes(states *mat.Dense) []float64 {
	rows, k := states.Dims()
	squares := make([]float64, k)
	for row := 1; row < rows; row++ {
		for i := range squares {
			step := states.At(row, i) - states.At(row-1, i)
			squares[i] += step * step / float64(rows-1)
		}
	}
	return mapped(squares, func(square float64) float64 { return math.Log(max(math.Sqrt(square), leastNoise)) })
}
