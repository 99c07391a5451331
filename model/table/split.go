package table

import (
	"bytes"
	"errors"
)

var (
	errOpenQuote  = errors.New("a quotation mark is never closed")
	errAfterQuote = errors.New("text follows a closing quotation mark")
)

// split appends the cells of a line, trimmed and unquoted; the separator ' ' stands for any run of spaces and tabs.
// It stops one cell past MaxColumns. After errAfterQuote the cells are complete, with that one left as written.
func split(cells [][]byte, line []byte, separator byte) ([][]byte, error) {
	var err error
	if separator == ' ' && bytes.IndexByte(line, '\t') >= 0 {
		line = bytes.ReplaceAll(line, []byte{'\t'}, []byte{' '})
	}
	for len(cells) <= MaxColumns {
		for len(line) > 0 && (line[0] == ' ' || line[0] == '\t' && separator != '\t') {
			line = line[1:]
		}
		if separator == ' ' && len(line) == 0 {
			break
		}
		quoted := 0
		if len(line) > 0 && line[0] == '"' {
			quoted = quotedLength(line)
			if quoted < 0 {
				return append(cells, line), errOpenQuote
			}
		}
		end := quoted + cellEnd(line[quoted:], separator)
		cell := trim(line[:end])
		if quoted > 0 && len(cell) == quoted {
			cell = trim(cell[1 : quoted-1])
			if bytes.IndexByte(cell, '"') >= 0 {
				cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
			}
		} else if quoted > 0 {
			err = errAfterQuote
		}
		cells = append(cells, cell)
		if end == len(line) {
			break
		}
		line = line[end+1:]
	}
	return cells, err
}

func cellEnd(line []byte, separator byte) int {
	end := bytes.IndexByte(line, separator)
	if end < 0 {
		end = len(line)
	}
	return end
}

// quotedLength is the length of the quoted text that starts the line, with both marks, or -1.
func quotedLength(line []byte) int {
	for i := 1; i < len(line); i++ {
		if line[i] == '"' {
			i++
			if i == len(line) || line[i] != '"' {
				return i
			}
		}
	}
	return -1
}

func trim(cell []byte) []byte {
	if len(cell) > 0 && cell[0]-'!' < 94 && cell[len(cell)-1]-'!' < 94 {
		return cell
	}
	return bytes.TrimSpace(cell)
}

// commentOf returns the text after a comment's marker, or nil if the line does not start with one.
func commentOf(line []byte) []byte {
	line = bytes.TrimLeft(line, " ")
	switch {
	case len(line) == 0:
	case line[0] == '#':
		end := bytes.IndexAny(line, ",;|\t ")
		if end < 0 {
			end = len(line)
		}
		if !isSheetError(line[:end]) {
			return line[1:]
		}
	case line[0] == '%':
		return line[1:]
	case bytes.HasPrefix(line, []byte("//")):
		return line[2:]
	case bytes.HasPrefix(line, []byte("```")) || string(line) == "\x1a":
		return []byte{}
	}
	return nil
}
