package cli

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/ensemble/vb"
)

// mustRun runs a command line in this process and returns its standard output.
func mustRun(t *testing.T, line string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := Run(t.Context(), strings.Fields(line), &stdout, &stderr); status != 0 {
		t.Fatalf("%s: status %d: %s", line, status, &stderr)
	}
	return stdout.String()
}

func mustOpen(t *testing.T, path string) *vb.Fit {
	t.Helper()
	fit, err := vb.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func mustWrite(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestExitStatus(t *testing.T) {
	for line, want := range map[string]int{"--version": 0, "summary absent.fit": 1, "summary": 2, "check nothing d.csv": 2} {
		if got := Run(t.Context(), strings.Fields(line), new(bytes.Buffer), new(bytes.Buffer)); got != want {
			t.Errorf("%s: status %d, want %d", line, got, want)
		}
	}
}

func TestEveryCommandHasAnExampleAndASection(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range commands {
		if help := mustRun(t, e.name+" --help"); !strings.Contains(help, "Example:") || !strings.Contains(e.example, "ensemble "+e.name) {
			t.Errorf("%s has no example", e.name)
		}
		if !bytes.Contains(manual, []byte("`"+e.name+" ")) && !bytes.Contains(manual, []byte("`"+e.name+"`")) {
			t.Errorf("the manual lacks %s", e.name)
		}
	}
}

// interruptOnceSaved stops a command line as soon as a checkpoint exists, and returns its standard error.
func interruptOnceSaved(t *testing.T, line, checkpoint string) string {
	t.Helper()
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for _, err := os.Stat(checkpoint); err != nil && ctx.Err() == nil; _, err = os.Stat(checkpoint) {
			time.Sleep(time.Millisecond)
		}
	}()
	var stderr bytes.Buffer
	if status := Run(ctx, strings.Fields(line), new(bytes.Buffer), &stderr); status != 1 {
		t.Fatalf("status %d: %s", status, &stderr)
	}
	return stderr.String()
}

func TestAnInterruptedFitIsSavedAndResumes(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, "simulate helix --rows 60 --out d.csv")
	said := interruptOnceSaved(t, "fit nfa d.csv --sources 1 --sweeps 100000000 --tolerance 0 --out a.fit", "a.fit")
	if !strings.Contains(said, "--resume a.fit ") {
		t.Fatal(said)
	}
	mustRun(t, "fit nfa d.csv --resume a.fit --sweeps 3 --tolerance 0 --out b.fit")
	if a, b := mustOpen(t, "a.fit"), mustOpen(t, "b.fit"); b.Sweeps() != a.Sweeps()+3 || b.Cost > a.Cost+1e-9 {
		t.Errorf("cost %v after %d sweeps, then %v after %d", a.Cost, a.Sweeps(), b.Cost, b.Sweeps())
	}
}

func TestAFinishedFitIsReplacedOnlyByAFinishedOne(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, "simulate helix --rows 60 --out d.csv")
	mustRun(t, "fit nfa d.csv --sources 1 --sweeps 20 --tolerance 0 --out a.fit")
	finished := mustOpen(t, "a.fit").Cost
	const endless = "fit nfa d.csv --sources 1 --sweeps 100000000 --tolerance 0 --out a.fit"
	for _, beside := range []string{"a.fit.checkpoint", "a.fit.checkpoint2"} {
		if said := interruptOnceSaved(t, endless, beside); !strings.Contains(said, "--resume "+beside+" ") {
			t.Errorf("%s is not named: %s", beside, said)
		}
		if mustOpen(t, "a.fit").Cost != finished {
			t.Fatal("the finished fit was replaced")
		}
	}
	sweeps := mustOpen(t, "a.fit.checkpoint").Sweeps()
	mustRun(t, "fit nfa d.csv --resume a.fit.checkpoint --sweeps 3 --tolerance 0 --out a.fit")
	if _, err := os.Stat("a.fit.checkpoint"); err == nil || mustOpen(t, "a.fit").Sweeps() != sweeps+3 {
		t.Error("the resumed checkpoint did not become the fit")
	}
}

// TestGeneratedProgram builds the output of gen --main in a module of its own, and fits other data with it.
func TestGeneratedProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	mustRun(t, "simulate helix --rows 10 --seed 1 --out few.csv")
	mustRun(t, "simulate helix --rows 70 --seed 2 --out d.csv")
	const structure = " --sources 1 --hidden 4 --activation tanh --no-shortcut"
	mustRun(t, "gen nifa few.csv --out . --main"+structure)
	mustWrite(t, "go.mod", "module program\n\ngo 1.27.0\n")
	execute := func(name string, args ...string) string {
		command := exec.Command(name, args...)
		command.Env = append(os.Environ(), "GOWORK=", "GOFLAGS=")
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
		return string(out)
	}
	execute("go", "work", "init", ".", root)
	execute("go", "build", "-ldflags=-s -w", "-o", "program.exe", ".")

	const exactly = " --sweeps 12 --tolerance 0"
	if out := execute("./program.exe", strings.Fields("fit d.csv -v --out own.fit"+exactly)...); !strings.Contains(out, "generated loops") {
		t.Errorf("the generated loops did not run:\n%s", out)
	}
	mustRun(t, "fit nifa d.csv --out stock.fit"+structure+exactly)
	if gap := mustOpen(t, "own.fit").Cost - mustOpen(t, "stock.fit").Cost; gap*gap > 1e-6 {
		t.Errorf("the costs differ by %v", gap)
	}
	if out := execute("./program.exe", strings.Fields("fit d.csv -v --hidden 3 --out own.fit"+exactly)...); !strings.Contains(out, "built-in loops") {
		t.Errorf("another graph ran on the generated loops:\n%s", out)
	}
}

func TestGenerateFromAFileAloneOrAFit(t *testing.T) {
	t.Chdir(t.TempDir())
	mustWrite(t, "m.star", `observe("y", gaussian("a", 0, 9) * gaussian("b", 0, 9) * column("x"), 1)`)
	mustWrite(t, "d.csv", "x,y\n1,2\n2,5\n3,6\n")
	mustRun(t, "fit m.star d.csv --out m.fit")
	var loops []string
	for _, subject := range []string{"m.star", "m.fit"} {
		mustRun(t, "gen "+subject+" --out kernels")
		text, err := os.ReadFile("kernels/kernels.go")
		if err != nil {
			t.Fatal(err)
		}
		loops = append(loops, string(text))
	}
	if loops[0] != loops[1] {
		t.Errorf("the packages differ:\n%s\n%s", loops[0], loops[1])
	}
}
