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

// sheet is a worksheet, whose rows follow the rules of delimited text once they are records.
type sheet struct {
	*workbook
	name string
	rows []record
}

func (w *workbook) readSheet(name string, o Options, needNumbers bool) (*Table, error) {
	s := &sheet{workbook: w, name: name}
	if err := s.readRows(o.Skip); err != nil {
		return nil, err
	}
	n := newNotation(o)
	sample := s.rows[:min(len(s.rows), sampleLines)]
	if needNumbers && !anyCell(sample, func(cell []byte) bool { return n.kind(cell) == number }) {
		return nil, errNoRows
	}
	// Asking for a cell's type is slow, and text such as 1.111 differs from the number only beside decimal commas.
	commas := n.mark == ',' || anyCell(s.rows, func(cell []byte) bool {
		return bytes.ContainsRune(cell, ',') && marksOf(cell) == commaOnly
	})
	if err := checkSize(len(s.rows), widest(s.rows)); err != nil {
		return nil, err
	}
	for j := range widest(s.rows) {
		if err := s.typeColumn(j, commas); err != nil {
			return nil, err
		}
	}
	width := widest(sample)
	for i, r := range s.rows {
		s.rows[i].cells = append(r.cells, make([][]byte, max(0, width-len(r.cells)))...)
	}
	rest := records{sample: s.rows[len(sample):], rest: func() (record, error) { return record{}, io.EOF }}
	all := &records{sample: sample, rest: rest.next}
	b, err := newBuilder(all, '\t', n, o)
	if err != nil {
		return nil, err
	}
	b.dropEmpty = true
	for b.named && width > 1 && len(all.sample) > 0 && all.sample[0].bare {
		o.notify("the empty line %d below the column names is passed over", all.sample[0].line)
		all.sample = all.sample[1:]
	}
	return b.readAll(all)
}

func anyCell(rows []record, test func([]byte) bool) bool {
	return slices.ContainsFunc(rows, func(r record) bool { return slices.ContainsFunc(r.cells, test) })
}

func widest(rows []record) int {
	width := 0
	for _, r := range rows {
		width = max(width, len(r.cells))
	}
	return width
}

// readRows takes the raw text of the cells, from the first row that is not empty.
func (s *sheet) readRows(skip int) error {
	rows, err := s.Rows(s.name)
	if err != nil {
		return damaged(err)
	}
	defer rows.Close()
	for line := 1; rows.Next(); line++ {
		texts, err := rows.Columns()
		if err != nil {
			return damaged(err)
		}
		if line <= skip {
			continue
		}
		r := record{line: line, cells: make([][]byte, len(texts)), stored: make([]bool, len(texts))}
		for j, text := range texts {
			r.cells[j] = trim([]byte(text))
			if text == "" && s.isUncalculated(j, line) {
				return fmt.Errorf("cell %s: %w", cellName(j, line), errUncalculated)
			}
		}
		r.cells = r.cells[:filled(r.cells)]
		r.bare = len(r.cells) == 0
		if len(r.cells) == 1 && bytes.HasPrefix(r.cells[0], []byte("# ")) {
			r.comment = []byte{}
		}
		if len(s.rows) > 0 || !r.bare {
			s.rows = append(s.rows, r)
		}
	}
	if err := rows.Error(); err != nil {
		return damaged(err)
	}
	return nil
}

var errUncalculated = errors.New("the formula has no saved value; open the workbook in a spreadsheet and save it")

func cellName(j, line int) string {
	name, _ := excelize.CoordinatesToCellName(j+1, line) // the library has just read this cell
	return name
}

func (s *sheet) isUncalculated(j, line int) bool {
	formula, _ := s.GetCellFormula(s.name, cellName(j, line))
	kind, _ := s.GetCellType(s.name, cellName(j, line))
	return formula != "" && kind != excelize.CellTypeFormula // that type is text, here ""
}

// typeColumn marks the cells that are stored as numbers, and spells those that are shown as dates in one form.
func (s *sheet) typeColumn(j int, askTypes bool) error {
	var dated []int
	var moments []time.Time
	var form timeForm
	for i, r := range s.rows {
		days, ok := parseDecimal(r.cell(j), '.')
		if !ok {
			continue
		}
		if !askTypes && len(s.dateStyles) == 0 {
			r.stored[j] = true
			continue
		}
		place := cellName(j, r.line)
		isDate := false
		if len(s.dateStyles) > 0 && days >= 0 && days < 3e6 {
			style, err := s.GetCellStyle(s.name, place)
			if err != nil {
				return damaged(err)
			}
			isDate = s.dateStyles[style]
		}
		if isDate || askTypes {
			kind, err := s.GetCellType(s.name, place)
			if err != nil {
				return damaged(err)
			}
			if kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber {
				continue
			}
		}
		r.stored[j] = true
		if !isDate {
			continue
		}
		// The library rounds to seconds, so it is given only the day.
		const dayMilliseconds = 86400e3
		total := math.Round(days * dayMilliseconds)
		whole := math.Floor(total / dayMilliseconds)
		milliseconds := total - whole*dayMilliseconds
		day, err := excelize.ExcelDateToTime(whole, s.from1904)
		if err != nil {
			return fmt.Errorf("cell %s: %w", place, err)
		}
		dated = append(dated, i)
		moments = append(moments, day.Add(time.Duration(milliseconds)*time.Millisecond))
		form.date = form.date || whole > 0
		form.clock = form.clock || whole == 0 || milliseconds > 0
	}
	for k, label := range form.spell(moments) {
		s.rows[dated[k]].cells[j] = []byte(label)
	}
	return nil
}
