package examples

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// trial has y = 2x + 10 arm + noise of sd 1, and x rises with the arm. The arm is text, and lacks where hole says.
func trial(seed uint64, rows, arms int, hole func(row int, rng *rand.Rand) bool) *table.Table {
	var labels []string
	data := simulate(seed, rows, "x y", func(i int, rng *rand.Rand) []float64 {
		arm := float64(i % arms)
		x := 2*arm + rng.NormFloat64()
		y := 2*x + 10*arm + rng.NormFloat64()
		labels = append(labels, fmt.Sprint("arm", arm))
		if hole(i, rng) {
			labels[i] = ""
		}
		return []float64{x, y}
	})
	data.Columns = append(data.Columns, table.Column{Name: "arm", Text: labels})
	return data
}

func TestRegressionUsesTextWithAHole(t *testing.T) {
	whole := regress(t, trial(1, 200, 2, func(int, *rand.Rand) bool { return false }))
	holed := regress(t, trial(1, 200, 2, func(row int, _ *rand.Rand) bool { return row == 50 }))
	within(t, "the slope", holed.Mean[1], whole.Mean[1], 0.25*whole.SD[1])
	within(t, "its sd", holed.SD[1], whole.SD[1], 0.03*whole.SD[1])
}

func TestHolesInTextLeaveTheSlopeUnbiased(t *testing.T) {
	for name, hole := range map[string]func(int, *rand.Rand) bool{
		"at random":     func(_ int, rng *rand.Rand) bool { return rng.Float64() < 0.4 },
		"a whole group": func(row int, _ *rand.Rand) bool { return row%3 == 0 },
	} {
		const sets = 12
		var mean, square float64
		for seed := range uint64(sets) {
			beta := regress(t, trial(seed, 300, 3, hole))
			z := (beta.Mean[1] - 2) / beta.SD[1]
			mean += z / sets
			square += z * z / sets
		}
		within(t, name+": the mean z", mean, 0, 3/math.Sqrt(sets))
		within(t, name+": the root mean square z", math.Sqrt(square), 1, 0.5)
	}
}

func TestRegressionPredictsHolesAndNewLabels(t *testing.T) {
	data := trial(1, 2000, 2, func(_ int, rng *rand.Rand) bool { return rng.Float64() < 0.3 })
	f := stock(t, "regression", data, models.Settings{Target: "y"}, 0)
	later := &table.Table{Columns: []table.Column{
		{Name: "x", Values: []float64{1, 1, 1, 2, 1}},
		{Name: "arm", Text: []string{"arm0", "arm1", "", "", "new"}},
	}}
	got := must(infer.Predict(t.Context(), f, later, infer.Options{}))(t)
	// Given x alone the effect is 2.5 + 2.5x by least squares, with a variance of 12.5.
	for row, want := range []struct{ mean, sd float64 }{{2, 1}, {12, 1}, {7, math.Sqrt(13.5)}, {11.5, math.Sqrt(13.5)}} {
		within(t, "a mean", got.Mean.Columns[0].Values[row], want.mean, 0.15*want.sd)
		within(t, "an sd", got.SD.Columns[0].Values[row], want.sd, 0.1*want.sd)
	}
	within(t, "a new label's mean", got.Mean.Columns[0].Values[4], 7, 0.5)
	if sd := got.SD.Columns[0].Values[4]; sd < 4 {
		t.Errorf("a new label's sd is %v, less than the labels' spread", sd)
	}
}

func TestRegressionSaysWhatItLeavesOut(t *testing.T) {
	const rows = 60
	data := correlatedTable(1, rows, 0)
	reasons := map[string]string{}
	add := func(name, reason string, label func(row int) string) {
		c := table.Column{Name: name}
		for row := range rows {
			c.Text = append(c.Text, label(row))
		}
		data.Columns = append(data.Columns, c)
		reasons[name] = reason
	}
	add("id", "60 labels in 60 rows", func(row int) string { return fmt.Sprint("s", row) })
	add("unit", "the same label", func(int) string { return "kg" })
	add("blank", "empty", func(int) string { return "" })
	add("run", "sequences", func(row int) string { return fmt.Sprint("r", row/20) })
	add("rare", "only 6 rows", func(row int) string { return []string{"a", "b", ""}[min(row/3, 2)] })
	add("flag", "the group (missing)", func(row int) string { return []string{"yes", ""}[row%2] })
	var remarks []string
	o := vb.Options{Notify: func(remark string) { remarks = append(remarks, remark) }}
	f := must(models.Fit(t.Context(), "regression", data, models.Settings{Target: "y", Sequence: "run"}, o))(t)
	for name, reason := range reasons {
		says := func(r string) bool { return strings.Contains(r, `"`+name+`"`) && strings.Contains(r, reason) }
		if !slices.ContainsFunc(remarks, says) {
			t.Errorf("no remark says %q of %s: %q", reason, name, remarks)
		}
		if used := f.Graph.Var("effect."+name) != nil; used != (name == "flag") {
			t.Errorf("%s is used: %v", name, used)
		}
	}
}

func TestRegressionRefusesSpoiltColumns(t *testing.T) {
	fault := errors.New("row 3 holds a word")
	for j := range 4 {
		for want, spoil := range map[string]func(c *table.Column){
			"too large":   func(c *table.Column) { c.Values[5] = 1e160 },
			fault.Error(): func(c *table.Column) { *c = table.Column{Name: c.Name, Text: c.AsLabels().Text, Fault: fault} },
		} {
			data := correlatedTable(1, 20, 0)
			spoil(&data.Columns[j])
			_, err := models.Fit(t.Context(), "regression", data, models.Settings{Target: "y"}, vb.Options{})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("column %d: got %v, want an error with %q", j, err, want)
			}
		}
	}
}
