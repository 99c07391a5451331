package table

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // so that a file gives the same labels on a machine with no zone database

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// parquetNotes is what pandas and Arrow record about columns, beyond Parquet's own types.
type parquetNotes struct {
	index []string          // the columns that hold pandas's row labels
	zones map[string]string // by column
}

// readParquetNotes passes over notes that it cannot read, since the data are whole without them.
func readParquetNotes(f *parquet.File) parquetNotes {
	notes := parquetNotes{zones: map[string]string{}}
	if text, ok := f.Lookup("ARROW:schema"); ok {
		notes.readArrow(text)
	}
	if text, ok := f.Lookup("pandas"); ok {
		notes.readPandas(text)
	}
	return notes
}

func (n *parquetNotes) readPandas(text string) {
	var pandas struct {
		Index   []json.RawMessage `json:"index_columns"`
		Columns []struct {
			Name     string `json:"field_name"`
			Metadata struct {
				Zone string `json:"timezone"`
			} `json:"metadata"`
		} `json:"columns"`
	}
	if json.Unmarshal([]byte(text), &pandas) != nil {
		return
	}
	for _, item := range pandas.Index {
		var name string
		if json.Unmarshal(item, &name) == nil { // a range of row numbers is an object, and has no column
			n.index = append(n.index, name)
		}
	}
	for _, c := range pandas.Columns {
		if c.Metadata.Zone != "" {
			n.zones[c.Name] = c.Metadata.Zone
		}
	}
}

// readArrow takes the zones from an Arrow IPC message. The slots are those of Arrow's Message.fbs and Schema.fbs.
func (n *parquetNotes) readArrow(text string) {
	const (
		messageHeader = 2
		schemaFields  = 1
		fieldName     = 0
		fieldTypeTag  = 2
		fieldType     = 3
		timestampZone = 1
		timestampTag  = 10
	)
	encoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(encoded) < 12 || string(encoded[:4]) != "\xff\xff\xff\xff" {
		return
	}
	encoded = encoded[8:] // a marker and a length
	message := flatTable{flatbuffers.Table{Bytes: encoded, Pos: flatbuffers.GetUOffsetT(encoded)}}
	schema := message.child(message.Pos + message.slot(messageHeader))
	fields := schema.slot(schemaFields)
	for i := 0; fields != 0 && i < schema.VectorLen(fields); i++ {
		field := schema.child(schema.Vector(fields) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
		if tag := field.slot(fieldTypeTag); tag != 0 && field.GetByte(field.Pos+tag) == timestampTag {
			n.zones[field.text(fieldName)] = field.child(field.Pos + field.slot(fieldType)).text(timestampZone)
		}
	}
}

type flatTable struct{ flatbuffers.Table }

// slot is the offset of a table's field, or 0 if it is absent.
func (t flatTable) slot(number flatbuffers.VOffsetT) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset((flatbuffers.VtableMetadataFields + number) * flatbuffers.SizeVOffsetT))
}

func (t flatTable) child(at flatbuffers.UOffsetT) flatTable {
	return flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(at)}}
}

func (t flatTable) text(number flatbuffers.VOffsetT) string {
	if t.slot(number) == 0 {
		return ""
	}
	return string(t.ByteVector(t.Pos + t.slot(number)))
}

func (n *parquetNotes) isIndex(column string) bool {
	return slices.Contains(n.index, column) || strings.HasPrefix(column, "__index_level_")
}

// zone returns a column's time zone, if it has one. An unknown one gives UTC, which keeps the instants right.
func (n *parquetNotes) zone(column string) (zone *time.Location, zoned bool) {
	name := n.zones[column]
	if fixed, err := time.Parse("-07:00", strings.TrimPrefix(name, "UTC")); err == nil {
		_, offset := fixed.Zone()
		return time.FixedZone("", offset), true
	}
	if zone, err := time.LoadLocation(name); err == nil && zone != time.Local {
		return zone, name != ""
	}
	return time.UTC, true
}
