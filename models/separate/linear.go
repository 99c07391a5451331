package separate

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
)

// matrix is the saved form of a matrix, one slice a row.
type matrix [][]float64

func rowsOf(m *mat.Dense) matrix {
	rows := make(matrix, m.RawMatrix().Rows)
	for i := range rows {
		rows[i] = m.RawRowView(i)
	}
	return rows
}

// hasWidth reports whether there is a row and all have that length.
func (m matrix) hasWidth(cols int) bool {
	return len(m) > 0 && !slices.ContainsFunc(m, func(row []float64) bool { return len(row) != cols })
}

func (m matrix) dense() *mat.Dense { return mat.NewDense(len(m), len(m[0]), slices.Concat(m...)) }

// linearMap is s = Weights (x - Mean).
type linearMap struct {
	Mean    []float64 `json:"mean"`
	Weights matrix    `json:"weights"`
}

func (l *linearMap) sources() int { return len(l.Weights) }

func (l *linearMap) check(channels int) bool {
	return len(l.Mean) == channels && l.Weights.hasWidth(channels)
}

func (l *linearMap) apply(x *mat.Dense) *mat.Dense {
	offsets := make([]float64, len(l.Weights))
	for c, weights := range l.Weights {
		offsets[c] = floats.Dot(weights, l.Mean)
	}
	s := decompose.Project(x, l.Weights.dense())
	for _, row := range rowsOf(s) {
		floats.Sub(row, offsets)
	}
	return s
}

func fitFastICA(j *job) (mapping, error) {
	ica, err := decompose.FastICA(j.x, decompose.ICAOptions{
		Limits:  decompose.Limits{Context: j.ctx},
		Sources: j.Sources, Contrast: decompose.Contrast(j.Contrast), Deflate: j.Deflate,
		Starts: cmp.Or(j.Starts, 1), MaxIterations: j.Iterations, Interrupt: j.ctx.Err,
	}, j.rng)
	if err != nil {
		return nil, err
	}
	if !ica.Converged {
		j.noteUnconverged(ica.Iterations)
	}
	return &linearMap{ica.Mean, rowsOf(ica.Unmixing)}, nil
}
