package infer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

var (
	nan      = math.NaN()
	defaults infer.Options
)

// must stops a test, with a trace, at an error that no test expects.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.9g, want %.9g within %g", what, got, want, tolerance)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}

func csv(text string) *table.Table {
	return must(table.Read(strings.NewReader(text), "test.csv", table.Options{}))
}

func values(t *table.Table, name string) []float64 { return must(t.Column(name)).Values }

func rowsOf(t *table.Table, from, to int) *table.Table {
	return t.Take(expr.Table(to-from, func(i int) int { return from + i }))
}

// generated is a table whose rows come from a function.
func generated(rows int, names []string, row func(i int, rng *rand.Rand) []float64) *table.Table {
	var cells []float64
	rng := rand.New(rand.NewPCG(uint64(rows), 7))
	for i := range rows {
		cells = append(cells, row(i, rng)...)
	}
	return table.FromRows(names, cells)
}

// masked returns a copy with a share of the cells hidden at random.
func masked(t *table.Table, share float64, seed uint64) *table.Table {
	rng, out := rand.New(rand.NewPCG(seed, 3)), rowsOf(t, 0, t.Rows())
	for _, c := range out.Columns {
		for row := range c.Values {
			if rng.Float64() < share {
				c.Values[row] = nan
			}
		}
	}
	return out
}

func learn(t testing.TB, data *table.Table, build func(g *model.Graph)) *vb.Fit {
	g := model.New(data)
	build(g)
	return must(vb.Learn(t.Context(), g, data, vb.Options{}))
}

func reversed(t *table.Table) *table.Table {
	out := &table.Table{Columns: slices.Clone(t.Columns)}
	slices.Reverse(out.Columns)
	return out
}

// rowMajor holds a table's numbers one row after another.
func rowMajor(t *table.Table) (values []float64) {
	for row := range t.Rows() {
		for _, c := range t.Columns {
			values = append(values, c.Values[row])
		}
	}
	return values
}

func flat(e vb.Estimate) vb.Marginal { return vb.Marginal{Mean: rowMajor(e.Mean), SD: rowMajor(e.SD)} }
