package codegen

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/ensemble/codegen/internal/emit"
	"example.com/ensemble/codegen/testdata/cases"
)

func generate(t testing.TB, c cases.Case, o Options) Files {
	t.Helper()
	g, _, err := c.Build(40)
	if err != nil {
		t.Fatal(err)
	}
	files, err := Generate(g, nil, o)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// moduleOf makes a module with a package of kernels for each case, and a test of the given body that finds them in
// the slice all.
func moduleOf(t testing.TB, list []cases.Case, body string) (dir string) {
	t.Helper()
	dir = newModule(t)
	var imports, all strings.Builder
	for i, c := range list {
		name := fmt.Sprint("k", i)
		if err := generate(t, c, Options{Package: name}).Write(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&imports, "import %q\n", "example.com/ensemble/scratch/"+name)
		fmt.Fprintf(&all, "%s.Kernels, ", name)
	}
	write(t, dir, emit.Files{"all_test.go": fmt.Appendf(nil, `package scratch
import "testing"
import "example.com/ensemble/codegen/testdata/cases"
import "example.com/ensemble/internal/tile"
%s
var all = []tile.Kernels{%s}
%s`, &imports, &all, body)})
	return dir
}

func TestKernelsOfRandomGraphsMatchTheInterpreter(t *testing.T) {
	t.Parallel()
	var list []cases.Case
	for seed := range uint64(6) {
		list = append(list, cases.Random(seed))
	}
	dir := moduleOf(t, list, `func TestAll(t *testing.T) {
		for i, kernels := range all {
			cases.Random(uint64(i)).Compare(t, kernels, all[(i+1)%len(all)])
		}
	}`)
	goTool(t, dir, "vet", "./...")
	goTool(t, dir, "test", ".")
}

func TestGeneratingIsDeterministic(t *testing.T) {
	if !reflect.DeepEqual(generate(t, cases.Random(1), Options{Main: true}), generate(t, cases.Random(1), Options{Main: true})) {
		t.Error("one graph gave two texts")
	}
}

func TestPackageNamesAreChecked(t *testing.T) {
	for _, name := range []string{"func", "a b", "main", "_", "a\n"} {
		if _, err := (source{}).files(Options{Package: name}); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestWriteReplacesOnlyGeneratedFiles(t *testing.T) {
	dir, files := t.TempDir(), generate(t, cases.Random(0), Options{})
	for range 2 {
		if err := files.Write(dir); err != nil {
			t.Fatal(err)
		}
	}
	const own = "package kernels\n"
	write(t, dir, emit.Files{"loops.go": []byte(own)})
	err := files.Write(dir)
	if text, _ := os.ReadFile(filepath.Join(dir, "loops.go")); err == nil || string(text) != own {
		t.Errorf("the user's file was replaced, with the error %v", err)
	}
}

// BenchmarkGenerated reports a sweep's time with generated kernels, and how many times as fast that is as the bare
// interpreter and as the built-in loops.
func BenchmarkGenerated(b *testing.B) {
	for i, c := range cases.Timed() {
		b.Run(c.Name, func(b *testing.B) {
			dir := moduleOf(b, []cases.Case{c}, fmt.Sprintf("func TestTime(t *testing.T) { cases.Timed()[%d].Time(t, all[0]) }", i))
			var bare, builtIn, generated float64
			if _, err := fmt.Sscan(goTool(b, dir, "test", "-count=1"), &bare, &builtIn, &generated); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(generated, "ns/op")
			b.ReportMetric(bare/generated, "x-bare")
			b.ReportMetric(builtIn/generated, "x-built-in")
		})
	}
}
