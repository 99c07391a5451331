package timeaxis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

func textColumn(name, cells string) table.Column {
	return table.Column{Name: name, Text: strings.Split(cells, "|")}
}

// withY adds a measured column y to some others.
func withY(columns ...table.Column) *table.Table {
	y := make([]float64, columns[0].Len())
	for row := range y {
		y[row] = math.Sin(float64(row*row + 1))
	}
	return &table.Table{Columns: append(columns, table.Column{Name: "y", Values: y})}
}

func autoregression(t *table.Table) *model.Graph {
	g := model.New(t)
	g.Observe("y", nodes.Gaussian(nodes.Delay(g.Ref("y"), 1), g.SD(1)))
	return g
}

func arrange(t *table.Table, known *frame.TimeGrid) (*table.Table, error) {
	return Arrange(autoregression(t), t, known, func(string) {})
}

func TestRowsAreLaidOnTheGridAndItGoesOn(t *testing.T) {
	for _, c := range []struct{ name, cells, hours, rows, next string }{
		{"date", "2024-03-01|2024-02-28|2024-02-27", "", "[2 1 -1 0]", "2024-03-02"},
		{"when", "2024-01-01 23:00|2024-01-02|2024-01-02 01:00", "", "[0 1 2]", "2024-01-02 02:00"},
		{"when", "2024-10-27T02:30:00+02:00|2024-10-27T02:30:00+01:00|2024-10-27T03:30:00+01:00", "", "[0 1 2]", "2024-10-27T04:30:00+01:00"},
		{"when", "2024-01-01T00:00:00.5Z|2024-01-01T00:00:00.25Z|2024-01-01T00:00:01Z", "", "[1 0 -1 2]", "2024-01-01T00:00:01.25Z"},
		{"when", "1/30/2024 11:00 pm|1/31/2024 12:00 AM|1/31/2024 1:00 AM", "", "[0 1 2]", "01/31/2024 2:00 AM"},
		{"date", "01/11/2023|01/12/2023|01/01/2024|01/03/2024", "", "[0 1 2 -1 3]", "01/04/2024"},
		{"date", "30.12.99|31.12.99|01.01.00", "", "[0 1 2]", "02.01.00"},
		{"date", "Nov-68|Dec-68|Jan-69", "", "[0 1 2]", "Feb-69"},
		{"date", "2023-11-30|2023-12-31|2024-01-31", "", "[0 1 2]", "2024-02-29"},
		{"date", "2023-07|2023-10|2024-04", "", "[0 1 -1 2]", "2024-07"},
		{"date", "20240130|20240131|20240202", "", "[0 1 -1 2]", "20240203"},
		{"clock", "23:58|23:59|00:01", "", "[0 1 -1 2]", "00:02"},
		{"Date", "13/03/2004|13/03/2004|14/03/2004", "22.00.00|23.00.00|01.00.00", "[0 1 -1 2]", "14/03/2004 02.00.00"},
		{"day", "2011-01-01|2011-01-01|2011-01-02", "23|24|1", "[0 1 2]", "2011-01-02 02"},
		{"time", "0.8|0.7|0.6|0.5|0.4|0.3|0.2|0", "", "[7 -1 6 5 4 3 2 1 0]", "0.9"},
		{"date", "2024-01-01|2024-01-02||2024-01-05", "", "[0 1 2 -1 3]", "2024-01-06"},
		{"date", "2024-01-05||2024-01-02|2024-01-01", "", "[3 2 -1 1 0]", "2024-01-06"},
	} {
		columns := []table.Column{textColumn(c.name, c.cells)}
		if c.hours != "" {
			columns = append(columns, textColumn("hour", c.hours))
		}
		data := withY(columns...)
		arranged, err := arrange(data, nil)
		if err != nil || arranged.Timing == nil || fmt.Sprint(arranged.Timing.FileRows) != c.rows {
			t.Errorf("%s: got %+v, %v; want the rows %s", c.cells, arranged, err, c.rows)
			continue
		}
		future, err := Future(data, "", nil, 1)
		if next := (axis{columns: future}).label(0); err != nil || next != c.next {
			t.Errorf("%s goes on with %q (%v), not %q", c.cells, next, err, c.next)
		}
	}
}

