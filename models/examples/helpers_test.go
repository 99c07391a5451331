package examples

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/ensemble/internal/shareddata"
	"example.com/ensemble/model/star"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func shared(t testing.TB, name string, o table.Options) *table.Table {
	return must(table.Load(shareddata.Path(t, name), o))(t)
}

// declare runs a model file, given by its name or as its text.
func declare(t testing.TB, source string, data *table.Table) star.Model {
	t.Helper()
	file, err := star.Parse("model.star", source)
	if strings.HasSuffix(source, ".star") {
		file, err = star.Open(source)
	}
	return must(must(file, err)(t).Model(data, star.Options{}))(t)
}

// learn fits a model file with the default settings, and requires it to converge. An example's priors must suit the data.
func learn(t testing.TB, source string, data *table.Table) *vb.Fit {
	t.Helper()
	f := must(declare(t, source, data).Fit(t.Context(), data, vb.Options{}))(t)
	if !f.Converged {
		t.Errorf("not converged after %d sweeps", f.Sweeps())
	}
	if strings.HasSuffix(source, ".star") {
		requireNoConflict(t, f)
	}
	return f
}

// conflicts names the elements whose priors conflict with the data.
func conflicts(t testing.TB, f *vb.Fit) (elements []string) {
	t.Helper()
	for _, c := range must(f.Conflicts(vb.Options{}))(t) {
		elements = append(elements, c.Element)
	}
	return elements
}

func requireNoConflict(t testing.TB, f *vb.Fit) {
	t.Helper()
	if named := conflicts(t, f); named != nil {
		t.Errorf("the priors of %v conflict with the data", named)
	}
}

func marginal(t testing.TB, f *vb.Fit, name string) vb.Marginal {
	t.Helper()
	return must(f.Marginals(name))(t)[0]
}

// simulate makes a table with the named columns from a function that gives each row.
func simulate(seed uint64, rows int, names string, row func(i int, rng *rand.Rand) []float64) *table.Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	var values []float64
	for i := range rows {
		values = append(values, row(i, rng)...)
	}
	return table.FromRows(strings.Fields(names), values)
}

func within(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.9g, want %.9g within %.3g", what, got, want, tolerance)
	}
}
