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
