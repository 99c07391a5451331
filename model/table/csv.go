package table

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"strconv"
	"strings"
)

// WriteCSV writes a table with a header row. Numbers are the shortest that read back exactly, and holes are empty.
func WriteCSV(w io.Writer, t *Table) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var row []byte
	for i, rows := -1, t.Rows(); i < rows; i++ { // row -1 is the header
		row = row[:0]
		for j := range t.Columns {
			switch column := &t.Columns[j]; {
			case i < 0:
				row = appendText(row, column.Name)
			case column.Numeric():
				row = appendNumber(row, column.Values[i])
			default:
				row = appendText(row, column.Text[i])
			}
			row = append(row, ',')
		}
		if len(row) == len(t.Columns) { // readers drop a blank line, or bare commas at the end of a file
			row = append([]byte(`""`), row...)
		}
		row = append(bytes.TrimSuffix(row, []byte(",")), '\n')
		if _, err := out.Write(row); err != nil {
			return err
		}
	}
	return out.Flush()
}

func appendNumber(b []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return b
	case size >= 1e-4 && size < 1e16:
		return strconv.AppendFloat(b, v, 'f', -1, 64)
	}
	return strconv.AppendFloat(b, v, 'g', -1, 64)
}

// formulaStarts are the characters that make a spreadsheet run a cell. An apostrophe before them keeps it text.
const formulaStarts = "=+-@"

func appendText(b []byte, text string) []byte {
	if lead := strings.TrimSpace(text); lead != "" && strings.IndexByte(formulaStarts, lead[0]) >= 0 {
		if _, isNumber := parseDecimal([]byte(text), '.'); !isNumber {
			text = "'" + text
		}
	}
	if !strings.ContainsAny(text, ",;|\t\"\r\n") && (text == "" || strings.IndexByte("#%/`", text[0]) < 0) {
		return append(b, text...)
	}
	return append(append(append(b, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// unguard removes the apostrophe that appendText adds.
func unguard(cell []byte) []byte {
	if len(cell) > 1 && cell[0] == '\'' && strings.IndexByte(formulaStarts, cell[1]) >= 0 {
		return cell[1:]
	}
	return cell
}
