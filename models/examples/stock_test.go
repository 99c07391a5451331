package examples

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

func stock(t *testing.T, name string, data *table.Table, s models.Settings, seed uint64) *vb.Fit {
	t.Helper()
	f := must(models.Fit(t.Context(), name, data, s, vb.Options{Seed: seed}))(t)
	if !f.Converged {
		t.Errorf("not converged after %d sweeps", f.Sweeps())
	}
	return f
}

func regress(t *testing.T, data *table.Table) vb.Marginal {
	t.Helper()
	return marginal(t, stock(t, "regression", data, models.Settings{Target: "y"}, 0), "beta")
}

func TestRegressionMatchesAReference(t *testing.T) {
	data := shared(t, "pdb_kidiq/kidiq.json", table.Options{Columns: []string{"kid_score", "mom_iq"}})
	f := stock(t, "regression", data, models.Settings{Target: "kid_score"}, 0)
	requireNoConflict(t, f)
	matches(t, marginal(t, f, "beta"), vb.Marginal{Mean: []float64{25.9165, 0.608628}, SD: []float64{5.969, 0.05898}}, 0.05, 0.02)
}

func correlatedTable(seed uint64, rows int, correlation float64) *table.Table {
	return simulate(seed, rows, "a b c y", func(_ int, rng *rand.Rand) []float64 {
		a := rng.NormFloat64()
		b, c := correlation*a+math.Sqrt(1-correlation*correlation)*rng.NormFloat64(), rng.NormFloat64()
		return []float64{a, b, c, 1 + 2*a - b + 0.5*c + 0.5*rng.NormFloat64()}
	})
}

func TestRegressionDoesNotDependOnUnits(t *testing.T) {
	plain, data := regress(t, correlatedTable(1, 50, 0.999999)), correlatedTable(1, 50, 0.999999)
	scales, offsets := []float64{1e-8, 1e7, 1, 1e-5}, []float64{0, 1e9, 1e6, 3}
	for j, c := range data.Columns {
		floats.Scale(scales[j], c.Values)
		floats.AddConst(offsets[j], c.Values)
	}
	beta := regress(t, data)
	for j := 1; j < 4; j++ {
		within(t, "a slope", beta.Mean[j]*scales[j-1]/scales[3], plain.Mean[j], 1e-4*plain.SD[j])
		within(t, "its sd", beta.SD[j]*scales[j-1]/scales[3], plain.SD[j], 1e-3*plain.SD[j])
	}
}

func TestRegressionLearnsHolesInItsInputs(t *testing.T) {
	const sets = 20
	squares := make([]float64, 4)
	for seed := range uint64(sets) {
		data, rng := correlatedTable(seed, 300, 0.8), rand.New(rand.NewPCG(seed, 1))
		for row, y := range data.Columns[3].Values {
			for j, chance := range []float64{0.2, 0.5 / (1 + math.Exp(1-y)), 0, 0.05} {
				if rng.Float64() < chance {
					data.Columns[j].Values[row] = math.NaN()
				}
			}
		}
		beta := regress(t, data)
		for j, truth := range []float64{1, 2, -1, 0.5} {
			z := (beta.Mean[j] - truth) / beta.SD[j]
			squares[j] += z * z / sets
		}
	}
	t.Log(squares)
	within(t, "the root mean square z", math.Sqrt(floats.Sum(squares)/4), 1, 0.25)
}

func TestRegressionOnOneColumnWithHoles(t *testing.T) {
	beta := regress(t, simulate(1, 200, "x y", func(i int, rng *rand.Rand) []float64 {
		x := rng.NormFloat64()
		return []float64{[]float64{x, x, math.NaN()}[i%3], 1 + 2*x + rng.NormFloat64()}
	}))
	within(t, "the slope", beta.Mean[1], 2, 3*min(beta.SD[1], 0.1))
}

func TestRegressionTakesRepeatedLabelsAsGroups(t *testing.T) {
	data := correlatedTable(1, 200, 0)
	sites, names := make([]string, 200), make([]string, 200)
	for row := range sites {
		sites[row], names[row] = fmt.Sprint("site", row%8), fmt.Sprint("sample", row)
		data.Columns[3].Values[row] += 3 * float64(row%8)
	}
	data.Columns = append(data.Columns, table.Column{Name: "site", Text: sites}, table.Column{Name: "name", Text: names})
	f := stock(t, "regression", data, models.Settings{Target: "y"}, 0)
	effects := marginal(t, f, "effect.site").Mean
	within(t, "the range of the sites", effects[7]-effects[0], 21, 0.5)
	within(t, "a slope", marginal(t, f, "beta").Mean[1], 2, 0.12)
}

