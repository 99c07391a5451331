package table

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"example.com/ensemble/internal/atomicfile"
)

// Save writes a table atomically, in the format that the path's extension names: .json, .npy (the numeric columns
// as a matrix), .wav, or else CSV. A further .gz compresses it.
func Save(path string, t *Table) error {
	name, packed := strings.CutSuffix(strings.ToLower(path), ".gz")
	write := WriteCSV
	switch extension := filepath.Ext(name); extension {
	case ".json":
		write = WriteJSON
	case ".npy":
		write = writeNPYTable
	case ".wav":
		write = writeWAV
	case ".xlsx", ".xls", ".parquet", ".npz", ".edf", ".tsv", ".zarr":
		return fmt.Errorf("cannot write %s: a table is saved as .csv, .json, .npy or .wav, not as %s", path, extension)
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		if !packed {
			return write(w, t)
		}
		packer := gzip.NewWriter(w)
		if err := write(packer, t); err != nil {
			return err
		}
		return packer.Close()
	})
}

func writeNPYTable(w io.Writer, t *Table) error {
	columns := numericColumns(t.Columns)
	width := len(columns)
	return writeNPY(w, []int{t.Rows(), width}, t.Rows()*width, func(i int) float64 { return columns[i%width].Values[i/width] })
}

// WriteJSON writes an object with an array for each column, then the entries of Extra, as Load reads it.
// frame.Holes are null, and infinities are the strings "+Inf" and "-Inf".
func WriteJSON(w io.Writer, t *Table) error {
	entries := slices.Clone(t.Columns)
	for _, name := range slices.Sorted(maps.Keys(t.Extra)) {
		entries = append(entries, Column{Name: name, Values: t.Extra[name]})
	}
	out := bufio.NewWriter(w) // Flush reports the first error
	_ = out.WriteByte('{')
	for j, c := range entries {
		start, end := ": [", "]"
		if j >= len(t.Columns) && c.Len() == 1 {
			start, end = ": ", ""
		}
		_, _ = out.Write(append(appendJSONText([]byte(",\n  "[1-min(j, 1):]), c.Name), start...))
		for i := range c.Len() {
			_, _ = out.Write(appendJSONCell(append(out.AvailableBuffer(), ","[:min(i, 1)]...), c, i))
		}
		_, _ = out.WriteString(end)
	}
	_, _ = out.WriteString("\n}\n")
	return out.Flush()
}

func appendJSONCell(b []byte, c Column, i int) []byte {
	switch {
	case !c.Numeric() && c.Text[i] != "":
		return appendJSONText(b, c.Text[i])
	case !c.Numeric() || math.IsNaN(c.Values[i]):
		return append(b, "null"...)
	case math.IsInf(c.Values[i], 0):
		return appendJSONText(b, fmt.Sprint(c.Values[i]))
	}
	return appendNumber(b, c.Values[i])
}

func appendJSONText(b []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(b, quoted...)
}