func TestFaultyTimesAreNamed(t *testing.T) {
	for cells, want := range map[string]string{
		"2024-01-01|2024-01-02|2024-01-03|2024-01-02":                         "rows 2 (2024-01-02) and 4 (2024-01-02) have the same time",
		"10:00|10:10|10:20|10:35|10:45":                                       "are 15m0s apart, but a step is 10m0s",
		"2024-01-01|2024-01-02|2024-01-03|2024-13-04":                         `row 4: "2024-13-04" is not a time`,
		"2024-01-01 00:00:00|2024-01-01 00:00:01|2024-03-01 00:00:00":         "most steps would be missing",
		"2024-01-01|2024-01-02||2024-01-03":                                   "row 3 has no time",
		"01/01/2024|02/01/2024|01/02/2024|02/02/2024|01/03/2024|03/01/2024|x": `"x" is not a time`,
	} {
		if _, err := arrange(withY(textColumn("when", cells)), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", cells, err, want)
		}
	}
	if _, err := Future(withY(textColumn("date", "01/10/2024|01/11/2024|01/12/2024")), "", nil, 1); err == nil {
		t.Error("three days or three months went on without a word")
	}
}

func TestRowsWithoutTimesStayAsTheyAre(t *testing.T) {
	off := withY(textColumn("date", "2024-01-02|2024-01-01|2024-01-01"))
	off.Reading.Time = []string{frame.NoTime}
	for _, data := range []*table.Table{
		off, withY(textColumn("saved", "2024-01-02|2024-01-02|2024-01-02")), withY(textColumn("site", "b2|a1|c3")),
		withY(table.Column{Name: "id", Values: []float64{9, 8, 7, 6, 5, 4, 3, 2, 1}}),
		withY(table.Column{Name: "year", Values: []float64{1, 1, 1, 2, 2, 2, 3, 3, 3}}),
	} {
		if arranged, err := arrange(data, nil); err != nil || arranged != data {
			t.Errorf("column %s: %v", data.Columns[0].Name, err)
		}
	}
}

func TestWorkingDaysHaveNoMissingWeekends(t *testing.T) {
	var days []string
	for day := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC); len(days) < 24; day = day.AddDate(0, 0, 1) {
		if weekday := day.Weekday(); weekday != time.Saturday && weekday != time.Sunday && day.Day() != 15 {
			days = append(days, day.Format(time.DateOnly))
		}
	}
	data := withY(table.Column{Name: "date", Text: days})
	arranged, err := arrange(data, nil)
	if err != nil || arranged.Rows() != 25 {
		t.Fatalf("got %v, %v; want one holiday", arranged, err)
	}
	if future, err := Future(data, "", nil, 2); err != nil || fmt.Sprint(future[0].Text) != "[2024-02-05 2024-02-06]" {
		t.Errorf("after Friday %s come %v (%v)", days[23], future, err)
	}
}

// Whatever steps are left out, however the rows are shuffled and their times jittered, each lands on its own step, a
// follower counts the same gaps, and the file's order comes back.
func TestShuffledRowsFindTheirSteps(t *testing.T) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 1))
		step := time.Duration(10+rng.IntN(5000)) * time.Second
		var steps []int
		var cells []string
		for i := range 200 {
			if i == 0 || rng.Float64() < 0.7 {
				late := time.Duration(rng.Float64() * 0.03 * float64(step))
				steps = append(steps, i)
				cells = append(cells, time.Unix(1.7e9, 0).UTC().Add(time.Duration(i)*step+late).Format(time.RFC3339Nano))
			}
		}
		sorted := withY(table.Column{Name: "when", Text: cells})
		order := rng.Perm(len(steps))
		data := sorted.Take(order)
		arranged, err := arrange(data, nil)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		var follower Follower
		reached := -1
		for row, from := range order {
			missing, err := follower.Missing(&arranged.Timing.TimeGrid, sorted, row)
			reached += missing + 1
			if err != nil || reached != steps[row] || arranged.Timing.FileRows[steps[from]] != row {
				t.Fatalf("seed %d, row %d: the follower is at step %d, not %d (%v)", seed, row, reached, steps[row], err)
			}
		}
		if back := InFileOrder(arranged, arranged.Timing); !slices.Equal(back.Columns[1].Values, data.Columns[1].Values) {
			t.Fatalf("seed %d: the file's order did not come back", seed)
		}
	}
}

