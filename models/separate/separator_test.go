package separate_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models/separate"
)

func eachMethod(t *testing.T, test func(t *testing.T, method string, quick separate.Options)) {
	for _, m := range separate.Methods() {
		quick := separate.Options{Starts: 1, Iterations: 20}
		if m.Name == "som" || m.Name == "gtm" {
			quick.Grid = 4
		}
		t.Run(m.Name, func(t *testing.T) { test(t, m.Name, quick) })
	}
}

func sameValues(a, b *table.Table) bool {
	return slices.EqualFunc(a.Columns, b.Columns, func(a, b table.Column) bool { return floats.Same(a.Values, b.Values) })
}

func TestSavedSeparatorAppliesByColumnName(t *testing.T) {
	eachMethod(t, func(t *testing.T, method string, quick separate.Options) {
		data := problem(t, "gtm", 1, 200).Data
		data.Columns[1].Values[7] = math.NaN()
		data.Columns = append(data.Columns, table.Column{Name: "flat", Values: make([]float64, 200)}, table.Column{Name: "label", Text: make([]string, 200)})
		s := fit(t, method, data, quick)
		if notes := strings.Join(s.Notes(), "\n"); !strings.Contains(notes, `"flat"`) || !strings.Contains(notes, "1 of 200 rows") {
			t.Errorf("notes: %s", notes)
		}
		for i, v := range s.Sources().Columns[0].Values {
			if math.IsNaN(v) != (i == 7) {
				t.Errorf("row %d has source %g", i, v)
			}
		}

		text, err := json.Marshal(s)
		check(t, err)
		var loaded separate.Separator
		check(t, json.Unmarshal(text, &loaded))
		if !sameValues(loaded.Sources(), s.Sources()) || loaded.Method() != method || !slices.Equal(loaded.Notes(), s.Notes()) {
			t.Error("the separator changed on saving")
		}
		data.Columns = data.Columns[:3]
		slices.Reverse(data.Columns)
		for _, rows := range [][]int{{3}, {7}, {9, 7, 0}, {}} {
			got, err := loaded.Apply(data.Take(rows))
			if check(t, err); !sameValues(got, s.Sources().Take(rows)) {
				t.Errorf("rows %v: got %v", rows, got)
			}
		}
		data.Columns = data.Columns[:2]
		if _, err := loaded.Apply(data); err == nil || !strings.Contains(err.Error(), `"x1"`) {
			t.Errorf("without a channel: %v", err)
		}
	})
}

func TestUnitsDoNotMatter(t *testing.T) {
	eachMethod(t, func(t *testing.T, method string, quick separate.Options) {
		data := problem(t, "gtm", 1, 300).Data
		want := fit(t, method, data, quick).Sources()
		floats.Scale(1000, data.Columns[0].Values)
		floats.AddConst(1e6, data.Columns[0].Values)
		if score := snr(t, want, fit(t, method, data, quick).Sources()); score < 40 {
			t.Errorf("the sources agree to only %.0f dB", score)
		}
	})
}

func TestAlteredSeparatorNeverPanics(t *testing.T) {
	part := regexp.MustCompile(`-?\d[\d.e+-]*,?|\[[^\[\]]*\],?|"[^"]*"|\{[^{}]*\}`)
	eachMethod(t, func(t *testing.T, method string, quick separate.Options) {
		data := problem(t, "som", 1, 20).Data
		text, err := json.Marshal(fit(t, method, data, quick))
		check(t, err)
		refused := 0
		for start := range text {
			span := part.FindIndex(text[start:])
			if span == nil || span[0] != 0 || (start > 0 && !strings.ContainsRune("[{,:", rune(text[start-1]))) {
				continue
			}
			for _, other := range []string{"", "null", "[]", "[],", "0", "0,", "-1", "-1,", "1e300", "1e300,", "99999999999", `"AAAA"`} {
				var s separate.Separator
				if json.Unmarshal(slices.Concat(text[:start], []byte(other), text[start+span[1]:]), &s) != nil {
					refused++
				} else if got, err := s.Apply(data); err == nil && (floats.HasNaN(got.Columns[0].Values) || s.Sources() == nil) {
					t.Fatalf("%q at byte %d gives NaN", other, start)
				}
			}
		}
		if refused == 0 {
			t.Error("nothing was refused")
		}
	})
}

