package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"example.com/ensemble/internal/memory"
)

var errCutShort = errors.New("the file is cut short or damaged")

func damaged(cause error) error { return fmt.Errorf("%w: %w", errCutShort, cause) }

// sampleType says how one number is stored, in NumPy's terms: kind is 'f', 'i', 'u' or 'b'.
type sampleType struct {
	kind      byte
	size      int
	bigEndian bool
}

func (s sampleType) valid() bool {
	if s.kind == 'f' {
		return s.size == 2 || s.size == 4 || s.size == 8
	}
	return (s.kind == 'i' || s.kind == 'u' || s.kind == 'b') && s.size >= 1 && s.size <= 8
}

// bits reads the sample at the start of b, with a signed one extended to 64 bits.
func (s sampleType) bits(b []byte) uint64 {
	var word uint64
	switch {
	case s.bigEndian:
		for _, x := range b[:s.size] {
			word = word<<8 | uint64(x)
		}
	case s.size == 8:
		word = binary.LittleEndian.Uint64(b)
	default:
		for i, x := range b[:s.size] {
			word |= uint64(x) << (8 * i)
		}
	}
	if s.kind == 'i' {
		unused := 64 - 8*s.size
		return uint64(int64(word<<unused) >> unused)
	}
	return word
}

// spellInteger keeps every digit of a stored integer that is too long for a float64.
func spellInteger(c *Column, row int, value float64, bits uint64) {
	switch {
	case value >= 1<<53:
		c.Spell(row, value, strconv.AppendUint(nil, bits, 10))
	case value <= -(1 << 53):
		c.Spell(row, value, strconv.AppendInt(nil, int64(bits), 10))
	}
}

// decode reads the number at the start of b.
func (s sampleType) decode(b []byte) float64 {
	word := s.bits(b)
	switch {
	case s.kind == 'i':
		return float64(int64(word))
	case s.kind != 'f':
		return float64(word)
	case s.size == 8:
		return math.Float64frombits(word)
	case s.size == 4:
		return float64(math.Float32frombits(uint32(word)))
	}
	// Half precision is the top of single precision but for three bits of exponent, worth a bias of 112.
	single, scale := uint32(word&0x8000)<<16|uint32(word&0x7fff)<<13, 0x1p112
	if word&0x7c00 == 0x7c00 {
		single |= 0x7f800000
	}
	return float64(math.Float32frombits(single)) * scale
}

// readColumns reads a matrix, stored row by row or else column by column, from at most available bytes.
func readColumns(r io.Reader, available int64, rows, width int, s sampleType, byColumn bool) ([]Column, error) {
	if err := checkSize(rows, width); err != nil {
		return nil, err
	}
	left := int64(rows) * int64(width) * int64(s.size)
	if left > available {
		return nil, fmt.Errorf("%w: %d rows of %d columns need %d bytes, and it has %d",
			errCutShort, rows, width, left, available)
	}
	columns := make([]Column, width)
	for j := range columns {
		columns[j].Values = make([]float64, rows)
	}
	buffer := make([]byte, min(left, int64(s.size)<<13))
	for i, j := 0, 0; left > 0; left -= int64(len(buffer)) {
		buffer = buffer[:min(left, int64(len(buffer)))]
		if _, err := io.ReadFull(r, buffer); err != nil {
			return nil, damaged(err)
		}
		for at := 0; at < len(buffer); at += s.size {
			columns[j].Values[i] = s.decode(buffer[at:])
			if s.kind != 'f' && s.size == 8 {
				spellInteger(&columns[j], i, columns[j].Values[i], s.bits(buffer[at:]))
			}
			switch {
			case byColumn && i+1 < rows:
				i++
			case byColumn:
				i, j = 0, j+1
			case j+1 < width:
				j++
			default:
				i, j = i+1, 0
			}
		}
	}
	return columns, nil
}

// readAt returns length bytes from offset, having checked that the file holds them.
func readAt(file *io.SectionReader, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > file.Size()-offset || length > MaxPackedBytes {
		return nil, errCutShort
	}
	b := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(file, offset, length), b)
	return b, err
}

// slurp reads what cannot be streamed.
func slurp(r io.Reader) ([]byte, error) {
	var content bytes.Buffer
	for {
		_, err := io.CopyN(&content, r, 16<<20)
		if content.Len() > MaxPackedBytes {
			return nil, fmt.Errorf("the content is more than the limit of %d GiB", MaxPackedBytes>>30)
		}
		if errors.Is(err, io.EOF) {
			return content.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
		// The buffer doubles as it grows, and the table is made beside it.
		if err := memory.Check(4 * float64(content.Len())); err != nil {
			return nil, fmt.Errorf("reading it whole %w", err)
		}
	}
}
