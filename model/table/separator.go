package table

import (
	"bytes"
	"slices"
)

// tailOf picks the items most likely to be data rather than a title or a header: the last few that hold a digit.
func tailOf[T any](items []T, hasDigit func(T) bool) []T {
	var tail []T
	for i := len(items) - 1; i >= 0 && len(tail) < 40; i-- {
		if hasDigit(items[i]) {
			tail = append(tail, items[i])
		}
	}
	if len(tail) == 0 {
		tail = slices.Clone(items[max(0, len(items)-40):])
		slices.Reverse(tail)
	}
	return tail[:(len(tail)+1)/2]
}

func hasDigit(text []byte) bool {
	return slices.ContainsFunc(text, func(b byte) bool { return b-'0' <= 9 })
}

// splitScore says how well a separator cuts lines into numbers.
type splitScore struct {
	cells  tally
	digits int // in the cells that are numbers
	cut    int // lines with more than one cell
}

func scoreSplit(lines [][]byte, separator byte, n *notation) splitScore {
	var score splitScore
	var cells [][]byte
	for _, line := range lines {
		if separator != ' ' && bytes.IndexByte(line, separator) < 0 {
			continue
		}
		if cells, _ = split(cells[:0], line, separator); len(cells) > 1 {
			score.cut++
		}
		for _, cell := range cells {
			kind := n.kind(cell)
			if kind == number && cell[len(cell)-1] == ',' { // that comma is a separator
				kind = word
			}
			score.cells[kind]++
			if kind == number {
				score.digits += len(cell) - bytes.Count(cell, []byte{','})
			}
		}
	}
	return score
}

// findSeparator picks, of the characters that cut most lines, the one that leaves the most digits in numbers.
// Spaces are common inside cells, so they must also leave fewer words. It returns 0 for a single column.
func findSeparator(content [][]byte, n *notation) byte {
	tail := tailOf(content, hasDigit)
	wider := tail // in a short file, one faulty row must not decide
	if len(tail) < 3 {
		wider = content[max(0, len(content)-3):]
	}
	var separator byte
	var best splitScore
	for _, candidate := range []byte("\t;|,") {
		score := scoreSplit(wider, candidate, n)
		if candidate == ',' && n.mark == ',' && !bytes.ContainsRune(bytes.Join(tail, nil), '"') {
			continue
		}
		if score.cut > 0 && 2*score.cut >= len(wider) && (separator == 0 || score.digits > best.digits) {
			separator, best = candidate, score
		}
	}
	spaces := scoreSplit(tail, ' ', n)
	if separator != 0 {
		best = scoreSplit(tail, separator, n)
	}
	if spaces.digits > 0 && 2*spaces.cut >= len(tail) &&
		(separator == 0 || spaces.digits > best.digits && spaces.cells[word] < best.cells[word]) {
		return ' '
	}
	if separator == ',' && isDecimalCommaColumn(content, n) {
		return 0
	}
	return separator
}

// isDecimalCommaColumn tells lines such as 3,6 from two columns of whole numbers: there is a single name above them,
// or a zero stands where a whole number has none, as in 3,05 and -0,5.
func isDecimalCommaColumn(content [][]byte, n *notation) bool {
	evidence, seen := false, false
	for _, line := range slices.Backward(content) {
		line = trim(line)
		_, fraction, cut := bytes.Cut(line, []byte{','})
		if _, ok := parseDecimal(line, ','); ok && (!cut || len(fraction) > 0) {
			seen = true
			evidence = evidence || len(fraction) > 1 && fraction[0] == '0' || bytes.HasPrefix(line, []byte("-0,"))
		} else if !n.isHole(line) {
			cells, _ := split(nil, line, ',')
			return seen && len(cells) == 1 && n.mark != '.'
		}
	}
	return evidence && n.mark != '.'
}