func TestAwkwardDataGiveFiniteSourcesOrAnError(t *testing.T) {
	eachMethod(t, func(t *testing.T, method string, options separate.Options) {
		rng := rand.New(rand.NewPCG(1, 1))
		fitted := 0
		for range 150 {
			rows, data := 1+rng.IntN(80), &table.Table{}
			for _, name := range []string{"a", "b", "c"}[:1+rng.IntN(3)] {
				values, kind := make([]float64, rows), rng.IntN(7)
				for i := range values {
					z := rng.NormFloat64()
					values[i] = []float64{z, math.Round(z), float64(i), float64(min(i, 1)), math.Exp(30 * z), 1e-170 * z, float64(i % 2)}[kind]
				}
				data.Columns = append(data.Columns, table.Column{Name: name, Values: values})
			}
			options.Sources = rng.IntN(3)
			if s, err := separate.Fit(t.Context(), method, data, options); err == nil {
				fitted++
				text, err := json.Marshal(s)
				check(t, err)
				check(t, json.Unmarshal(text, s))
				if floats.HasNaN(s.Sources().Columns[0].Values) {
					t.Fatalf("NaN from %v", data)
				}
			}
		}
		if fitted < 30 {
			t.Errorf("only %d fits", fitted)
		}
	})
}

func TestRefusalsNameTheCause(t *testing.T) {
	pair, mild := problem(t, "som", 1, 100).Data, problem(t, "mild", 1, 100).Data
	with := func(values []float64) *table.Table {
		return &table.Table{Columns: append(slices.Clone(pair.Columns), table.Column{Name: "extra", Values: values})}
	}
	copied := with(pair.Columns[0].Values)
	for _, c := range []struct {
		method  string
		data    *table.Table
		options separate.Options
		want    string
	}{
		{"ica", pair, separate.Options{}, "unknown separator"},
		{"fastica", &table.Table{}, separate.Options{}, "at least 10 rows"},
		{"fastica", pair.Take(make([]int, 20)), separate.Options{}, "no numeric column that varies"},
		{"fastica", pair, separate.Options{Sources: 3}, "3 sources in 2 channels"},
		{"fastica", pair, separate.Options{Sources: -1}, "negative"},
		{"fastica", pair, separate.Options{Contrast: "tan"}, "unknown contrast"},
		{"fastica", pair, separate.Options{Grid: 5}, "no grid option"},
		{"fastica", pair, separate.Options{Columns: []string{"x1", "x1"}}, "named twice"},
		{"fastica", copied, separate.Options{Sources: 3}, "rank 2"},
		{"fastica", with(append(make([]float64, 99), math.Inf(1))), separate.Options{}, `"extra" is infinite in row 100`},
		{"fastica", with(append(make([]float64, 99), 1e200)), separate.Options{}, "too large"},
		{"fastica", with(append(slices.Repeat([]float64{math.NaN()}, 98), 1, 2)), separate.Options{}, "without holes"},
		{"pnl-mi", copied, separate.Options{}, "leave out the copies"},
		{"pnl-mi", mild, separate.Options{}, "at least 200 rows"},
		{"darmois", copied, separate.Options{}, "function of another"},
		{"som", mild, separate.Options{Sources: 8}, "grow exponentially"},
		{"som", pair, separate.Options{Grid: math.MaxInt}, "grow exponentially"},
		{"som", pair, separate.Options{Grid: 1}, "at least 2 points"},
		{"gtm", mild, separate.Options{Sources: 6}, "limit of 5"},
		{"gtm", mild, separate.Options{Sources: 20}, "grow exponentially"},
		{"gtm", pair, separate.Options{Densities: []string{"cauchy"}}, "unknown density"},
		{"gtm", pair, separate.Options{Densities: separate.Densities()}, "4 densities were given for 2 sources"},
	} {
		if _, err := separate.Fit(t.Context(), c.method, c.data, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.method, err, c.want)
		}
	}
}

func TestOneIterationIsReportedAsUnconverged(t *testing.T) {
	for _, method := range []string{"fastica", "pnl-mi", "gtm"} {
		notes := fit(t, method, problem(t, "som", 1, 200).Data, separate.Options{Iterations: 1}).Notes()
		if !strings.Contains(strings.Join(notes, "\n"), "did not converge") {
			t.Errorf("%s: %q", method, notes)
		}
	}
}

func TestCancelledFitStops(t *testing.T) {
	eachMethod(t, func(t *testing.T, method string, quick separate.Options) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := separate.Fit(ctx, method, problem(t, "som", 1, 200).Data, quick); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
