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
)

const npyMagic = "\x93NUMPY"

// readNPY reads one array of at most two dimensions from size bytes. A vector is one column.
func readNPY(r io.Reader, size int64) (columns []Column, shape []int, err error) {
	start := make([]byte, 12)
	if _, err := io.ReadFull(r, start[:10]); err != nil || string(start[:6]) != npyMagic {
		return nil, nil, errCutShort
	}
	if size -= 10; start[6] > 1 { // later versions give the header's length in four bytes
		size -= 2
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return nil, nil, errCutShort
		}
	}
	header := make([]byte, min(binary.LittleEndian.Uint32(start[8:]), MaxCellBytes))
	if _, err := io.ReadFull(r, header); err != nil {
		return nil, nil, errCutShort
	}
	dictionary := strings.NewReplacer(" ", "", `"`, "'").Replace(string(header))
	entry := func(start, end string) string {
		_, rest, _ := strings.Cut(dictionary, start)
		value, _, _ := strings.Cut(rest, end)
		return value
	}
	var s sampleType
	descr := entry("'descr':'", "'")
	if len(descr) == 3 {
		s = sampleType{kind: descr[1], size: int(descr[2] - '0'), bigEndian: descr[0] == '>'}
	}
	if !s.valid() {
		return nil, nil, fmt.Errorf("the array's type %.20q is not a plain number; save it with astype(float)", descr)
	}
	for text := range strings.FieldsFuncSeq(entry("'shape':(", ")"), func(r rune) bool { return r == ',' || r == 'L' }) {
		length, err := strconv.Atoi(text)
		if err != nil {
			return nil, nil, errCutShort
		}
		shape = append(shape, length)
	}
	if len(shape) > 2 {
		return nil, nil, fmt.Errorf("the array has %d dimensions, but a table has two; reshape it", len(shape))
	}
	sides := append(shape[:len(shape):len(shape)], 1, 1)
	columns, err = readColumns(r, size-int64(len(header)), sides[0], sides[1], s, strings.Contains(dictionary, "'fortran_order':True"))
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
