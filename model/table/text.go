package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The layout is found from a sample at the start of the file.
const (
	sampleLines = 300
	sampleBytes = 1 << 20
)

// record is one row of a file or a sheet, cut into cells.
type record struct {
	line    int
	cells   [][]byte
	bare    bool   // nothing but separators
	comment []byte // for a line that starts as a comment does, the text after the marker
}

// blank reports whether the record is a line without even a separator.
func (r record) blank() bool { return r.bare && len(r.cells) <= 1 }

func (r record) clone() record {
	r.cells = slices.Clone(r.cells)
	for j, cell := range r.cells {
		r.cells[j] = bytes.Clone(cell)
	}
	return r
}

// textReader cuts delimited text into records.
type textReader struct {
	lines     lineReader
	separator byte
	comments  bool
	cells     [][]byte
	// sampled counts the lines of the sample, and sampledBytes their bytes.
	sampled, sampledBytes int
}

// openText finds the separator and returns the sample's records. If live, it waits only until a row of data has come.
func openText(source io.Reader, o Options, n *notation, live bool) (*textReader, []record, error) {
	r := &textReader{lines: lineReader{source: source}, separator: o.separator(), comments: true}
	var lines, content, commented [][]byte
	for len(content) < sampleLines && (r.sampledBytes < sampleBytes || len(content) < 4) && r.sampledBytes < 4*MaxLineBytes {
		if live && !r.lines.ready() && endsInData(content, n) {
			break
		}
		line, err := r.lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		if bytes.IndexByte(line, 0) >= 0 {
			return nil, nil, errors.New("this is neither text (UTF-8, or UTF-16 with a byte-order mark) nor a known format of data")
		}
		if r.lines.number <= o.Skip {
			continue
		}
		line = bytes.Clone(line)
		if hint, ok := bytes.CutPrefix(bytes.Trim(line, `"`), []byte("sep=")); ok && len(hint) == 1 && len(lines) == 0 {
			if line = nil; r.separator == 0 {
				r.separator = hint[0]
			}
		}
		lines, r.sampledBytes = append(lines, line), r.sampledBytes+len(line)+1
		if _, ok := cutComment(line); ok {
			commented = append(commented, line)
		} else if len(bytes.Trim(line, " ")) > 0 {
			content = append(content, line)
		}
		if len(lines) > 100*sampleLines {
			break
		}
	}
	if len(content) == 1 && len(commented) > 0 && bytes.Equal(lines[0], content[0]) && !hasDigit(content[0]) {
		content, r.comments = append(content, commented...), false // every row's label starts with #
	}
	if len(content) > 0 && isJSON(bytes.Join(content[:min(2, len(content))], nil)) {
		return nil, nil, errors.New("this looks like JSON, which must be a whole file with no comments or other text around it")
	}
	if r.separator == 0 {
		if r.separator = findSeparator(content, n); r.separator == 0 && bytes.ContainsRune(bytes.Join(tailOf(content, hasDigit), nil), ',') {
			o.notify("read as one column; if the commas separate columns, give --separator ,")
			n.semicolon = true
		}
	}
	n.semicolon = n.semicolon || r.separator == ';'
	r.sampled, r.lines.replay = len(lines), lines
	r.lines.number -= len(lines)
	var sample []record
	for len(r.lines.replay) > 0 {
		r.cells = nil
		rec, err := r.next()
		if err != nil {
			return nil, nil, err
		}
		sample = append(sample, rec)
	}
	r.cells = nil
	return r, sample, nil
}

// endsInData reports whether the last line looks like a row: mostly numbers, or cut like the line above and not all words.
func endsInData(content [][]byte, n *notation) bool {
	if len(content) == 0 {
		return false
	}
	last := content[len(content)-1:]
	separator := findSeparator(last, n)
	cells, _ := split(nil, last[0], separator)
	var count tally
	for _, cell := range cells {
		count[n.kind(cell)]++
	}
	if count[number] > count[word] || count[number] > 0 && hasDigit(cells[0]) {
		return true
	}
	if len(content) == 1 {
		return false
	}
	above, _ := split(nil, content[len(content)-2], separator)
	return len(above) == len(cells) && (count[number] > 0 || count[word] == 0 && !slices.ContainsFunc(above, isLabelHole))
}

// next returns a record whose cells are valid until the following call.
func (r *textReader) next() (record, error) {
	line, err := r.lines.next()
	if err != nil {
		return record{}, err
	}
	rec := record{line: r.lines.number}
	if text, ok := cutComment(line); ok && r.comments {
		rec.comment = append([]byte{}, text...)
	}
	r.cells, err = split(r.cells[:0], line, r.separator)
	if errors.Is(err, errOpenQuote) && rec.comment == nil {
		if line, err = r.closeQuote(line); err == nil {
			r.cells, err = split(r.cells[:0], line, r.separator)
		}
		if err != nil {
			return rec, fmt.Errorf("line %d: %w", rec.line, err)
		}
	}
	if len(r.cells) > MaxColumns {
		return rec, fmt.Errorf("line %d has more than the limit of %d columns", rec.line, MaxColumns)
	}
	rec.cells = r.cells
	rec.bare = filled(rec.cells) == 0 && bytes.IndexByte(line, '"') < 0
	return rec, nil
}

// closeQuote joins lines until the quotation marks pair up.
func (r *textReader) closeQuote(line []byte) ([]byte, error) {
	joined := bytes.Clone(line)
	for marks := 1; marks%2 == 1; {
		more, err := r.lines.next()
		if errors.Is(err, io.EOF) || len(joined)-len(line) > MaxCellBytes {
			return nil, errOpenQuote
		} else if err != nil {
			return nil, err
		}
		joined = append(append(joined, '\n'), more...)
		marks += bytes.Count(more, []byte{'"'})
	}
	return joined, nil
}

// filled is the number of cells up to the last that is not empty.
func filled(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

// readText reads delimited text whose length in bytes is size, or 0 if that is not known.
func readText(source io.Reader, size int64, o Options) (*Table, error) {
	n := newNotation(o)
	r, sample, err := openText(source, o, n, false)
	if err != nil {
		return nil, err
	}
	b, sample, err := newBuilder(sample, r.separator, n, o)
	if err != nil {
		return nil, err
	}
	expected := r.sampled
	if size > int64(r.sampledBytes) {
		expected = int(1.05 * float64(size) * float64(r.sampled) / float64(r.sampledBytes))
	}
	b.reserve(expected)
	return b.readAll(sample, r.next)
}
