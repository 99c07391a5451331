package cli

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb/infer"
)

// remarksOf runs a command line that may fail, and returns its standard error.
func remarksOf(t *testing.T, line string) string {
	var stderr bytes.Buffer
	Run(t.Context(), strings.Fields(line), new(bytes.Buffer), &stderr)
	return stderr.String()
}

// columnOf runs a command line, and returns one column of its result.
func columnOf(t *testing.T, line, name string) table.Column {
	t.Helper()
	result, err := table.Read(strings.NewReader(mustRun(t, line)), line, table.Options{Header: "yes"})
	if err != nil {
		t.Fatal(err)
	}
	c, err := result.Column(name)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func writeRows(t *testing.T, path, header string, rows []string) {
	mustWrite(t, path, header+"\n"+strings.Join(rows, "\n")+"\n")
}

// sensors is a row of three channels that share one factor.
func sensors(rng *rand.Rand, factor float64) string {
	noise := func() float64 { return 0.3 * rng.NormFloat64() }
	return fmt.Sprintf("%.3f,%.3f,%.3f", factor+noise(), 2*factor+noise(), -factor+noise())
}

func TestAFitRemembersItsSpellingsOfAHole(t *testing.T) {
	t.Chdir(t.TempDir())
	rng := rand.New(rand.NewPCG(1, 0))
	rows := []string{"1,-200,-1", "1,Bad,-1"}
	for range 100 {
		rows = append(rows, sensors(rng, rng.NormFloat64()))
	}
	writeRows(t, "train.csv", "a,b,c", rows)
	mustWrite(t, "coded.csv", "a,b,c\n1,-200.0,-1\n2,Bad,-2\n0,0,0\n")
	mustWrite(t, "empty.csv", "a,b,c\n1,,-1\n2,,-2\n0,0,0\n")
	for model, commands := range map[string][]string{
		"regression --target a": {"predict"},
		"fa --sources 1":        {"impute", "apply", "score", "apply --online"},
		"lds --sources 1":       {"forecast", "forecast --rolling --online", "reconstruct"},
		"fastica":               {"apply"},
	} {
		mustRun(t, "fit "+model+" train.csv --missing -200 --missing Bad --out a.fit")
		for _, command := range commands {
			if got, want := mustRun(t, command+" a.fit coded.csv"), mustRun(t, command+" a.fit empty.csv"); got != want {
				t.Errorf("%s of %s gives\n%s\nand with empty cells\n%s", command, model, got, want)
			}
		}
	}
	mustRun(t, "fit fa train.csv --sources 1 --missing -200 --missing Bad --out a.fit")
	if b := columnOf(t, "impute a.fit coded.csv --missing Bad", "b").Values; b[0] != -200 {
		t.Errorf("the flag did not replace what was remembered: %v", b)
	}
	inGo := table.FromRows([]string{"a", "b", "c"}, []float64{1, -200, -1})
	filled, err := infer.Impute(t.Context(), mustOpen(t, "a.fit"), inGo, infer.Options{})
	if err != nil || math.Abs(filled.Mean.Columns[1].Values[0]-2) > 0.3 {
		t.Errorf("in Go the hole is filled with %v (%v)", filled.Mean, err)
	}
}

func TestGroupsKeepTheirLabelsFromFileToFile(t *testing.T) {
	t.Chdir(t.TempDir())
	mustWrite(t, "m.star", `zone = index("zone")
observe("y", mean = gaussian("level", 0, 100, shape = zone.levels)[zone], sd = 0.01)`)
	const known = "zone,y\n01,10\n1,20\n5.0,30\n90071992547409931,40\n90071992547409932,50\n"
	mustWrite(t, "numbers.csv", known)
	mustWrite(t, "mixed.csv", known+"N1,60\n")
	mustWrite(t, "new.csv", "zone\n01\n1.0\n5\n90071992547409932\n7\n")
	mustWrite(t, "new_mixed.csv", "zone\n01\n1.0\n5\n90071992547409932\nN2\n")
	for _, training := range []string{"numbers.csv", "numbers.csv --text zone", "mixed.csv"} {
		mustRun(t, "fit m.star "+training+" --out a.fit")
		for _, later := range []string{"new.csv", "new_mixed.csv"} {
			line := "predict a.fit " + later
			if y := columnOf(t, line, "y").Values; !floats.EqualApprox(y, []float64{10, 20, 30, 50, 0}, 1e-3) {
				t.Errorf("fitted on %s, %s gives %v", training, later, y)
			}
			if said := remarksOf(t, line); !strings.Contains(said, "1 of the 5 rows are in groups that the fit has not seen") {
				t.Errorf("the new group is not named: %s", said)
			}
		}
	}
}

func TestANewGroupIsRefusedWhereGroupsShareNoPrior(t *testing.T) {
	t.Chdir(t.TempDir())
	mustWrite(t, "m.star", `observe("y", mean = concat(0, gaussian("effect", 0, 9))[index("arm")], sd = 1)`)
	mustWrite(t, "d.csv", "arm,y\na,0\nb,5\n")
	mustWrite(t, "new.csv", "arm\nc\n")
	mustRun(t, "fit m.star d.csv --out a.fit")
	if said := remarksOf(t, "predict a.fit new.csv"); !strings.Contains(said, "not drawn from one prior") {
		t.Errorf("the new arm is taken for another: %s", said)
	}
}

func TestATimeStampIsNoSensor(t *testing.T) {
	t.Chdir(t.TempDir())
	rng := rand.New(rand.NewPCG(2, 0))
	var rows []string
	for row := range 1200 {
		rows = append(rows, fmt.Sprintf("%d,%d,%s", row+1, 1_800_000_000+60*row, sensors(rng, rng.NormFloat64())))
	}
	writeRows(t, "train.csv", "n,stamp,a,b,c", rows[:600])
	writeRows(t, "next.csv", "n,stamp,a,b,c", rows[600:])
	mustRun(t, "fit fa train.csv --sources 1 --out a.fit")
	if alarms := floats.Sum(columnOf(t, "score a.fit next.csv", "alarm").Values); alarms > 18 {
		t.Errorf("a healthy day raises %v alarms in 600 rows", alarms)
	}
	mustRun(t, "fit fa train.csv --sources 1 --columns n,a,b --out named.fit")
	if header, _, _ := strings.Cut(mustRun(t, "reconstruct named.fit next.csv"), "\n"); header != "n,a,b" {
		t.Errorf("with --columns the model has %s", header)
	}
}

// A dated file that runs backwards and skips days gives what its rows give in order, with empty rows for those days.
func TestRowsAreTakenInTimeOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	rng := rand.New(rand.NewPCG(3, 0))
	var plain, dated []string
	var places []int
	level := 0.0
	for day := range 90 {
		level += 0.3 + 0.5*rng.NormFloat64()
		row := sensors(rng, level)
		if day%7 == 3 || day == 39 {
			plain = append(plain, ",,")
			continue
		}
		plain = append(plain, row)
		dated = append(dated, time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format("02.01.2006,")+row)
		places = append(places, day)
	}
	writeRows(t, "plain.csv", "a,b,c", plain)
	writeRows(t, "forwards.csv", "date,a,b,c", dated)
	slices.Reverse(dated)
	slices.Reverse(places)
	writeRows(t, "dated.csv", "date,a,b,c", dated)
	writeRows(t, "twice.csv", "date,a,b,c", append(dated, dated[5]))
	mustWrite(t, "m.star", `level = gaussian("sources", mean = delay("sources"), sd = 0.6, shape = (rows, 1))
observe("a", mean = level[0], log_sd = gaussian("noise", 0, 2))`)
	for _, model := range []string{"lds --sources 1 --sweeps 60", "m.star"} {
		mustRun(t, "fit "+model+" plain.csv --out plain.fit")
		mustRun(t, "fit "+model+" dated.csv --out dated.fit")
		for command, column := range map[string]string{
			"export NAME.fit sources": "sources1", "apply NAME.fit NAME.csv": "sources1",
			"score NAME.fit NAME.csv --threshold 9": "cost", "forecast NAME.fit NAME.csv --rolling": "a",
			"reconstruct NAME.fit NAME.csv": "a", "impute NAME.fit NAME.csv": "a",
		} {
			want := columnOf(t, strings.ReplaceAll(command, "NAME", "plain"), column).Values
			got := columnOf(t, strings.ReplaceAll(command, "NAME", "dated"), column).Values
			if !slices.EqualFunc(got, places, func(x float64, day int) bool { return math.Abs(x-want[day]) < 1e-9 }) {
				t.Errorf("%s of %s gives %v, and in order %v", command, model, got, want)
			}
		}
		ahead := columnOf(t, "forecast dated.fit dated.csv --horizon 2", "a").Values
		if want := columnOf(t, "forecast plain.fit plain.csv --horizon 2", "a").Values; !slices.Equal(ahead, want) {
			t.Errorf("%s forecasts %v, not %v", model, ahead, want)
		}
		if mustRun(t, "score dated.fit forwards.csv --threshold 9 --online") != mustRun(t, "score dated.fit forwards.csv --threshold 9") {
			t.Errorf("%s: --online does not count the missing days", model)
		}
	}
	if times := columnOf(t, "forecast dated.fit dated.csv --horizon 2 --labels", "date").Text; fmt.Sprint(times) != "[31.03.2024 01.04.2024]" {
		t.Errorf("the forecast is for %v", times)
	}
	for line, want := range map[string]string{
		"fit lds twice.csv --out x.fit":                     "have the same time",
		"score dated.fit dated.csv --threshold 9 --online":  "are not in time order",
		"forecast plain.fit plain.csv --horizon 2 --labels": "no time axis",
	} {
		if said := remarksOf(t, line); !strings.Contains(said, want) {
			t.Errorf("%s: %s", line, said)
		}
	}
	mustRun(t, "fit m.star twice.csv --time none --out x.fit")
	mustRun(t, "forecast x.fit twice.csv")
}

