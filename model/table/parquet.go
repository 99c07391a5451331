package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetFile is a Parquet file with what its writer has noted about the columns.
type parquetFile struct {
	*parquet.File
	notes parquetNotes
	half  map[string]bool // the library gives half-precision floats as plain bytes
}

// readParquet reads a file of flat columns.
func readParquet(file *io.SectionReader, o Options) (*Table, error) {
	opened, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.FileCompressionCodecs(emptyPageCodec{&parquet.Snappy}, emptyPageCodec{&parquet.Gzip}))
	if err != nil {
		return nil, damaged(err)
	}
	f := parquetFile{File: opened, notes: readParquetNotes(opened), half: map[string]bool{}}
	for _, element := range f.Metadata().Schema {
		if _, ok := element.LogicalType.Value.(*format.Float16Type); ok {
			f.half[element.Name] = true
		}
	}
	fields := f.Root().Columns()
	t := &Table{Columns: make([]Column, len(fields)), FileRows: int(f.NumRows())}
	for j, field := range fields {
		t.Columns[j].Name = field.Name()
	}
	choice, err := selectForReading(distinctNames(t.Names(), Options{}), o)
	if err != nil {
		return nil, err
	}
	for j, field := range fields {
		isIndex := f.notes.isIndex(field.Name()) && !slices.Contains(choice.order, j)
		if field.Leaf() && (isIndex || !f.isNumeric(field)) && choice.roles[j] != excluded {
			t.Columns[j].Text = []string{}
		}
	}
	used := choice.chosenOrder(t.Columns)
	if err := checkSize(t.FileRows, len(used)); err != nil {
		return nil, err
	}
	for _, j := range used {
		field := fields[j]
		if !field.Leaf() || field.Repeated() {
			return nil, fmt.Errorf("column %q holds lists or structures; leave it out with --columns", field.Name())
		}
		c, err := f.readColumn(field)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name(), damaged(err))
		}
		if !t.Columns[j].Numeric() {
			c = c.AsLabels()
		}
		t.Columns[j] = c
	}
	return finish(t, true, o)
}

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func (f parquetFile) isNumeric(field *parquet.Column) bool {
	switch logicalType(field.Type()).(type) {
	case *format.DecimalType, *format.NullType:
		return true
	case *format.TimestampType, *format.TimeType, *format.DateType:
		return false
	}
	texts := []parquet.Kind{parquet.ByteArray, parquet.FixedLenByteArray, parquet.Int96}
	return f.half[field.Name()] || !slices.Contains(texts, field.Type().Kind())
}

func (f parquetFile) readColumn(field *parquet.Column) (Column, error) {
	c := Column{Name: field.Name()}
	room := min(f.NumRows(), 1<<20) // the declared length is not trusted further
	if f.isNumeric(field) {
		c.Values = make([]float64, 0, room)
		add := f.numberAdder(field)
		err := f.eachValue(field, func(v parquet.Value) {
			if v.IsNull() {
				c.Values = append(c.Values, math.NaN())
			} else {
				add(&c, v)
			}
		})
		return c, err
	}
	if form, momentOf := f.timeReader(field); momentOf != nil {
		moments := make([]time.Time, 0, room)
		err := f.eachValue(field, func(v parquet.Value) {
			var moment time.Time
			if !v.IsNull() {
				moment = momentOf(v)
			}
			moments = append(moments, moment)
		})
		c.Text = form.spell(moments)
		return c, err
	}
	c.Text = make([]string, 0, room)
	err := f.eachValue(field, func(v parquet.Value) {
		if v.Kind() == parquet.FixedLenByteArray {
			c.Text = append(c.Text, fmt.Sprintf("%x", v.ByteArray()))
		} else {
			c.Text = append(c.Text, string(asUTF8(v.ByteArray())))
		}
	})
	return c, err
}

// eachValue visits a column's cells, and checks their number.
func (f parquetFile) eachValue(field *parquet.Column, visit func(parquet.Value)) error {
	left := f.NumRows()
	take := func(values []parquet.Value) error {
		left -= int64(len(values))
		if left < 0 {
			return fmt.Errorf("it has more than the %d rows declared", f.NumRows())
		}
		for _, v := range values {
			visit(v)
		}
		return nil
	}
	for i, group := range f.RowGroups() {
		read, err := f.readPaddedChunk(field, i, take)
		if err == nil && !read {
			err = readChunk(group.ColumnChunks()[field.Index()], take)
		}
		if err != nil {
			return err
		}
	}
	if left > 0 {
		return fmt.Errorf("it has fewer than the %d rows declared", f.NumRows())
	}
	return nil
}

