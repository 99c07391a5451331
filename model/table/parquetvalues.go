package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// oldDictionary is the name that version 1 of the format gives to format.RLEDictionary.
const oldDictionary format.Encoding = 2

// decode reads count values that are not null.
func (p *pageReader) decode(page []byte, encoding format.Encoding, count int) (Column, error) {
	width := p.field.width()
	var cells [][]byte // for values that are not laid out at a fixed width
	switch {
	case encoding == oldDictionary || encoding == format.RLEDictionary:
		if p.dictionary.Len() == 0 {
			return Column{}, errCutShort
		}
		indices, err := decodeRuns(page[1:], int(page[0]), count)
		return Column{Values: pick(p.dictionary.Values, indices), Text: pick(p.dictionary.Text, indices)}, err
	case p.field.Type.V == format.Boolean:
		if encoding == format.RLE {
			page = page[4:]
		} else { // plain bits are one packed run without its header
			page = append(binary.AppendUvarint(nil, uint64(len(page))<<1|1), page...)
		}
		bits, err := decodeRuns(page, 1, count)
		if err != nil {
			return Column{}, err
		}
		page = integerBytes(bits, width)
	case encoding == format.Plain && width == 0:
		for range count {
			length := binary.LittleEndian.Uint32(page)
			cells, page = append(cells, page[4:][:length]), page[4:][length:]
		}
	case encoding == format.Plain:
	case encoding == format.ByteStreamSplit:
		joined, stride := make([]byte, len(page)), len(page)/width
		for i, b := range page {
			joined[i%stride*width+i/stride] = b
		}
		page = joined
	case encoding == format.DeltaBinaryPacked && width <= 8:
		values, _ := decodeDeltas(page, count)
		page = integerBytes(values, width)
	case encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray:
		cells, page = decodeDeltaCells(page, count, encoding == format.DeltaByteArray), nil
	default:
		return Column{}, fmt.Errorf("the encoding %v is not read", encoding)
	}
	switch {
	case len(cells) == count:
		return p.field.interpret(count, func(i int) []byte { return cells[i] })
	case width > 0 && count <= len(page)/width:
		return p.field.interpret(count, func(i int) []byte { return page[i*width:][:width] })
	}
	return Column{}, errCutShort
}

// integerBytes lays integers out as the plain encoding does.
func integerBytes(values []int, width int) []byte {
	var b []byte
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, uint64(v))[:len(b)+width]
	}
	return b
}

// bitsAt reads width bits, lowest first, from a position in bits.
func bitsAt(b []byte, position, width int) int {
	var window [9]byte
	copy(window[:], b[position/8:])
	shift := position % 8
	return int((binary.LittleEndian.Uint64(window[:])>>shift | uint64(window[8])<<(64-shift)) & (1<<width - 1))
}

// decodeRuns reads count integers of width bits from Parquet's mixture of repeated and bit-packed runs.
func decodeRuns(b []byte, width, count int) ([]int, error) {
	var out []int
	for len(out) < count {
		header, n := binary.Uvarint(b)
		if n <= 0 || width > 32 || header > math.MaxUint32 {
			return nil, errCutShort
		}
		b = b[n:]
		length, size, step := int(header>>1), (width+7)/8, 0
		if header&1 == 1 {
			length, size, step = 8*length, length*width, width
		}
		if length = min(length, count-len(out)); 8*len(b) < max(width, length*step) {
			return nil, errCutShort
		}
		out = slices.Grow(out, length)
		for i := range length {
			out = append(out, bitsAt(b, i*step, width))
		}
		b = b[min(size, len(b)):]
	}
	return out, nil
}

// decodeDeltas reads count integers stored as blocks of bit-packed differences, and returns the bytes after them.
// For a damaged page it returns fewer.
func decodeDeltas(b []byte, count int) (values []int, rest []byte) {
	damaged := false
	varint := func() uint64 {
		v, n := binary.Uvarint(b)
		b, damaged = b[max(n, 0):], damaged || n <= 0
		return v
	}
	zigzag := func() int { v := varint(); return int(v>>1) ^ -int(v&1) }
	block, parts, total := varint(), varint(), varint()
	if total != uint64(count) || block > math.MaxInt32 || parts == 0 || block < parts {
		return nil, nil
	}
	values = append(values, zigzag())
	for length := int(block / parts); len(values) < count && !damaged; {
		least := zigzag()
		widths := b[:parts]
		b = b[parts:]
		for _, width := range widths {
			if len(values) == count {
				break
			}
			for i := range min(length, count-len(values)) {
				values = append(values, values[len(values)-1]+least+bitsAt(b, i*int(width), int(width)))
			}
			b = b[min(length*int(width)/8, len(b)):]
		}
	}
	if damaged {
		return nil, nil
	}
	return values, b
}

// decodeDeltaCells reads strings stored after their lengths, each of which may share a prefix with the one before.
func decodeDeltaCells(b []byte, count int, sharePrefix bool) (cells [][]byte) {
	var prefixes []int
	if sharePrefix {
		prefixes, b = decodeDeltas(b, count)
	}
	lengths, b := decodeDeltas(b, count)
	for i, length := range lengths {
		cell := b[:length]
		if b = b[length:]; sharePrefix && prefixes[i] > 0 {
			cell = slices.Concat(cells[i-1][:prefixes[i]], cell)
		}
		cells = append(cells, cell)
	}
	return cells
}
