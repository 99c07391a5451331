package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"example.com/ensemble/model/table"
)

func mustMake(t *testing.T, kind string, seed uint64, rows int) Problem {
	t.Helper()
	p, err := Make(kind, seed, rows)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestMoreRowsExtendTheSameProblem(t *testing.T) {
	for _, kind := range Kinds() {
		short, long, other := mustMake(t, kind.Name, 1, 7), mustMake(t, kind.Name, 1, 3000), mustMake(t, kind.Name, 2, 7)
		if len(short.Sources.Columns) != kind.Sources || short.Data.Rows() != 7 || long.Sources.Rows() != 3000 {
			t.Errorf("%s has the wrong shape", kind.Name)
		}
		columns := func(p Problem) []table.Column { return slices.Concat(p.Data.Columns, p.Sources.Columns) }
		for j, c := range columns(short) {
			if !slices.Equal(c.Values, columns(long)[j].Values[:7]) {
				t.Errorf("%s: column %s changes with the number of rows", kind.Name, c.Name)
			}
		}
		if slices.Equal(short.Data.Columns[0].Values, other.Data.Columns[0].Values) {
			t.Errorf("%s ignores its seed", kind.Name)
		}
	}
}

func TestSourcesAreHalfHeavyAndHalfLightTailed(t *testing.T) {
	for j, c := range mustMake(t, "mild", 1, 5000).Sources.Columns {
		kurtosis, sd := stat.ExKurtosis(c.Values, nil), stat.StdDev(c.Values, nil)
		if math.Abs(sd-1) > 0.15 || (j < 4 && kurtosis < 3) || (j >= 4 && kurtosis > -1) {
			t.Errorf("%s has sd %g and excess kurtosis %g", c.Name, sd, kurtosis)
		}
	}
}

func TestHelixHasItsStatedNoise(t *testing.T) {
	p := mustMake(t, "helix", 1, 5000)
	residuals := slices.Clone(p.Data.Columns[1].Values)
	for i, s := range p.Sources.Columns[0].Values {
		residuals[i] -= math.Sin(math.Pi * s)
	}
	if sd := stat.StdDev(residuals, nil); math.Abs(sd-0.05) > 0.002 {
		t.Errorf("noise sd %g", sd)
	}
}

func TestLorenzDecaysExactlyAlongItsAxis(t *testing.T) {
	system := lorenzSystem{3, 26.5, 2}
	p := system.slope(struct{ X, Y, Z float64 }{Z: -1}) // (0, 0, 2)
	if got, want := system.advance(p).Z, 2*math.Exp(-2*0.05); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestNoiselessLinearMixtureOfOneSourceIsThatSource(t *testing.T) {
	p, err := Mixture{Sources: 1, Hidden: 3, Channels: 2, Activation: "linear", WeightSD: 1, BiasSD: 1}.Make(1, 50)
	if err != nil {
		t.Fatal(err)
	}
	if score, err := SNR(p.Sources, p.Data); err != nil || score < 100 {
		t.Errorf("%g dB, %v", score, err)
	}
}

func TestBadRequestsAreNamed(t *testing.T) {
	failure := func(_ Problem, err error) error { return err }
	scoring := func(truth, estimate []float64) error {
		_, err := SNR(table.FromRows([]string{"s"}, truth), table.FromRows([]string{"e"}, estimate))
		return err
	}
	for want, err := range map[string]error{
		"unknown problem":    failure(Make("wild", 1, 10)),
		"0 rows":             failure(Make("mild", 1, 0)),
		"can have 1 to":      failure(Make("mild", 1, math.MaxInt)),
		"hidden units":       failure(Mixture{}.Make(1, 10)),
		"unknown activation": failure(Mixture{Sources: 1, Hidden: 1, Channels: 1, Activation: "step"}.Make(1, 10)),
		"NaN":                failure(Mixture{Sources: 1, Hidden: 1, Channels: 1, WeightSD: 1, NoiseSD: math.NaN()}.Make(1, 10)),
		"have 2 rows":        scoring([]float64{1, 2}, []float64{1, 2, 3}),
		"is constant":        scoring([]float64{0.1, 0.1, 0.1}, []float64{1, 2, 3}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAssignMatchesExhaustiveSearch(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		rows := 1 + rng.IntN(5)
		cols := rows + rng.IntN(2)
		costs := transform(mat.NewDense(rows, cols, nil), func(int, int, float64) float64 { return float64(rng.IntN(9)) })
		total := func(chosen []int) (sum float64) {
			for i, j := range chosen {
				sum += costs.At(i, j)
			}
			return sum
		}
		least := math.Inf(1)
		for _, chosen := range combin.Permutations(cols, rows) {
			least = min(least, total(chosen))
		}
		got := assign(costs)
		if total(got) != least || len(slices.Compact(slices.Sorted(slices.Values(got)))) != rows {
			t.Fatalf("%v costs %g, want %g, in\n%v", got, total(got), least, mat.Formatted(costs))
		}
	}
}

func TestSNRCountsAMissingSourceAsUnexplained(t *testing.T) {
	truth := table.FromRows([]string{"a", "b"}, []float64{1, 1, 1, -1, -1, 1, -1, -1, 0, 0})
	estimate := table.FromRows([]string{"e"}, []float64{7, 13, 7, 13, math.NaN()})
	pairs, err := Match(truth, estimate)
	if want := []Pair{{"a", "", 0}, {"b", "e", -1}}; err != nil || !slices.Equal(pairs, want) {
		t.Errorf("got %v, %v", pairs, err)
	}
	if score, _ := SNR(truth, estimate); math.Abs(score-10*math.Log10(2)) > 1e-12 {
		t.Errorf("%g dB", score)
	}
}

func ExampleMake() {
	p, err := Make("helix", 1, 1000)
	if err != nil {
		panic(err)
	}
	score, err := SNR(p.Sources, p.Data)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v: the best channel gives %.0f dB\n", p.Data.NumericNames(), score)
	// Output: [x1 x2 x3]: the best channel gives 26 dB
}
