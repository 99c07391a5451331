package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/ensemble/model/table"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"ensemble": Main}) }

// TestScripts runs the command lines in testdata. One is run by -run Scripts/NAME.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: scriptCommands, RequireExplicitExec: true})
}

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){"near": near, "cell": cell}

func scriptTable(ts *testscript.TestScript, name string) *table.Table {
	t, err := table.Read(strings.NewReader(ts.ReadFile(name)), name, table.Options{Header: "yes"})
	ts.Check(err)
	return t
}

func scriptNumber(ts *testscript.TestScript, text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	ts.Check(err)
	return x
}

// near A B TOLERANCE checks that two CSV files have the same shape and nearly the same numbers.
func near(ts *testscript.TestScript, negated bool, args []string) {
	a, b, tolerance := scriptTable(ts, args[0]), scriptTable(ts, args[1]), scriptNumber(ts, args[2])
	if a.Rows() != b.Rows() || len(a.Columns) != len(b.Columns) {
		ts.Check(errors.New("the tables differ in shape"))
	}
	gap := 0.0
	for j, c := range a.Columns {
		for i, x := range c.Values {
			if y := b.Columns[j].Values[i]; !math.IsNaN(x) || !math.IsNaN(y) {
				gap = max(gap, math.Abs(x-y))
			}
		}
	}
	if (gap <= tolerance) == negated {
		ts.Fatalf("the largest difference is %g", gap)
	}
}

// cell FILE COLUMN ROW LOW HIGH checks that a number of a CSV file lies in a range. Rows count from 1.
func cell(ts *testscript.TestScript, negated bool, args []string) {
	c, err := scriptTable(ts, args[0]).Column(args[1])
	ts.Check(err)
	x := c.Values[int(scriptNumber(ts, args[2]))-1]
	if (x >= scriptNumber(ts, args[3]) && x <= scriptNumber(ts, args[4])) == negated {
		ts.Fatalf("the cell holds %g", x)
	}
}
