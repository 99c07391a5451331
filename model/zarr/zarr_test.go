package zarr_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/model/zarr"
)

func ExampleWrite() {
	parent, err := os.MkdirTemp("", "draws")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(parent)
	dir := filepath.Join(parent, "draws.zarr")
	err = zarr.Write(dir, []zarr.Variable{
		{Name: "alpha", Dims: []int{2}, Labels: []string{"north", "south"}, Draws: []float64{1.1, 2.1, 0.9, 1.9, 1, 2}},
		{Name: "noise", Draws: []float64{0.5, 0.4, 0.6}},
	})
	dims, _ := os.ReadFile(filepath.Join(dir, "posterior", "alpha", ".zattrs"))
	fmt.Print(err, " ", string(dims))
	// Output: <nil> {"_ARRAY_DIMENSIONS":["chain","draw","alpha_dim_0"]}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scalar(name string) []zarr.Variable {
	return []zarr.Variable{{Name: name, Draws: []float64{1, 2}}}
}

func TestArraysHoldTheDraws(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	draws := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
	must(t, zarr.Write(dir, []zarr.Variable{{Name: "w", Dims: []int{2, 3}, Labels: []string{"éa", "b"}, Draws: draws}}))
	read := func(name string) []byte {
		b, err := os.ReadFile(filepath.Join(dir, "posterior", filepath.FromSlash(name)))
		must(t, err)
		return b
	}
	var meta struct {
		Shape, Chunks []int
		Dtype         string
	}
	must(t, json.Unmarshal(read("w/.zarray"), &meta))
	if got := fmt.Sprint(meta); got != "{[1 2 2 3] [1 2 2 3] <f8}" {
		t.Error(got)
	}
	got := make([]float64, 12)
	if _, err := binary.Decode(read("w/0.0.0.0"), binary.LittleEndian, got); err != nil || !slices.Equal(got, draws) {
		t.Error(got, err)
	}
	if labels := string(read("w_dim_0/0")); labels != "\xe9\x00\x00\x00a\x00\x00\x00b\x00\x00\x00\x00\x00\x00\x00" {
		t.Errorf("%q", labels)
	}
}

func TestNamesStayInsideAndDistinct(t *testing.T) {
	parent := t.TempDir()
	var variables []zarr.Variable
	for _, name := range []string{"../../up", "..", "/root", `a\b`, "", ".zgroup", "draw", "A", "a", "NUL", strings.Repeat("é", 300)} {
		variables = append(variables, scalar(name)...)
	}
	must(t, zarr.Write(filepath.Join(parent, "out"), variables))
	beside, _ := os.ReadDir(parent)
	arrays, _ := filepath.Glob(filepath.Join(parent, "out", "posterior", "*", "0.0"))
	if len(beside) != 1 || len(arrays) != len(variables) {
		t.Error(beside, arrays)
	}
}

func TestOnlyItsOwnStoreIsReplaced(t *testing.T) {
	dir := t.TempDir()
	must(t, zarr.Write(dir, scalar("old")))
	must(t, zarr.Write(dir+string(filepath.Separator), scalar("new")))
	if _, err := os.Stat(filepath.Join(dir, "posterior", "old")); err == nil {
		t.Error("the earlier variable remains")
	}
	foreign := t.TempDir()
	for _, c := range [][2]string{{dir, "posterior/new/notes.txt"}, {foreign, ".zgroup"}, {filepath.Join(foreign, "file"), ""}} {
		file := filepath.Join(c[0], filepath.FromSlash(c[1]))
		must(t, os.WriteFile(file, []byte("mine"), 0o666))
		if err := zarr.Write(c[0], scalar("x")); err == nil {
			t.Errorf("%s was replaced", c[0])
		}
		if kept, _ := os.ReadFile(file); string(kept) != "mine" {
			t.Errorf("%s was lost", file)
		}
	}
}

func TestShapesAreChecked(t *testing.T) {
	for _, variables := range [][]zarr.Variable{
		nil,
		{{Name: "a"}},
		{{Name: "a", Dims: []int{2}, Draws: []float64{1, 2, 3}}},
		{{Name: "a", Dims: []int{0}, Draws: []float64{1}}},
		{{Name: "a", Labels: []string{"x"}, Draws: []float64{1}}},
		append(scalar("a"), zarr.Variable{Name: "b", Draws: []float64{1}}),
	} {
		if err := zarr.Write(filepath.Join(t.TempDir(), "out"), variables); err == nil {
			t.Errorf("accepted %v", variables)
		}
	}
}
