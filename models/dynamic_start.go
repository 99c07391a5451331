package models

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/decompose"
	"example.com/ensemble/vb"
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

// start makes an engine whose mixing is fitted to a guess of the states, and whose dynamics are a random walk. The
// first columns of filled are the data's channels, standardised and without holes.
func (d dynamic) start(data *table.Table, filled, states *mat.Dense, s Settings, o vb.Options, rng *rand.Rand) (*vb.Engine, error) {
	g, err := build(d, data, s)
	if err != nil {
		return nil, err
	}
	e, err := vb.New(g, data, o)
	if err != nil {
		return nil, err
	}
	c, _, err := d.split(data, s)
	if err != nil {
		return nil, err
	}
	x := mat.DenseCopyOf(filled.Slice(0, data.Rows(), 0, len(c.names)))
	if err := (factors{mixing: d.mixing()}).start(e, c, x, states, s, rng); err != nil {
		return nil, err
	}
	st, k, causes := &starter{engine: e}, s.Sources, s.Sources+2*len(s.Inputs)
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
	return e, st.err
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

// unembed starts an engine from one that has learned the embedded data. Of a node that has an entry for each channel
// it keeps the first ones.
func unembed(e, embedded *vb.Engine, rng *rand.Rand) error {
	st := &starter{engine: e, done: e.Load(embedded.Posterior())}
	var left []string
	for _, v := range e.Graph().Vars() {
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
				kept = append(kept, row[:e.Graph().Var(name).Shape().Last()]...)
			}
			return kept
		}
		st.set(name, narrow(marginals[i].Mean), narrow(marginals[i].SD)...)
	}
	e.Follow(embedded)
	return st.rest(rng)
}
