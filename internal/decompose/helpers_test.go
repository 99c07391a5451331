package decompose_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models/simulate"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func gaussian(rows, cols int, rng *rand.Rand) *mat.Dense {
	x := mat.NewDense(rows, cols, nil)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	return x
}

func product(a, b mat.Matrix) *mat.Dense {
	var out mat.Dense
	out.Mul(a, b)
	return &out
}

func shifted(x *mat.Dense, offsets []float64) *mat.Dense {
	var out mat.Dense
	out.Apply(func(_, j int, v float64) float64 { return v + offsets[j] }, x)
	return &out
}

func withHoles(x *mat.Dense, share float64, rng *rand.Rand) *mat.Dense {
	var out mat.Dense
	out.Apply(func(_, _ int, v float64) float64 {
		if rng.Float64() < share {
			return math.NaN()
		}
		return v
	}, x)
	return &out
}

func problem(t testing.TB, kind string, seed uint64, rows int) (data *mat.Dense, sources *table.Table) {
	t.Helper()
	p, err := simulate.Make(kind, seed, rows)
	check(t, err)
	data = mat.NewDense(rows, len(p.Data.Columns), nil)
	for j, c := range p.Data.Columns {
		data.SetCol(j, c.Values)
	}
	return data, p.Sources
}

func snr(t testing.TB, truth *table.Table, estimate *mat.Dense) float64 {
	t.Helper()
	score, err := simulate.SNR(truth, table.FromRows(make([]string, estimate.RawMatrix().Cols), estimate.RawMatrix().Data))
	check(t, err)
	return score
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantClose(t *testing.T, what string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	if !mat.EqualApprox(got, want, tolerance) {
		t.Errorf("%s:\ngot  %.6v\nwant %.6v", what, mat.Formatted(got, mat.Excerpt(3)), mat.Formatted(want, mat.Excerpt(3)))
	}
}

func wantWhite(t *testing.T, scores *mat.Dense) {
	t.Helper()
	rows, cols := scores.Dims()
	want := mat.NewDiagDense(cols, nil)
	for j := range cols {
		want.SetDiag(j, float64(rows))
	}
	wantClose(t, "scatter of the scores", product(scores.T(), scores), want, 1e-7)
}
