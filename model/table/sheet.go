package table

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"
)

// The size of a worksheet.
const (
	sheetRows    = 1 << 20
	sheetColumns = 1 << 14
)

// sheetReader turns the rows of a worksheet into records, which then follow the rules of delimited text.
type sheetReader struct {
	*workbook
	tokens *xml.Decoder
	line   int    // of the record last returned
	ahead  record // the next row that the sheet lists
	width  int    // records are padded to this many cells
}

func (w *workbook) readSheet(part string, o Options, needNumbers bool) (*Table, error) {
	file, err := w.archive.Open(part)
	if err != nil {
		return nil, errCutShort
	}
	defer file.Close()
	r := &sheetReader{workbook: w, tokens: xml.NewDecoder(file)}
	n := newNotation(o)
	var sample []record
	for len(sample) < sampleLines {
		rec, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if rec.line > o.Skip && (len(sample) > 0 || !rec.bare) {
			sample, r.width = append(sample, rec), max(r.width, len(rec.cells))
		}
	}
	hasNumbers := false
	for i := range sample {
		sample[i] = r.pad(sample[i])
		hasNumbers = hasNumbers || slices.ContainsFunc(sample[i].cells, func(c []byte) bool { return n.kind(c) == number })
	}
	if needNumbers && !hasNumbers {
		return nil, errNoRows
	}
	b, sample, err := newBuilder(sample, '\t', n, o)
	if err != nil {
		return nil, err
	}
	b.dropEmpty = true
	return b.readAll(sample, r.next)
}

func (r *sheetReader) pad(rec record) record {
	rec.cells = append(rec.cells, make([][]byte, max(0, r.width-len(rec.cells)))...)
	return rec
}

// next also returns the empty rows that a sheet leaves out.
func (r *sheetReader) next() (record, error) {
	if r.ahead.line <= r.line {
		ahead, err := r.readRow()
		if err != nil {
			return record{}, err
		}
		r.ahead = ahead
	}
	if r.line++; r.line < r.ahead.line {
		return r.pad(record{line: r.line, bare: true}), nil
	}
	return r.pad(r.ahead), nil
}

// sheetCell is a <c> element.
type sheetCell struct {
	column, style     int
	kind              string
	text              []byte
	formula, hasValue bool
}

func (r *sheetReader) readRow() (record, error) {
	rec := record{line: r.line + 1}
	var cell sheetCell
	var inValue, phonetic bool
	for {
		token, err := r.tokens.Token()
		if err != nil {
			return rec, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "row":
				if line, err := strconv.Atoi(attribute(token, "r")); err == nil {
					rec.line = line
				}
				if rec.line <= r.line || rec.line > sheetRows {
					return rec, fmt.Errorf("%w: row %d follows row %d", errCutShort, rec.line, r.line)
				}
			case "c":
				cell = sheetCell{column: columnOf(attribute(token, "r"), cell.column+1), kind: attribute(token, "t")}
				if style := attribute(token, "s"); style != "" {
					cell.style, _ = strconv.Atoi(style)
				}
			case "v", "t":
				inValue = !phonetic
			case "f":
				cell.formula = true
			case "rPh":
				phonetic = true
			}
		case xml.CharData:
			if inValue {
				cell.text, cell.hasValue = append(cell.text, token...), true
			}
		case xml.EndElement:
			switch inValue = false; token.Name.Local {
			case "rPh":
				phonetic = false
			case "c":
				if rec.cells, err = r.place(rec.cells, cell); err != nil {
					return rec, fmt.Errorf("row %d, column %d: %w", rec.line, cell.column, err)
				}
			case "row":
				if rec.bare = len(rec.cells) == 0; len(rec.cells) == 1 && bytes.HasPrefix(rec.cells[0], []byte("# ")) {
					rec.comment = []byte{}
				}
				return rec, nil
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// columnOf reads the letters of a reference such as AB12 as a position from 1.
func columnOf(reference string, otherwise int) int {
	column := 0
	for i := 0; i < min(len(reference), 4) && reference[i]-'A' < 26; i++ {
		column = column*26 + int(reference[i]-'A') + 1
	}
	if column == 0 {
		return otherwise
	}
	return column
}

func (r *sheetReader) place(cells [][]byte, c sheetCell) ([][]byte, error) {
	switch {
	case c.column <= len(cells) || c.column > sheetColumns:
		return nil, errCutShort
	case c.formula && !c.hasValue && c.kind != "str":
		return nil, errors.New("the formula has no saved value; open the workbook in a spreadsheet and save it")
	case c.kind == "s" && c.hasValue:
		i, err := strconv.Atoi(string(c.text))
		if err != nil || i < 0 || i >= len(r.texts) {
			return nil, errCutShort
		}
		c.text = []byte(r.texts[i])
	case (c.kind == "" || c.kind == "n") && uint(c.style) < uint(len(r.isDate)) && r.isDate[c.style]:
		if days, ok := parseDecimal(c.text, '.'); ok && math.Abs(days) < 3e6 {
			c.text = []byte(r.date(days))
		}
	}
	if c.text = trim(c.text); len(c.text) == 0 {
		return cells, nil
	}
	return append(append(cells, make([][]byte, c.column-1-len(cells))...), c.text), nil
}

// date spells a serial date, which counts days from the workbook's epoch.
func (w *workbook) date(days float64) string {
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if w.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 { // before 29 February 1900, a day that spreadsheets count
		epoch = epoch.AddDate(0, 0, 1)
	}
	t := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*86400e3))).UTC()
	switch {
	case days >= 0 && days < 1:
		return t.Format(clockLayout)
	case days == math.Floor(days):
		return t.Format(time.DateOnly)
	}
	return t.Format(momentLayout)
}

const (
	clockLayout  = "15:04:05.999999999"
	momentLayout = time.DateOnly + " " + clockLayout
)
