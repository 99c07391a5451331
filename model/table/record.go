package table

import (
	"bytes"
	"slices"
)

// record is one line of a file or row of a sheet, cut into cells.
type record struct {
	line    int
	cells   [][]byte
	bare    bool   // nothing but separators
	quoted  bool   // the first cell is in quotation marks
	comment []byte // for a line that starts as a comment does, the text after the marker
	stored  []bool // in a sheet, which cells are stored as numbers and not as text
}

// blank reports whether the record is a line without even a separator.
func (r record) blank() bool { return r.bare && len(r.cells) <= 1 }

// cell is empty beyond the record's end.
func (r record) cell(j int) []byte {
	if j >= len(r.cells) {
		return nil
	}
	return r.cells[j]
}

func (r record) isStored(j int) bool { return j < len(r.stored) && r.stored[j] }

func (r record) clone() record {
	r.cells = slices.Clone(r.cells)
	for j, cell := range r.cells {
		r.cells[j] = bytes.Clone(cell)
	}
	return r
}

// filled is the number of cells up to the last that is not empty.
func filled(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

// records yields a sample that has been read ahead, and then the rest.
type records struct {
	sample []record
	rest   func() (record, error)
}

func (s *records) next() (record, error) {
	if len(s.sample) == 0 {
		return s.rest()
	}
	r := s.sample[0]
	s.sample = s.sample[1:]
	return r, nil
}