func TestALaterFileKeepsTheFitsStep(t *testing.T) {
	daily := &frame.TimeGrid{Columns: []string{"date"}, Notation: "1/2/2006", Step: secondsADay, Unit: seconds}
	arranged, err := arrange(withY(textColumn("Date", "01/02/2024|01/04/2024|01/06/2024")), daily)
	if err != nil || fmt.Sprint(arranged.Timing.FileRows) != "[0 -1 1 -1 2]" {
		t.Errorf("got %v, %v", arranged, err)
	}
}

func TestInterleavedSequencesAreGatheredAndInputsHeld(t *testing.T) {
	data := withY(textColumn("date", "2024-01-01|2024-01-01|2024-01-02|2024-01-03|2024-01-03"),
		textColumn("site", "a|b|a|a|b"), table.Column{Name: "u", Values: []float64{1, 2, 3, 4, 5}})
	g := autoregression(data)
	g.Sequence = "site"
	g.Columns("u")
	arranged, err := Arrange(g, data, nil, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(arranged.Columns[1].Text, arranged.Columns[2].Values, arranged.Columns[3].Values[4])
	if got != "[a a a b b b] [1 3 4 2 2 5] NaN" {
		t.Errorf("got %s", got)
	}
}

func TestStampsAreToldFromMeasurements(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	total := 0.0
	shuffled := rng.Perm(300)
	for _, c := range []struct {
		name  string
		stamp bool
		value func(row float64) float64
	}{
		{"x1", true, func(row float64) float64 { return 0.004 * row }},
		{"x2", true, func(row float64) float64 { return 1.7e12 + 1000*row + 400*rng.Float64() }},
		{"cycle", true, func(row float64) float64 { return math.Mod(row, 100) }},
		{"ElapsedTime", true, func(row float64) float64 { return row * row }},
		{"sample_id", true, func(row float64) float64 { return float64(shuffled[int(row)]) }},
		{"rank", false, func(row float64) float64 { return float64(shuffled[int(row)]) }},
		{"T", false, func(row float64) float64 { return 20 + row/10 + rng.NormFloat64() }},
		{"residence_time", false, func(float64) float64 { return rng.ExpFloat64() }},
		{"sawtooth", false, func(row float64) float64 { return math.Mod(row, 50) / 50 }},
		{"valve", false, func(row float64) float64 { return math.Floor(row / 100) }},
		{"time", false, func(float64) float64 { return 5 }},
		{"meter", false, func(float64) float64 {
			total += rng.Float64()
			return total
		}},
	} {
		column := table.Column{Name: c.name}
		for row := range 300 {
			column.Values = append(column.Values, c.value(float64(row)))
		}
		if got := Stamps(withY(column)); slices.Equal(got, []string{c.name}) != c.stamp {
			t.Errorf("%s: the stamps are %v", c.name, got)
		}
	}
}

func FuzzTimes(f *testing.F) {
	f.Add("2024-03-01|2024-02-28||2024-02-27", "10:00|24|1|")
	f.Add("1e308|-1e308|0|1|2|3|4|5", "")
	f.Fuzz(func(t *testing.T, dates, hours string) {
		columns := []table.Column{textColumn("date", dates), textColumn("hour", hours)}
		if columns[0].Len() != columns[1].Len() {
			columns = columns[:1]
		}
		data := withY(columns...)
		arranged, err := arrange(data, nil)
		if err != nil {
			return
		}
		want := data.Columns[len(columns)].Values
		if got := InFileOrder(arranged, arranged.Timing).Columns[len(columns)].Values; !slices.Equal(got, want) {
			t.Errorf("the values %v came back as %v", want, got)
		}
		_, _ = Future(data, "", nil, 2) // which must not panic
	})
}
