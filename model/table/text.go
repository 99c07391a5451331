package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Delimited text is read by these rules, which docs/data.md gives in full:
//
//  1. The separator is the character that cuts the most digits into numbers (separator.go).
//  2. The last rows of a sample show what data look like (shape.go).
//  3. The header is the row of words above the first such row (header.go), and totals end a table (footer.go).
//  4. A column is numeric if a quarter of its values are numbers (cell.go).
//  5. A number that can be read in two ways follows the file's other numbers, or is refused (notation.go).

// The size of the sample at the start of a file.
const (
	sampleLines = 300
	sampleBytes = 1 << 20
)

// textReader cuts delimited text into records.
type textReader struct {
	lines     lineReader
	separator byte
	cells     [][]byte
	// sampled counts the lines of the sample, and sampledBytes their bytes.
	sampled, sampledBytes int
}

// openText finds the separator and reads the sample's records. If live, it waits only until a row of data has come.
func openText(source io.Reader, o Options, n *notation, live bool) (*textReader, *records, error) {
	r := &textReader{lines: lineReader{source: source}, separator: o.separator()}
	lines, err := r.readSample(o.Skip, n, live)
	if err != nil {
		return nil, nil, err
	}
	content := contentOf(lines)
	if isJSON(bytes.Join(content[:min(2, len(content))], nil)) {
		return nil, nil, errors.New("this looks like JSON, which must be a whole file with no other text around it")
	}
	if r.separator == 0 {
		r.separator = findSeparator(content, n)
	}
	n.commaByCustom = r.separator == ';'
	if r.separator == 0 && bytes.ContainsRune(bytes.Join(bodyOf(content, hasDigit), nil), ',') {
		o.notify("read as one column; if the commas separate columns, give --separator ,")
		n.commaByCustom = true
	}
	r.sampled = len(lines)
	r.lines.replay = lines
	r.lines.number -= len(lines)
	all := &records{rest: r.next}
	for len(r.lines.replay) > 0 {
		rec, err := r.next()
		if err != nil {
			return nil, nil, err
		}
		all.sample = append(all.sample, rec)
		r.cells = nil
	}
	return r, all, nil
}

// readSample returns the first lines after those to skip. Comments and blank lines count for little.
func (r *textReader) readSample(skip int, n *notation, live bool) ([][]byte, error) {
	var lines [][]byte
	for rows := 0; rows < sampleLines && len(lines) < 100*sampleLines; {
		if r.sampledBytes >= sampleBytes && rows >= 4 || r.sampledBytes >= 4*MaxLineBytes {
			break
		}
		if live && !r.lines.ready() && endsInData(contentOf(lines), n) {
			break
		}
		line, err := r.lines.next()
		switch {
		case errors.Is(err, io.EOF):
			return lines, nil
		case err != nil:
			return nil, err
		case bytes.IndexByte(line, 0) >= 0:
			return nil, fmt.Errorf("line %d has a NUL byte, so this is neither text nor a known format of data "+
				"(UTF-16 needs a byte-order mark)", r.lines.number)
		case r.lines.number <= skip:
			continue
		}
		if hint, ok := bytes.CutPrefix(bytes.Trim(line, `"`), []byte("sep=")); ok && len(hint) == 1 && len(lines) == 0 {
			if r.separator == 0 { // Excel's own way to name the separator
				r.separator = hint[0]
			}
			line = nil
		}
		lines = append(lines, bytes.Clone(line))
		r.sampledBytes += len(line) + 1
		if commentOf(line) == nil && !isBlank(line) {
			rows++
		}
	}
	return lines, nil
}

func isBlank(line []byte) bool { return len(bytes.Trim(line, " ")) == 0 }

func contentOf(lines [][]byte) [][]byte {
	return withoutComments(slices.DeleteFunc(slices.Clone(lines), isBlank), commentOf)
}

// withoutComments leaves out the lines that start as comments do. But if all lines after the first do so with no space
// after the marker, they are rows under a header, with labels such as #1.
func withoutComments[T any](lines []T, commentOf func(T) []byte) []T {
	unmarked := func(line T) bool { return commentOf(line) == nil }
	first := slices.IndexFunc(lines, unmarked)
	if first >= 0 && !slices.ContainsFunc(lines[first+1:], func(line T) bool { return !mayBeLabel(commentOf(line)) }) {
		return lines[first:]
	}
	return slices.DeleteFunc(lines, func(line T) bool { return !unmarked(line) })
}

// mayBeLabel is given the text after a comment's marker, and reports whether it follows with no space between.
func mayBeLabel(comment []byte) bool {
	return len(comment) > 0 && comment[0] != ' ' && comment[0] != '\t'
}

// endsInData reports whether the last line looks like a row: it is mostly numbers, or it is cut like the line above and
// is not all words.
func endsInData(lines [][]byte, n *notation) bool {
	if len(lines) == 0 {
		return false
	}
	last := lines[len(lines)-1:]
	separator := findSeparator(last, n)
	cells, _ := split(nil, last[0], separator)
	var count tally
	for _, cell := range cells {
		count[n.kind(cell)]++
	}
	numbers := count[number] + count[numberOrCode]
	if numbers > count[word] || numbers > 0 && hasDigit(cells[0]) {
		return true
	}
	if len(lines) == 1 {
		return false
	}
	above, _ := split(nil, lines[len(lines)-2], separator)
	return len(above) == len(cells) && (numbers > 0 || count[word] == 0 && !slices.ContainsFunc(above, isLabelHole))
}

// next returns a record whose cells are valid until the following call.
func (r *textReader) next() (record, error) {
	line, err := r.lines.next()
	if err != nil {
		return record{}, err
	}
	rec := record{line: r.lines.number, comment: commentOf(line), quoted: bytes.HasPrefix(line, []byte(`"`))}
	r.cells, err = split(r.cells[:0], line, r.separator)
	if errors.Is(err, errOpenQuote) && rec.comment == nil {
		line, err = r.closeQuote(line)
		if err == nil {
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

// readText reads delimited text whose length in bytes is size, or 0 if that is not known.
func readText(source io.Reader, size int64, o Options) (*Table, error) {
	n := newNotation(o)
	r, all, err := openText(source, o, n, false)
	if err != nil {
		return nil, err
	}
	b, err := newBuilder(all, r.separator, n, o)
	if err != nil {
		return nil, err
	}
	expected := r.sampled
	if size > int64(r.sampledBytes) {
		expected = int(1.05 * float64(size) * float64(r.sampled) / float64(r.sampledBytes))
	}
	if err := b.reserve(expected); err != nil {
		return nil, err
	}
	return b.readAll(all)
}
