package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// readParquet reads a file of flat columns.
func readParquet(file *io.SectionReader, o Options) (*Table, error) {
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	fields, rows := f.Root().Columns(), int(f.NumRows())
	t := &Table{Columns: make([]Column, len(fields)), FileRows: rows}
	half := map[string]bool{} // the library gives half-precision floats as plain bytes
	for _, element := range f.Metadata().Schema {
		if _, ok := element.LogicalType.Value.(*format.Float16Type); ok {
			half[element.Name] = true
		}
	}
	for j, field := range fields {
		if t.Columns[j].Name = field.Name(); field.Leaf() && !half[field.Name()] && parquetText(field.Type()) != nil {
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
		field, c := fields[j], &t.Columns[j]
		switch {
		case !field.Leaf() || field.Repeated():
			return nil, fmt.Errorf("column %q holds lists or structures; leave it out with --columns", c.Name)
		case half[c.Name]:
			c.Values, err = readParquetColumn(field, rows, func(_ int, v parquet.Value) float64 { return sampleType{kind: 'f', size: 2}.decode(v.ByteArray()) }, math.NaN())
		case c.Numeric():
			number := parquetNumber(field.Type())
			c.Values, err = readParquetColumn(field, rows, func(row int, v parquet.Value) float64 {
				value := number(v)
				if v.Kind() == parquet.Int64 {
					spellInteger(c, row, value, v.Uint64())
				}
				return value
			}, math.NaN())
		default:
			text := parquetText(field.Type())
			c.Text, err = readParquetColumn(field, rows, func(_ int, v parquet.Value) string { return text(v) }, "")
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, damaged(err))
		}
		if strings.HasPrefix(c.Name, "__index_level_") && c.Numeric() { // pandas's row labels
			*c = c.AsLabels()
		}
	}
	return finish(t, true, o)
}

func readParquetColumn[T float64 | string](field *parquet.Column, rows int, convert func(int, parquet.Value) T, hole T) ([]T, error) {
	pages := field.Pages()
	defer pages.Close()
	cells, buffer := make([]T, 0, min(rows, 1<<20)), make([]parquet.Value, 1024)
	for len(cells) < rows {
		page, err := pages.ReadPage()
		if err != nil {
			return nil, err
		}
		for values := page.Values(); err == nil && len(cells) <= rows; {
			var n int
			n, err = values.ReadValues(buffer)
			for _, v := range buffer[:n] {
				if v.IsNull() {
					cells = append(cells, hole)
				} else {
					cells = append(cells, convert(len(cells), v))
				}
			}
		}
		if parquet.Release(page); len(cells) > rows {
			return nil, fmt.Errorf("it has more than the %d rows declared", rows)
		} else if !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return cells, nil
}

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// parquetText returns the spelling of a type that serves as labels, or nil for numbers.
func parquetText(t parquet.Type) func(parquet.Value) string {
	clock := func(layout string, unit format.TimeUnit) func(parquet.Value) string {
		tick := int64(unit.Value.Duration())
		return func(v parquet.Value) string {
			return time.Unix(v.Int64()/(1e9/tick), v.Int64()%(1e9/tick)*tick).UTC().Format(layout)
		}
	}
	switch logical := logicalType(t).(type) {
	case *format.DecimalType, *format.NullType:
		return nil
	case *format.TimestampType:
		return clock(momentLayout, logical.Unit)
	case *format.TimeType:
		return clock(clockLayout, logical.Unit)
	case *format.DateType:
		return func(v parquet.Value) string { return time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly) }
	}
	switch t.Kind() {
	case parquet.ByteArray:
		return parquet.Value.String
	case parquet.FixedLenByteArray:
		return func(v parquet.Value) string { return fmt.Sprintf("%x", v.ByteArray()) }
	case parquet.Int96: // nanoseconds of the day, then the Julian day
		return func(v parquet.Value) string {
			const unixEpochJulianDay = 2440588
			return time.Unix((int64(v.Int96()[2])-unixEpochJulianDay)*86400, v.Int96().Int64()).UTC().Format(momentLayout)
		}
	}
	return nil
}

func parquetNumber(t parquet.Type) func(parquet.Value) float64 {
	scale, unsigned := 1.0, false
	switch logical := logicalType(t).(type) {
	case *format.DecimalType:
		scale = math.Pow10(int(logical.Scale))
	case *format.IntType:
		unsigned = !logical.IsSigned
	}
	return func(v parquet.Value) float64 {
		switch kind := v.Kind(); {
		case kind == parquet.Double:
			return v.Double()
		case kind == parquet.Float:
			return float64(v.Float())
		case kind == parquet.Int32 && unsigned:
			return float64(v.Uint32())
		case kind == parquet.Int64 && unsigned:
			return float64(v.Uint64())
		case kind == parquet.Int32 || kind == parquet.Boolean:
			return float64(v.Int32()) / scale
		case kind == parquet.Int64:
			return float64(v.Int64()) / scale
		}
		b := v.ByteArray() // a decimal, as a big-endian integer of any length
		value := float64(int8(b[0]))
		for _, x := range b[1:] {
			value = 256*value + float64(x)
		}
		return value / scale
	}
}
