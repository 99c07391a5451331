package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// This file reads two kinds of page that Arrow accepts and parquet-go does not.

// emptyPageCodec accepts no bytes as the compressed form of no values, which Spark writes for a page of nulls.
type emptyPageCodec struct{ compress.Codec }

func (c emptyPageCodec) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}

// readPaddedChunk reads fastparquet's plain pages of strings or INT96. They end in eight spare bytes, which parquet-go
// takes for further values. It reports false, having taken nothing, for any other chunk.
func (f parquetFile) readPaddedChunk(field *parquet.Column, group int, take func([]parquet.Value) error) (bool, error) {
	kind := field.Type().Kind()
	if !strings.HasPrefix(f.Metadata().CreatedBy, "fastparquet") || kind != parquet.ByteArray && kind != parquet.Int96 {
		return false, nil
	}
	chunk := f.Metadata().RowGroups[group].Columns[field.Index()].MetaData
	if chunk.DictionaryPageOffset != 0 {
		return false, nil
	}
	stored, err := readAt(io.NewSectionReader(f, 0, f.Size()), chunk.DataPageOffset, chunk.TotalCompressedSize)
	if err != nil {
		return false, err
	}
	pages := bytes.NewBuffer(stored)
	headers := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
	var values []parquet.Value
	for pages.Len() > 0 {
		var header format.PageHeader
		if err := headers.Decode(&header); err != nil {
			return false, err
		}
		if header.Type != format.DataPage || header.DataPageHeader.V.Encoding != format.Plain {
			return false, nil
		}
		page, err := parquet.LookupCompressionCodec(chunk.Codec).Decode(nil, pages.Next(int(header.CompressedPageSize)))
		if err == nil {
			values, err = appendPlainValues(values, page, int(header.DataPageHeader.V.NumValues), field)
		}
		if err != nil {
			return false, err
		}
	}
	return true, take(values)
}

// appendPlainValues decodes a page of version 1: if the column has nulls, the run lengths of its present cells, and
// then those cells.
func appendPlainValues(values []parquet.Value, page []byte, count int, field *parquet.Column) ([]parquet.Value, error) {
	rest := bytes.NewBuffer(page)
	short := false
	next := func(length int) []byte {
		short = short || length > rest.Len()
		return rest.Next(length)
	}
	withLength := func() []byte {
		if prefix := next(4); !short {
			return next(int(binary.LittleEndian.Uint32(prefix)))
		}
		return nil
	}
	present := slices.Repeat([]byte{1}, min(count, len(page)))
	if field.Optional() {
		levels := parquet.RLE
		levels.BitWidth = 1
		var err error
		if present, err = levels.DecodeLevels(nil, withLength()); err != nil {
			return nil, err
		}
	}
	kind := field.Type().Kind()
	for _, level := range present[:min(count, len(present))] {
		switch {
		case level == 0:
			values = append(values, parquet.NullValue())
		case kind == parquet.Int96:
			values = append(values, kind.Value(next(12)))
		default:
			values = append(values, kind.Value(withLength()))
		}
	}
	if short {
		return nil, errors.New("a page ends within a value")
	}
	return values, nil
}
