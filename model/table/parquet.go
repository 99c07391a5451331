package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Parquet is read with only the metadata packages of parquet-go: importing its main package adds 2 ms
// to the start of every process, and its decoders allocate whatever a damaged page declares.

// readParquet reads a file of flat columns.
func readParquet(file *io.SectionReader, o Options) (t *Table, err error) {
	defer func() {
		if recover() != nil { // a length inside a page points past its end
			t, err = nil, errCutShort
		}
	}()
	meta, err := readParquetFooter(file)
	if err != nil {
		return nil, err
	}
	fields, faults := parquetFields(meta.Schema)
	rows := 0
	for _, group := range meta.RowGroups {
		if group.NumRows < 0 || len(group.Columns) != len(fields) {
			return nil, errCutShort
		}
		rows += int(min(group.NumRows, MaxCells+1))
	}
	t = &Table{Columns: make([]Column, len(fields)), FileRows: rows}
	for j, f := range fields {
		if t.Columns[j].Name = f.Name; f.isText() && faults[j] == nil {
			t.Columns[j].Text = []string{}
		}
	}
	choice, err := selectForReading(distinctNames(namesOf(t.Columns), Options{}), o)
	if err != nil {
		return nil, err
	}
	used := choice.chosenOrder(t.Columns)
	if err := checkSize(rows, len(used)); err != nil {
		return nil, err
	}
	for _, j := range used {
		if faults[j] != nil {
			return nil, faults[j]
		}
		pages := pageReader{field: fields[j], column: &t.Columns[j]}
		for _, group := range meta.RowGroups {
			if err := pages.readChunk(file, group.Columns[j].MetaData, int(group.NumRows)); err != nil {
				return nil, fmt.Errorf("column %q: %w", fields[j].Name, err)
			}
		}
		if c := &t.Columns[j]; strings.HasPrefix(c.Name, "__index_level_") && c.Numeric() { // pandas's row labels
			c.Values, c.Text = nil, spell(c.Values)
		}
	}
	return finish(t, true, o)
}

func readParquetFooter(file *io.SectionReader) (*format.FileMetaData, error) {
	end, err := readAt(file, file.Size()-8, 8)
	if err != nil || string(end[4:]) != "PAR1" {
		return nil, errCutShort
	}
	length := int64(binary.LittleEndian.Uint32(end))
	footer, err := readAt(file, file.Size()-8-length, length)
	if err != nil {
		return nil, err
	}
	meta := new(format.FileMetaData)
	if _, err := decodeThrift(footer, meta); err != nil || len(meta.Schema) == 0 {
		return nil, errCutShort
	}
	return meta, nil
}

// decodeThrift returns the bytes that follow the structure.
func decodeThrift[T format.FileMetaData | format.PageHeader](b []byte, into *T) ([]byte, error) {
	r := boundedLists{new(thrift.CompactProtocol).NewReaderFromBytes(b), len(b)}
	if err := thrift.NewDecoder(r).Decode(into); err != nil {
		return nil, errCutShort
	}
	return b[r.BytesRead():], nil
}

// boundedLists stops a damaged length from being allocated.
type boundedLists struct {
	thrift.BytesReader
	size int
}

func (r boundedLists) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if int(list.Size) > r.size {
		return thrift.List{}, errCutShort
	}
	return list, err
}

type parquetField struct{ format.SchemaElement }

// parquetFields lists the leaves of the schema, which is stored depth first, with a fault for each that is nested.
func parquetFields(schema []format.SchemaElement) (fields []parquetField, faults map[int]error) {
	faults = map[int]error{}
	top, inside := "", 0
	for _, element := range schema[1:] {
		nested := inside > 0
		if nested {
			inside--
		} else {
			top = element.Name
		}
		if inside += int(element.NumChildren.V); element.NumChildren.V > 0 {
			continue
		}
		if element.Name = top; nested || element.RepetitionType.V == format.Repeated {
			faults[len(fields)] = fmt.Errorf("column %q holds lists or structures; leave it out with --columns", top)
		}
		fields = append(fields, parquetField{element})
	}
	return fields, faults
}