func TestSequencesAreHonouredThoughTheFitHadNone(t *testing.T) {
	t.Chdir(t.TempDir())
	rng := rand.New(rand.NewPCG(4, 0))
	var rows []string
	level := 0.0
	for row := range 300 {
		level += 0.1 * rng.NormFloat64()
		rows = append(rows, fmt.Sprintf("run%d,%s", row/150, sensors(rng, level+float64(row/150*4))))
	}
	writeRows(t, "first.csv", "run,a,b,c", rows[:150])
	writeRows(t, "second.csv", "run,a,b,c", rows[150:])
	writeRows(t, "both.csv", "run,a,b,c", rows)
	mustWrite(t, "m.star", `level = gaussian("level", mean = delay("level"), sd = 0.1, shape = rows)
observe("a", mean = level, sd = 0.3)
observe("b", mean = delay(2 * level + 1) - 1, sd = 0.4)
derived("change", level - delay(level))`)
	mustRun(t, "fit m.star first.csv --out a.fit")
	for command, column := range map[string]string{
		"score --threshold 9": "cost", "score --threshold 9 --online": "cost", "apply": "level",
		"apply --node change": "change", "reconstruct": "a", "forecast --rolling": "a",
	} {
		joined := columnOf(t, command+" a.fit both.csv --sequence run", column).Values
		alone := columnOf(t, command+" a.fit second.csv", column).Values
		if !floats.EqualApprox(joined[150:], alone, 0.02) {
			t.Errorf("%s: the second run starts with %v, and by itself with %v", command, joined[150:153], alone[:3])
		}
	}
}
