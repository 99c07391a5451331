package models

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/decompose"
)

// ownWeight is that of a row's own channels against its neighbours' in the principal components. With equal weights,
// whatever is new in each row would claim one state for every neighbour too.
const ownWeight = 2

// guess returns the embedding of the rows, and its principal components as a first guess of the states.
func (d dynamic) guess(rows *table.Table, s Settings) (embedding, *mat.Dense, error) {
	c, _, err := d.split(rows, s)
	if err != nil {
		return embedding{}, nil, err
	}
	embedded, err := d.embed(rows, s, reachFor(s.Sources, len(c.names)))
	if err != nil {
		return embedded, nil, err
	}
	weighted := mat.DenseCopyOf(embedded.filled)
	for row := range rows.Rows() {
		floats.Scale(ownWeight, weighted.RawRowView(row)[:len(c.names)])
	}
	principal, err := decompose.PCA(weighted, s.Sources)
	if err != nil {
		return embedded, nil, err
	}
	return embedded, principal.Scores, nil
}

// start fits the mixing to a guess of the states, and makes the dynamics a random walk. A network, and any model of a
// long series, first explains the embedded rows.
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
	embedded, states, err := d.guess(r.rows, s)
	if err != nil {
		return err
	}
	r.at.Embedded = !direct(r) && (d.nonlinear || sampled(r))
	if r.at.Embedded {
		r.rows = embedded.data
		g, err = build(r.stock, r.rows, s)
	}
	c, _, errSplit := d.split(r.rows, s)
	if err := cmp.Or(err, errSplit); err != nil {
		return err
	}
	r.at.Final = r.rows == r.Data
	st, err := r.use(g, r.rows, nil)
	if err != nil {
		return err
	}
	x := mat.DenseCopyOf(embedded.filled.Slice(0, r.rows.Rows(), 0, len(c.names)))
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

// unembed goes on from the embedded rows to the data's own. Of a node that has an entry for each channel it keeps the
// first ones.
func unembed(r *Run) error {
	embedded := r.engine
	g, err := build(r.stock, r.Data, r.Settings)
	if err != nil {
		return err
	}
	rows, err := startingRows(r)
	if err != nil {
		return err
	}
	r.at.Embedded = false
	st, err := r.use(g, rows, embedded.Posterior())
	if err != nil {
		return err
	}
	var left []string
	for _, v := range g.Vars() {
		if v.Role == model.Latent && !slices.Contains(st.done, v.Name) {
			left = append(left, v.Name)
		}
	}
	marginals, err := embedded.Marginals(left...)
	if err != nil {
		return err
	}
	for i, name := range left {
		narrow := func(wide []float64) (kept []float64) {
			for row := range slices.Chunk(wide, embedded.Graph().Var(name).Shape().Last()) {
				kept = append(kept, row[:g.Var(name).Shape().Last()]...)
			}
			return kept
		}
		st.set(name, narrow(marginals[i].Mean), narrow(marginals[i].SD)...)
	}
	return st.rest(r.Rand)
}
