package codegen

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/ensemble/codegen/internal/emit"
	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/tile/tiletest"
)

// newModule makes an empty module that can import this one without the network.
func newModule(t testing.TB) (dir string) {
	t.Helper()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	write(t, dir, emit.Files{
		"go.mod":  []byte("module example.com/ensemble/scratch\n\ngo 1.27.0\n"),
		"go.work": fmt.Appendf(nil, "go 1.27.0\n\nuse .\nuse %q\n", root),
	})
	return dir
}

func write(t testing.TB, dir string, files emit.Files) {
	t.Helper()
	if err := files.Write(dir); err != nil {
		t.Fatal(err)
	}
}

// goTool runs the go command in a module, and returns what it prints.
func goTool(t testing.TB, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir, command.Env = dir, append(os.Environ(), "GOPROXY=off", "GOFLAGS=", "GOWORK="+filepath.Join(dir, "go.work"))
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%.4000s", args, err, output)
	}
	return string(output)
}

const expressionsTest = `package kernels

import (
	"testing"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/internal/tile/tiletest"
)

func TestKernels(t *testing.T) {
	for seed := range uint64(%d) {
		c, inputs, outputs := tiletest.Random(seed, %d, 1+int(seed))
		want := expr.Evaluate(c.Rows, c.Values, outputs...)
		for _, path := range simd.Available() {
			r := tiletest.NewRunner(t, inputs, outputs, tile.Options{Path: path, Kernels: Kernels})
			if r.Expect(t, c, want); !r.Generated() {
				t.Errorf("seed %%d did not run on the generated loops", seed)
			}
		}
	}
}
`

func TestLoopsOfRandomExpressionsMatchTheDefinition(t *testing.T) {
	t.Parallel()
	const seeds, steps = 10, 24
	var s source
	for seed := range uint64(seeds) {
		_, _, outputs := tiletest.Random(seed, steps, 1+int(seed))
		s.programs = append(s.programs, engine.Program{Name: "random", Outputs: outputs})
	}
	files, err := s.files(Options{})
	if err != nil {
		t.Fatal(err)
	}
	files["kernels_test.go"] = fmt.Appendf(nil, expressionsTest, seeds, steps)
	dir := newModule(t)
	write(t, dir, files)
	goTool(t, dir, "test", "-vet=all", ".")
}
