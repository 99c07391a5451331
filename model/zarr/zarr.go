package zarr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Variable holds the draws of one quantity.
type Variable struct {
	Name string
	// Dims is the shape of one draw, and is empty for a scalar.
	Dims []int
	// Labels, if any, name the entries along the first of Dims.
	Labels []string
	// Draws holds one draw after another, each in row-major order.
	Draws []float64
}

// array is a variable or a coordinate, stored as a single chunk.
type array struct {
	name, dtype string
	shape       []int
	dims        []string
	fill        func(io.Writer) error
}

// Write saves variables with equal numbers of draws in the folder dir. It replaces an earlier store that it wrote
// and refuses anything else that is there. In a name, characters that a file name cannot hold become "_",
// and a name that is taken, such as chain or draw, gets a "_" at its end.
func Write(dir string, variables []Variable) error {
	arrays, err := layOut(variables)
	if err == nil {
		err = replaceStore(dir, arrays)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", dir, err)
	}
	return nil
}

func layOut(variables []Variable) ([]array, error) {
	if len(variables) == 0 {
		return nil, errors.New("there are no variables")
	}
	names := nameSet{"chain": true, "draw": true, "zarr.json": true}
	arrays := make([]array, len(variables))
	for i, v := range variables {
		arrays[i].name = names.add(v.Name)
	}
	draws := 0
	for i, v := range variables {
		size := 1
		for _, length := range v.Dims {
			size *= max(length, 0)
		}
		if i == 0 && size > 0 {
			draws = len(v.Draws) / size
		}
		if len(v.Draws) == 0 || len(v.Draws) != draws*size {
			return nil, fmt.Errorf("%q has %d values, which are not %d draws of shape %v", v.Name, len(v.Draws), max(draws, 1), v.Dims)
		}
		if len(v.Labels) > 0 && (len(v.Dims) == 0 || len(v.Labels) != v.Dims[0]) {
			return nil, fmt.Errorf("%q has %d labels for the shape %v", v.Name, len(v.Labels), v.Dims)
		}
		dims := []string{"chain", "draw"}
		for d, length := range v.Dims {
			dim := names.add(fmt.Sprint(arrays[i].name, "_dim_", d))
			if dims = append(dims, dim); d == 0 && len(v.Labels) > 0 {
				arrays = append(arrays, labelled(dim, v.Labels))
			} else {
				arrays = append(arrays, counted(dim, length))
			}
		}
		fill := words(len(v.Draws), func(k int) uint64 { return math.Float64bits(v.Draws[k]) })
		arrays[i] = array{arrays[i].name, "<f8", slices.Concat([]int{1, draws}, v.Dims), dims, fill}
	}
	return append(arrays, counted("chain", 1), counted("draw", draws)), nil
}

// counted is the coordinate 0, 1, 2, ...
func counted(name string, length int) array {
	return array{name, "<i8", []int{length}, []string{name}, words(length, func(k int) uint64 { return uint64(k) })}
}

// labelled is a coordinate of NumPy strings: UTF-32, padded with zeros to one width.
func labelled(name string, labels []string) array {
	width := 1
	for _, label := range labels {
		width = max(width, utf8.RuneCountInString(label))
	}
	return array{name, fmt.Sprint("<U", width), []int{len(labels)}, []string{name}, func(w io.Writer) error {
		padded := make([]rune, width)
		for _, label := range labels {
			clear(padded[copy(padded, []rune(label)):])
			if err := binary.Write(w, binary.LittleEndian, padded); err != nil {
				return err
			}
		}
		return nil
	}}
}

func words(count int, word func(int) uint64) func(io.Writer) error {
	return func(w io.Writer) error {
		b := make([]byte, 8)
		for k := range count {
			binary.LittleEndian.PutUint64(b, word(k))
			if _, err := w.Write(b); err != nil {
				return err
			}
		}
		return nil
	}
}

// nameSet hands out folder names that are safe and distinct on every system, including those that ignore letter case.
type nameSet map[string]bool

func (s nameSet) add(name string) string {
	runes := []rune(name)
	runes = runes[:min(len(runes), 60)]
	for i, r := range runes {
		atEnd := i == 0 || i == len(runes)-1
		if unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r) || atEnd && (r == '.' || r == ' ') {
			runes[i] = '_'
		}
	}
	name = string(runes)
	if stem, _, _ := strings.Cut(strings.ToLower(name), "."); isDevice(stem) {
		name = "_" + name
	}
	for name == "" || s[strings.ToLower(name)] {
		name += "_"
	}
	s[strings.ToLower(name)] = true
	return name
}

// isDevice recognises the names that Windows reserves.
func isDevice(name string) bool {
	return slices.Contains([]string{"con", "prn", "aux", "nul"}, name) ||
		len(name) == 4 && (name[:3] == "com" || name[:3] == "lpt") && unicode.IsDigit(rune(name[3]))
}
