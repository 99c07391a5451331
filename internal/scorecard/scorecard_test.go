package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/models/separate"
)

func TestEveryModelHasAProblem(t *testing.T) {
	names := models.Names()
	for _, m := range separate.Methods() {
		names = append(names, m.Name)
	}
	for _, name := range names {
		if !slices.ContainsFunc(problems, func(p problem) bool { return strings.HasPrefix(p.name, name+"/") }) {
			t.Errorf("the scorecard has no row for %s", name)
		}
	}
}

func TestForecastsAreScoredAgainstLaterRows(t *testing.T) {
	data := table.FromRows([]string{"x"}, []float64{9, 9, 1, 3})
	truth := cells(data, 1, func(row, _ int) bool { return row >= 2 })
	snr, err := predictionSNR(truth, table.FromRows([]string{"x"}, []float64{50, 1.1, 2.9, 50}))
	if err != nil || math.Abs(snr-20) > 1e-9 {
		t.Errorf("errors of a tenth of the sd score %v dB (%v)", snr, err)
	}
}

func TestDifferencesArePaired(t *testing.T) {
	var row tally
	row.add(&result{SNR: 11, Seconds: 1}, &result{SNR: 10, Seconds: 2})
	row.add(&result{SNR: 23, Seconds: 2}, &result{SNR: 20, Seconds: 4})
	row.add(&result{SNR: 2, Seconds: 6}, nil)
	var line strings.Builder
	row.print(&line, "a/b")
	if want := "| a/b | 12.00 | 2.0 | 3.00 | +2.00 | 1.00 | 0.50 |\n"; line.String() != want {
		t.Errorf("got %q, want %q", line.String(), want)
	}
}