func TestRegressionNamesWhatIsWrong(t *testing.T) {
	for want, spoil := range map[string]func(c []table.Column){
		`"b" is constant`:             func(c []table.Column) { floats.Scale(0, c[1].Values); floats.AddConst(0.1, c[1].Values) },
		`"c" is a linear combination`: func(c []table.Column) { floats.AddScaledTo(c[2].Values, c[0].Values, 3, c[1].Values) },
		`"a" is empty`:                func(c []table.Column) { floats.Scale(math.NaN(), c[0].Values) },
		"needs more rows":             func(c []table.Column) { floats.Scale(math.NaN(), c[3].Values[4:]) },
		"holds text":                  func(c []table.Column) { c[3] = table.Column{Name: "y", Text: make([]string, 20)} },
	} {
		data := correlatedTable(1, 20, 0)
		spoil(data.Columns)
		if _, err := models.Fit(t.Context(), "regression", data, models.Settings{Target: "y"}, vb.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestRegressionOfExactOrLoneTargetsIsFinite(t *testing.T) {
	exact := regress(t, simulate(1, 10, "x y", func(i int, _ *rand.Rand) []float64 { return []float64{float64(i), 3 + 2*float64(i)} }))
	within(t, "an exact slope", exact.Mean[1], 2, 1e-9)
	within(t, "a lone mean", regress(t, table.FromRows([]string{"y"}, []float64{1, 2, 6})).Mean[0], 3, 1e-6)
	within(t, "a constant's slope", regress(t, table.FromRows([]string{"x", "y"}, []float64{1, 5, 2, 5, 4, 5, 7, 5})).Mean[1], 0, 1e-9)
}

// kept is the number of components that hold at least one row's worth of membership.
func kept(t *testing.T, f *vb.Fit) (n int) {
	membership := marginal(t, f, "membership").Mean
	counts := make([]float64, len(membership)/f.Data.Rows())
	for row := range slices.Chunk(membership, len(counts)) {
		within(t, "a row's memberships", floats.Sum(row), 1, 1e-9)
		floats.Add(counts, row)
	}
	t.Logf("%d sweeps, cost %.1f, counts %.1f, corrected %v", f.Sweeps(), f.Cost, counts, f.Response != nil)
	return floats.Count(func(count float64) bool { return count > 1 }, counts)
}

func TestMixtureOfOldFaithfulPrunesItself(t *testing.T) {
	data := shared(t, "old_faithful/faithful.csv", table.Options{})
	for seed := range uint64(5) {
		f := stock(t, "mixture", data, models.Settings{Components: 6}, seed)
		requireNoConflict(t, f)
		if n := kept(t, f); n != 2 && n != 3 {
			t.Errorf("seed %d keeps %d components", seed, n)
		}
	}
}

func TestMixtureNeedsOneComponentForEachCorrelatedCluster(t *testing.T) {
	t.Parallel()
	for seed, holes := range []float64{0, 0, 0.15} {
		data := simulate(uint64(seed), 900, "a b c d", func(i int, rng *rand.Rand) []float64 {
			along, k := rng.NormFloat64(), float64(i%3)
			row := []float64{1e6 + along + 4*k, 1e-4 * (along*(k-1) + 2*k*k), along - 3*k, 0}
			for j, sd := range []float64{0.3, 3e-5, 0.3, 1} {
				if row[j] += sd * rng.NormFloat64(); rng.Float64() < holes {
					row[j] = math.NaN()
				}
			}
			return row
		})
		if n := kept(t, stock(t, "mixture", data, models.Settings{}, 0)); n != 3 {
			t.Errorf("with %v of the cells missing, %d components are kept", holes, n)
		}
	}
}

func TestMixtureOfAwkwardTablesIsFinite(t *testing.T) {
	wide := strings.Fields("a b c d e f g h i j k l m n o p q r")
	for want, tables := range map[int][]*table.Table{
		1: {table.FromRows([]string{"a", "b"}, slices.Repeat([]float64{1, 2}, 30))},
		2: {
			simulate(1, 100, "y", func(i int, rng *rand.Rand) []float64 { return []float64{float64(i%2*10-5) + rng.NormFloat64()} }),
			simulate(1, 200, strings.Join(wide, " "), func(i int, rng *rand.Rand) (row []float64) {
				for range wide {
					row = append(row, float64(i%2*3)+rng.NormFloat64())
				}
				return row
			}),
		},
	} {
		for _, data := range tables {
			if n := kept(t, stock(t, "mixture", data, models.Settings{}, 0)); n != want {
				t.Errorf("%d components are kept, want %d", n, want)
			}
		}
	}
	kept(t, stock(t, "mixture", table.FromRows([]string{"a", "b"}, []float64{1, 2}), models.Settings{}, 0))
}
