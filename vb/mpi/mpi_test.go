//go:build mpi

package mpi_test

import (
	"context"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/ensemble/internal/fits"
	_ "example.com/ensemble/nodes" // the node types of the saved fits
	"example.com/ensemble/vb"
)

// TestTwoRanks builds the command, and runs it under mpirun on this machine.
func TestTwoRanks(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "ensemble")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-tags", "mpi", "-o", program, "example.com/ensemble/cmd/ensemble").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	// run returns what a command line says, on that many ranks, or without mpirun for "".
	run := func(ranks, line string, succeeds bool) string {
		t.Helper()
		args := append([]string{program}, strings.Fields(line)...)
		if ranks != "" {
			args = append([]string{"mpirun", "-n", ranks}, args...)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		command := exec.CommandContext(ctx, args[0], args[1:]...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		if (err == nil) != succeeds || ctx.Err() != nil {
			t.Fatalf("%s on %q ranks: %v: %s", line, ranks, err, out)
		}
		return string(out)
	}
	open := func(name string) *vb.Fit {
		t.Helper()
		fit, err := vb.Open(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return fit
	}

	run("", "simulate mild --rows 4000 --out mild.csv", true)
	const nifa = "fit nifa mild.csv --sources 8 --hidden 12 --sweeps 20 --tolerance 0 --threads 1 "
	run("", nifa+"--out one.fit", true)
	if said := run("2", nifa+"--out two.fit", true); strings.Count(said, "cost") != 1 {
		t.Errorf("two ranks said: %s", said)
	}
	one, two := open("one.fit"), open("two.fit")
	if math.Abs(two.Cost-one.Cost) > 1e-9*math.Abs(one.Cost) || !fits.LearnedFrom(two, one.Data) {
		t.Errorf("two ranks reach %v on %d rows, and one process %v", two.Cost, two.Data.Rows(), one.Cost)
	}
	for _, ranks := range []string{"", "2"} {
		run(ranks, nifa+"--resume two.fit --out more.fit", true)
		if more := open("more.fit"); more.Sweeps() != 40 || more.Cost >= two.Cost {
			t.Errorf("%q ranks resume to %v after %d sweeps", ranks, more.Cost, more.Sweeps())
		}
	}

	// A fault is reported once, whether all ranks meet it or only the one that holds the row.
	for name, text := range map[string]string{
		"hole.csv": "x,y\n1,2\n2,3\n3,5\n,4\n", "line.star": `observe("y", gaussian("slope", 0, 1) * column("x"), 1)`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for line, want := range map[string]string{
		"fit nifa absent.csv --out x.fit":    "absent.csv",
		"summary two.fit":                    "without mpirun",
		"fit line.star hole.csv --out x.fit": "row 4",
	} {
		if said := run("2", line, false); strings.Count(said, "ensemble: ") != 1 || !strings.Contains(said, want) {
			t.Errorf("%s said: %s", line, said)
		}
	}
}
