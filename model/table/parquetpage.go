package table

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// pageReader appends the pages of one Parquet column to a Column.
type pageReader struct {
	field      parquetField
	column     *Column
	dictionary Column
	zstd       *zstd.Decoder
}

func (p *pageReader) readChunk(file *io.SectionReader, meta format.ColumnMetaData, rows int) error {
	start := meta.DataPageOffset
	if meta.DictionaryPageOffset > 0 {
		start = min(start, meta.DictionaryPageOffset)
	}
	chunk, err := readAt(file, start, meta.TotalCompressedSize)
	for end := p.column.Len() + rows; err == nil && p.column.Len() < end; {
		var header format.PageHeader
		if chunk, err = decodeThrift(chunk, &header); err != nil || uint(header.CompressedPageSize) > uint(len(chunk)) {
			return errCutShort
		}
		err = p.readPage(header, chunk[:header.CompressedPageSize], meta.Codec, end-p.column.Len())
		chunk = chunk[header.CompressedPageSize:]
	}
	return err
}

func (p *pageReader) readPage(header format.PageHeader, page []byte, codec format.CompressionCodec, rowsLeft int) error {
	count, encoding := int(header.DataPageHeader.V.NumValues), header.DataPageHeader.V.Encoding
	size, optional := int(header.UncompressedPageSize), p.field.RepetitionType.V == format.Optional
	var levels []byte
	if v2 := header.DataPageHeaderV2.V; header.Type == format.DataPageV2 { // its levels are not compressed
		count, encoding = int(v2.NumValues), v2.Encoding
		split := int(v2.RepetitionLevelsByteLength + v2.DefinitionLevelsByteLength)
		levels, page, size = page[v2.RepetitionLevelsByteLength:split], page[split:], size-split
		if v2.IsCompressed.Valid && !v2.IsCompressed.V || size == 0 {
			codec = format.Uncompressed
		}
	}
	page, err := p.decompress(page, codec, size)
	switch {
	case err != nil:
		return err
	case header.Type == format.DictionaryPage:
		p.dictionary, err = p.decode(page, format.Plain, int(header.DictionaryPageHeader.V.NumValues))
		return err
	case count < 0 || count > rowsLeft:
		return errCutShort
	case header.Type == format.DataPage && optional:
		if header.DataPageHeader.V.DefinitionLevelEncoding != format.RLE {
			return fmt.Errorf("the encoding %v is not read", header.DataPageHeader.V.DefinitionLevelEncoding)
		}
		length := binary.LittleEndian.Uint32(page)
		levels, page = page[4:][:length], page[4:][length:]
	}
	var present []int
	stored := count
	if optional {
		if present, err = decodeRuns(levels, 1, count); err != nil {
			return err
		}
		stored = 0
		for _, level := range present {
			stored += level & 1
		}
	}
	var values Column
	if stored > 0 {
		if values, err = p.decode(page, encoding, stored); err != nil {
			return err
		}
	}
	if p.column.Numeric() {
		p.column.Values = appendWithHoles(p.column.Values, values.Values, present, math.NaN())
	} else {
		p.column.Text = appendWithHoles(p.column.Text, values.Text, present, "")
	}
	return nil
}

func appendWithHoles[T float64 | string](column, values []T, present []int, hole T) []T {
	if len(present) <= len(values) {
		return append(column, values...)
	}
	for _, level := range present {
		if level&1 == 0 {
			column = append(column, hole)
		} else {
			column, values = append(column, values[0]), values[1:]
		}
	}
	return column
}

func (p *pageReader) decompress(page []byte, codec format.CompressionCodec, size int) (out []byte, err error) {
	if codec == format.Uncompressed {
		return slices.Clip(page), nil
	}
	if size < 0 || size > 1<<20+len(page)<<16 {
		return nil, errCutShort
	}
	out = make([]byte, size)
	switch codec {
	case format.Snappy:
		if length, _ := snappy.DecodedLen(page); length != size {
			return nil, errCutShort
		}
		out, err = snappy.Decode(out, page)
	case format.Zstd:
		if p.zstd == nil {
			if p.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return nil, err
			}
		}
		out, err = p.zstd.DecodeAll(page, out[:0])
	case format.Gzip:
		var r io.Reader
		if r, err = gzip.NewReader(bytes.NewReader(page)); err == nil {
			_, err = io.ReadFull(r, out)
		}
	case format.Brotli:
		_, err = io.ReadFull(brotli.NewReader(bytes.NewReader(page)), out)
	case format.Lz4Raw:
		var length int
		length, err = lz4.UncompressBlock(page, out)
		out = out[:length]
	default:
		return nil, fmt.Errorf("the compression %v is not read; save the file with snappy or zstd", codec)
	}
	if err != nil || len(out) != size {
		return nil, errCutShort
	}
	return out, nil
}

