package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

const npyMagic = "\x93NUMPY"

// readNPY reads one array of at most two dimensions from size bytes. A vector is one column.
func readNPY(source io.Reader, size int64) (columns []Column, shape []int, err error) {
	// From version 2 the header's length has four bytes, and npyio allocates whatever they say.
	r := bufio.NewReader(source)
	if start, _ := r.Peek(12); len(start) == 12 && start[6] > 1 && binary.LittleEndian.Uint32(start[8:]) > math.MaxUint16 {
		return nil, nil, damaged(errors.New("its header is too long for an array of plain numbers"))
	}
	array, err := npy.NewReader(r)
	if err != nil {
		return nil, nil, damaged(err)
	}
	// The samples go straight into columns: npyio would hold two more copies, and it misreads subnormal half floats.
	var s sampleType
	descr, shape := strings.Trim(array.Header.Descr.Type, "'"), array.Header.Descr.Shape
	if len(descr) == 3 {
		s = sampleType{kind: descr[1], size: int(descr[2] - '0'), bigEndian: descr[0] == '>'}
	}
	if !s.valid() {
		return nil, nil, fmt.Errorf("the array's type %.20q is not a plain number; save it with astype(float)", descr)
	}
	if len(shape) > 2 {
		return nil, nil, fmt.Errorf("the array has %d dimensions, but a table has two; reshape it", len(shape))
	}
	sides := append(shape[:len(shape):len(shape)], 1, 1)
	columns, err = readColumns(r, size, sides[0], sides[1], s, array.Header.Descr.Fortran)
	return columns, shape, err
}

func readNPYTable(r io.Reader, size int64, o Options) (*Table, error) {
	columns, shape, err := readNPY(r, size)
	if err != nil {
		return nil, err
	}
	if len(shape) == 0 {
		return nil, errors.New("the array is a single number, not a table")
	}
	return finish(&Table{Columns: columns}, false, o)
}

// WriteNPY writes row-major values as a NumPy array of the given shape; an empty shape is a scalar.
func WriteNPY(w io.Writer, shape []int, values []float64) error {
	count := 1
	for _, length := range shape {
		count *= max(length, 0)
	}
	if count != len(values) {
		return fmt.Errorf("%d values do not fill the shape %v", len(values), shape)
	}
	return writeNPY(w, shape, count, func(i int) float64 { return values[i] })
}

// writeNPY writes the header itself, since npyio takes a shape only from the nesting of a Go value.
func writeNPY(w io.Writer, shape []int, count int, value func(int) float64) error {
	header := "{'descr': '<f8', 'fortran_order': False, 'shape': ("
	for _, length := range shape {
		header += strconv.Itoa(length) + ","
	}
	header += "), }"
	header += strings.Repeat(" ", 63-(len(header)+10)%64) + "\n" // the data start at a multiple of 64
	out := bufio.NewWriter(w)
	_, _ = out.Write(append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...))
	word := make([]byte, 8)
	for i := range count {
		binary.LittleEndian.PutUint64(word, math.Float64bits(value(i)))
		_, _ = out.Write(word) // Flush reports the first error
	}
	return out.Flush()
}
