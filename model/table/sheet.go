package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/xuri/excelize/v2"
)

const (
	clockLayout  = "15:04:05.999999999"
	momentLayout = time.DateOnly + " " + clockLayout
)

// sheetReader turns the rows of a worksheet into records, which then follow the rules of delimited text.
type sheetReader struct {
	*workbook
	name  string
	rows  *excelize.Rows
	line  int // of the record last returned
	width int // records are padded to this many cells
}

func (w *workbook) readSheet(name string, o Options, needNumbers bool) (*Table, error) {
	rows, err := w.Rows(name)
	if err != nil {
		return nil, damaged(err)
	}
	defer rows.Close()
	r := &sheetReader{workbook: w, name: name, rows: rows}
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

func (r *sheetReader) next() (record, error) {
	more := r.rows.Next()
	if err := r.rows.Error(); err != nil {
		return record{}, damaged(err)
	} else if !more {
		return record{}, io.EOF
	}
	texts, err := r.rows.Columns()
	if err != nil {
		return record{}, damaged(err)
	}
	r.line++
	rec := record{line: r.line, cells: make([][]byte, len(texts))}
	for j, text := range texts {
		place, _ := excelize.CoordinatesToCellName(j+1, r.line) // the library has just read this cell
		if rec.cells[j], err = r.cell(place, trim([]byte(text))); err != nil {
			return rec, fmt.Errorf("cell %s: %w", place, err)
		}
	}
	rec.cells = rec.cells[:filled(rec.cells)]
	if rec.bare = len(rec.cells) == 0; len(rec.cells) == 1 && bytes.HasPrefix(rec.cells[0], []byte("# ")) {
		rec.comment = []byte{}
	}
	return r.pad(rec), nil
}

// cell spells a number that is shown as a date, and refuses a formula that was never calculated.
func (r *sheetReader) cell(place string, text []byte) ([]byte, error) {
	if len(text) == 0 {
		formula, err := r.GetCellFormula(r.name, place)
		if kind, _ := r.GetCellType(r.name, place); formula != "" && kind != excelize.CellTypeFormula { // that type is text, here ""
			err = errors.New("the formula has no saved value; open the workbook in a spreadsheet and save it")
		}
		return nil, err
	}
	days, ok := parseDecimal(text, '.')
	if !ok || len(r.dateStyles) == 0 || days < 0 || days > 3e6 {
		return text, nil
	}
	if style, err := r.GetCellStyle(r.name, place); err != nil || !r.dateStyles[style] {
		return text, err
	}
	if kind, err := r.GetCellType(r.name, place); kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber {
		return text, err
	}
	whole, part := math.Modf(days) // the library rounds to seconds, so it is given only the day
	day, err := excelize.ExcelDateToTime(whole, r.from1904)
	layout := momentLayout
	if whole == 0 {
		layout = clockLayout
	} else if part == 0 {
		layout = time.DateOnly
	}
	return day.Add(time.Duration(math.Round(part*86400e3))*time.Millisecond).AppendFormat(nil, layout), err
}