// decode reads count values that are not null.
func (p *pageReader) decode(page []byte, encoding format.Encoding, count int) (c Column, err error) {
	width, physical := p.field.width(), p.field.Type.V
	var offsets []uint32
	switch {
	case encoding == format.PlainDictionary || encoding == format.RLEDictionary:
		indices, err := decodeRuns(page[1:], int(page[0]), count)
		if p.dictionary.Len() == 0 {
			return c, errCutShort
		}
		return Column{Values: pick(p.dictionary.Values, indices), Text: pick(p.dictionary.Text, indices)}, err
	case physical == format.Boolean:
		page, err = unpackBooleans(page, encoding, count)
	case encoding == format.Plain && width == 0:
		var cells [][]byte
		for range count {
			length := binary.LittleEndian.Uint32(page)
			cells, page = append(cells, page[4:][:length]), page[4:][length:]
		}
		return p.field.interpret(count, func(i int) []byte { return cells[i] })
	case encoding == format.Plain:
	case encoding == format.ByteStreamSplit:
		joined, stride := make([]byte, len(page)), len(page)/width
		for i, b := range page {
			joined[i%stride*width+i/stride] = b
		}
		page = joined
	case encoding == format.DeltaBinaryPacked && physical == format.Int32:
		page, err = littleEndian(new(delta.BinaryPackedEncoding).DecodeInt32(nil, page))
	case encoding == format.DeltaBinaryPacked && physical == format.Int64:
		page, err = littleEndian(new(delta.BinaryPackedEncoding).DecodeInt64(nil, page))
	case encoding == format.DeltaLengthByteArray:
		page, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, page, nil)
	case encoding == format.DeltaByteArray:
		page, offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(nil, page, nil)
	default:
		return c, fmt.Errorf("the encoding %v is not read", encoding)
	}
	switch {
	case err != nil || count < 0:
	case offsets != nil && count < len(offsets):
		return p.field.interpret(count, func(i int) []byte { return page[offsets[i]:offsets[i+1]] })
	case offsets == nil && width > 0 && count <= len(page)/width:
		return p.field.interpret(count, func(i int) []byte { return page[i*width:][:width] })
	}
	return c, errCutShort
}

func littleEndian[T int32 | int64](values []T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.LittleEndian, values)
}

func unpackBooleans(page []byte, encoding format.Encoding, count int) ([]byte, error) {
	if encoding == format.RLE {
		page = page[4:]
	} else { // plain bits are one packed run without its header
		page = append(binary.AppendUvarint(nil, uint64(len(page))<<1|1), page...)
	}
	bits, err := decodeRuns(page, 1, count)
	out := make([]byte, len(bits))
	for i, bit := range bits {
		out[i] = byte(bit)
	}
	return out, err
}

// decodeRuns reads count integers of width bits from Parquet's mixture of repeated and bit-packed runs.
// Unlike the library's decoder, it allocates no more than count, whatever the runs declare.
func decodeRuns(b []byte, width, count int) ([]int, error) {
	var out []int
	for len(out) < count {
		header, n := binary.Uvarint(b)
		if n <= 0 || width > 32 || header > math.MaxUint32 {
			return nil, errCutShort
		}
		b = b[n:]
		length, packed := int(header>>1), header&1 == 1
		size := (width + 7) / 8
		if packed {
			length, size = 8*length, length*width
		}
		if length = min(length, count-len(out)); len(b) < size && (!packed || 8*len(b) < length*width) {
			return nil, errCutShort
		}
		out = slices.Grow(out, length)
		for i, bit := 0, 0; i < length; i++ {
			var window [8]byte
			copy(window[:], b[bit/8:])
			out = append(out, int(binary.LittleEndian.Uint64(window[:])>>(bit%8)&(1<<width-1)))
			if packed {
				bit += width
			}
		}
		b = b[min(size, len(b)):]
	}
	return out, nil
}
