package table

import (
	"bytes"
	"slices"
)

// splitScore says how well a separator cuts lines into numbers.
type splitScore struct {
	digits int // in the cells that are numbers
	words  int
	cut    int // lines with more than one cell
}

func scoreSplit(lines [][]byte, separator byte, n *notation) splitScore {
	var score splitScore
	var cells [][]byte
	for _, line := range lines {
		if separator != ' ' && bytes.IndexByte(line, separator) < 0 {
			continue
		}
		cells, _ = split(cells[:0], line, separator)
		if len(cells) > 1 {
			score.cut++
		}
		for _, cell := range cells {
			switch kind := n.kind(cell); {
			case kind == hole:
			case kind == word || cell[len(cell)-1] == ',': // that comma is a separator
				score.words++
			default:
				score.digits += len(cell) - bytes.Count(cell, []byte{','})
			}
		}
	}
	return score
}

// findSeparator picks, of the characters that cut at least half the lines, the one that leaves the most digits in
// numbers. Spaces are common inside cells, so they must also leave fewer words. It returns 0 for a single column.
func findSeparator(lines [][]byte, n *notation) byte {
	body := bodyOf(lines, hasDigit)
	wider := body // in a short file, one faulty row must not decide
	if len(body) < 3 {
		wider = lines[max(0, len(lines)-3):]
	}
	candidates := []byte("\t;|")
	if n.mark != ',' || bytes.ContainsRune(bytes.Join(body, nil), '"') {
		candidates = append(candidates, ',')
	}
	var separator byte
	digits := -1
	for _, candidate := range candidates {
		score := scoreSplit(wider, candidate, n)
		if score.cut > 0 && 2*score.cut >= len(wider) && score.digits > digits {
			separator = candidate
			digits = score.digits
		}
	}
	spaces := scoreSplit(body, ' ', n)
	best := scoreSplit(body, separator, n)
	switch {
	case spaces.digits > best.digits && 2*spaces.cut >= len(body) && (separator == 0 || spaces.words < best.words):
		return ' '
	case separator == ',' && n.mark != '.' && isDecimalCommaColumn(lines, n):
		return 0
	}
	return separator
}

// isDecimalCommaColumn tells lines such as 3,6 from two columns of whole numbers: there is a single name above them,
// or a zero stands where a whole number has none, as in 3,05 and -0,5.
func isDecimalCommaColumn(lines [][]byte, n *notation) bool {
	var numbers, zeros bool
	for _, line := range slices.Backward(lines) {
		line = trim(line)
		_, fraction, cut := bytes.Cut(line, []byte{','})
		if _, ok := parseDecimal(line, ','); ok && (!cut || len(fraction) > 0) {
			numbers = true
			zeros = zeros || len(fraction) > 1 && fraction[0] == '0' || bytes.HasPrefix(line, []byte("-0,"))
		} else if !n.isHole(line) {
			names, _ := split(nil, line, ',')
			return numbers && len(names) == 1
		}
	}
	return zeros
}