func (f parquetField) is(kinds ...deprecated.ConvertedType) bool {
	return f.ConvertedType.Valid && slices.Contains(kinds, f.ConvertedType.V)
}

// clock gives the layout and tick of a date or time stored as an integer.
func (f parquetField) clock() (layout string, tick time.Duration) {
	var unit format.TimeUnit
	switch logical := f.LogicalType.Value.(type) {
	case *format.TimestampType:
		layout, unit = momentLayout, logical.Unit
	case *format.TimeType:
		layout, unit = clockLayout, logical.Unit
	}
	switch _, nano := unit.Value.(*format.NanoSeconds); {
	case f.is(deprecated.Date):
		return time.DateOnly, 24 * time.Hour
	case f.is(deprecated.TimestampMillis, deprecated.TimestampMicros):
		layout = momentLayout
	case f.is(deprecated.TimeMillis, deprecated.TimeMicros):
		layout = clockLayout
	case nano:
		return layout, time.Nanosecond
	}
	if _, milli := unit.Value.(*format.MilliSeconds); milli || f.is(deprecated.TimestampMillis, deprecated.TimeMillis) {
		return layout, time.Millisecond
	}
	return layout, time.Microsecond
}

func (f parquetField) isHalf() bool {
	_, half := f.LogicalType.Value.(*format.Float16Type)
	return half
}

func (f parquetField) isText() bool {
	layout, _ := f.clock()
	isBytes := f.Type.V == format.ByteArray || f.Type.V == format.FixedLenByteArray
	return layout != "" || f.Type.V == format.Int96 || isBytes && !f.is(deprecated.Decimal) && !f.isHalf()
}

// width is the bytes of one value, or 0 if that varies.
func (f parquetField) width() int {
	switch f.Type.V {
	case format.Boolean:
		return 1 // once unpacked
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(f.TypeLength.V)
	}
	return 0
}

// interpret turns count stored values into numbers or text.
func (f parquetField) interpret(count int, stored func(int) []byte) (Column, error) {
	if f.isText() {
		layout, tick := f.clock()
		c := Column{Text: make([]string, count)}
		for i := range c.Text {
			c.Text[i] = f.text(stored(i), layout, tick)
		}
		return c, nil
	}
	s, scale := sampleType{kind: 'i', size: f.width()}, 1.0
	switch {
	case f.Type.V == format.Float || f.Type.V == format.Double || f.isHalf():
		s.kind = 'f'
	case f.is(deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64):
		s.kind = 'u'
	case f.is(deprecated.Decimal):
		scale = math.Pow10(int(f.Scale.V))
	}
	wide := s.kind == 'i' && (f.Type.V == format.ByteArray || f.Type.V == format.FixedLenByteArray)
	if !wide && !s.valid() {
		return Column{}, errors.New("its type is not read")
	}
	c := Column{Values: make([]float64, count)}
	for i := range c.Values {
		if b := stored(i); wide { // a decimal, as a big-endian integer of any length
			value := float64(int8(b[0]))
			for _, x := range b[1:] {
				value = 256*value + float64(x)
			}
			c.Values[i] = value / scale
		} else {
			c.Values[i] = s.decode(b) / scale
		}
	}
	return c, nil
}

func (f parquetField) text(b []byte, layout string, tick time.Duration) string {
	const unixEpochJulianDay = 2440588
	var ticks int64
	switch le := binary.LittleEndian; f.Type.V {
	case format.Int96: // nanoseconds of the day, then the Julian day
		return time.Unix((int64(le.Uint32(b[8:]))-unixEpochJulianDay)*86400, int64(le.Uint64(b))).UTC().Format(momentLayout)
	case format.Int32:
		ticks = int64(int32(le.Uint32(b)))
	case format.Int64:
		ticks = int64(le.Uint64(b))
	case format.FixedLenByteArray:
		return fmt.Sprintf("%x", b)
	default:
		return string(b)
	}
	if tick > time.Second {
		return time.Unix(ticks*int64(tick/time.Second), 0).UTC().Format(layout)
	}
	perSecond := int64(time.Second / tick)
	return time.Unix(ticks/perSecond, ticks%perSecond*int64(tick)).UTC().Format(layout)
}