func readChunk(chunk parquet.ColumnChunk, take func([]parquet.Value) error) error {
	pages := chunk.Pages()
	defer pages.Close()
	buffer := make([]parquet.Value, 1024)
	for left := chunk.NumValues(); left > 0; {
		page, err := pages.ReadPage()
		if err != nil {
			return err
		}
		left -= page.NumValues()
		for values := page.Values(); err == nil; {
			var n int
			n, err = values.ReadValues(buffer)
			if err := take(buffer[:n]); err != nil {
				return err
			}
		}
		parquet.Release(page)
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

// timeReader returns the form of a column of dates or times and a reader of its cells, or nil for any other column.
func (f parquetFile) timeReader(field *parquet.Column) (timeForm, func(parquet.Value) time.Time) {
	const daySeconds = 86400
	zone, zoned := f.notes.zone(field.Name())
	sinceEpoch := func(unit format.TimeUnit) func(parquet.Value) time.Time {
		tick := int64(unit.Value.Duration())
		return func(v parquet.Value) time.Time {
			return time.Unix(v.Int64()/(1e9/tick), v.Int64()%(1e9/tick)*tick).In(zone)
		}
	}
	switch logical := logicalType(field.Type()).(type) {
	case *format.TimestampType:
		return timeForm{date: true, clock: true, zone: zoned || logical.IsAdjustedToUTC}, sinceEpoch(logical.Unit)
	case *format.TimeType:
		return timeForm{clock: true}, sinceEpoch(logical.Unit)
	case *format.DateType:
		return timeForm{date: true}, func(v parquet.Value) time.Time {
			return time.Unix(int64(v.Int32())*daySeconds, 0).UTC()
		}
	}
	if field.Type().Kind() != parquet.Int96 {
		return timeForm{}, nil
	}
	return timeForm{date: true, clock: true, zone: zoned}, func(v parquet.Value) time.Time {
		const unixEpochJulianDay = 2440588
		stamp := v.Int96() // nanoseconds of the day, then the Julian day
		return time.Unix((int64(stamp[2])-unixEpochJulianDay)*daySeconds, stamp.Int64()).In(zone)
	}
}

// numberAdder returns a function that appends a cell to a numeric column.
func (f parquetFile) numberAdder(field *parquet.Column) func(*Column, parquet.Value) {
	unsigned := false
	switch logical := logicalType(field.Type()).(type) {
	case *format.DecimalType:
		return func(c *Column, v parquet.Value) { addDecimal(c, v, int(logical.Scale)) }
	case *format.IntType:
		unsigned = !logical.IsSigned
	}
	return func(c *Column, v parquet.Value) {
		var value float64
		switch kind := v.Kind(); {
		case kind == parquet.Double:
			value = v.Double()
		case kind == parquet.Float:
			value = float64(v.Float())
		case kind == parquet.Int32 && unsigned:
			value = float64(v.Uint32())
		case kind == parquet.Int32 || kind == parquet.Boolean:
			value = float64(v.Int32())
		case kind == parquet.Int64 && unsigned:
			value = float64(v.Uint64())
		case kind == parquet.Int64:
			value = float64(v.Int64())
		default:
			value = sampleType{kind: 'f', size: 2}.decode(v.ByteArray())
		}
		if v.Kind() == parquet.Int64 {
			spellInteger(c, len(c.Values), value, v.Uint64())
		}
		c.Values = append(c.Values, value)
	}
}

// addDecimal appends an integer of any length divided by 10^scale.
func addDecimal(c *Column, v parquet.Value, scale int) {
	var unscaled big.Int
	switch v.Kind() {
	case parquet.Int32:
		unscaled.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		unscaled.SetInt64(v.Int64())
	default: // big-endian two's complement
		stored := v.ByteArray()
		unscaled.SetBytes(stored)
		if stored[0] >= 0x80 {
			unscaled.Sub(&unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
		}
	}
	text := unscaled.String()
	if scale > 0 && scale < 100 {
		digits := strings.TrimPrefix(text, "-")
		sign := text[:len(text)-len(digits)]
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		text = sign + digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	} else if scale != 0 {
		text += fmt.Sprint("e", -scale)
	}
	value, _ := parseDecimal([]byte(text), '.')
	c.Spell(len(c.Values), value, []byte(text))
	c.Values = append(c.Values, value)
}
