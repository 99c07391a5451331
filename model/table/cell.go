package table

import (
	"bytes"
	"fmt"
	"math"
	"strings"
)

type cellKind int

const (
	hole cellKind = iota
	number
	word
)

// notation says how a file spells numbers and holes.
type notation struct {
	mark       byte // the decimal mark, or 0 while only whole numbers have been seen
	grouped    bool // the other mark may separate thousands
	stated     bool // the user gave the mark
	semicolon  bool // the file is separated by semicolons, where 1,234 is by custom a fraction
	declared   Holes
	declares   bool
	infinities bool // are values, not errors
}

func newNotation(o Options) *notation {
	n := &notation{declared: NewHoles(o.Missing), declares: len(o.Missing) > 0, infinities: o.DeferFaults}
	if o.Decimal != "" {
		n.mark, n.grouped, n.stated = o.Decimal[0], true, true
	}
	return n
}

// isLabelHole lists the spellings of a hole that hold even in a text column, where "-" or "none" may be a category.
func isLabelHole(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "NaN", "nan", "N/A", "#N/A", "<NA>", "NULL", "null", "NaT", `\N`:
		return true
	}
	return false
}

func (n *notation) isDeclared(cell []byte) bool {
	return n.declares && n.declared.HasText(string(cell))
}

func (n *notation) isHole(cell []byte) bool {
	if isLabelHole(cell) || n.isDeclared(cell) {
		return true
	}
	if len(cell) > 8 || string(cell) == "Na" { // sodium
		return false
	}
	switch strings.ToLower(string(cell)) {
	case "na", "n/a", "n.a.", "#n/a", "#na", "#nv", "nan", "-nan", "+nan", "null", "(null)", "none", "nil", "missing",
		"?", ".", "..", "-", "--", "---", "–", "—", "1.#qnan", "-1.#ind":
		return true
	}
	return false
}

func isInfinity(cell string) bool {
	cell = strings.TrimLeft(cell, "+-")
	return strings.EqualFold(cell, "inf") || strings.EqualFold(cell, "infinity") || cell == "∞"
}

// isSheetError recognises what a spreadsheet leaves in a failed cell, such as #DIV/0! or #NAME?.
func isSheetError(cell []byte) bool {
	return len(cell) > 3 && cell[0] == '#' && cell[1] >= 'A' && cell[1] <= 'Z' &&
		(bytes.HasPrefix(cell, []byte("#N/A")) || !bytes.ContainsRune(cell, ' ') && bytes.ContainsAny(cell[len(cell)-1:], "!?"))
}

// kind classifies a cell under either decimal mark.
func (n *notation) kind(cell []byte) cellKind {
	if _, ok := parseDecimal(cell, '.'); ok {
		return number
	}
	if n.isHole(cell) {
		return hole
	}
	if point, comma := readings(cell); point || comma || len(cell) < 10 && isInfinity(string(cell)) || isLedgerNegative(cell) {
		return number
	}
	return word
}

// isLedgerNegative recognises (1.5) and 1.5-. They count as numbers so that a column of them is refused, and not
// taken for labels.
func isLedgerNegative(cell []byte) bool {
	digits, marked := bytes.CutSuffix(cell, []byte("-"))
	if n := len(cell); n > 2 && cell[0] == '(' && cell[n-1] == ')' {
		digits, marked = cell[1:n-1], true
	}
	if !marked || !bytes.ContainsAny(digits, ".,") {
		return false
	}
	point, comma := readings(digits)
	return point || comma
}

// readings tells whether a cell is a number if the decimal mark is a point, and if it is a comma.
func readings(cell []byte) (point, comma bool) {
	_, point = parseTypeset(cell, '.', true)
	_, comma = parseTypeset(cell, ',', true)
	return point, comma
}

// parseTypeset also accepts a typographic minus and thousands in groups of three, set off by a space,
// an apostrophe or, if grouped, the other mark.
func parseTypeset(cell []byte, mark byte, grouped bool) (float64, bool) {
	if value, ok := parseDecimal(cell, mark); ok {
		return value, true
	}
	if len(cell) == 0 || len(cell) > 40 || cell[len(cell)-1]-'0' > 9 {
		return 0, false
	}
	var buffer [40]byte
	plain := buffer[:0]
	run, groups := 0, 0 // digits since the last gap, and gaps so far
	whole, _, _ := bytes.Cut(cell, []byte{mark})
	for i, r := range string(whole) {
		switch {
		case r >= '0' && r <= '9':
			plain, run = append(plain, byte(r)), run+1
		case i == 0 && (r == '-' || r == '−'):
			plain = append(plain, '-')
		case i == 0 && r == '+':
		case strings.ContainsRune(" '’\u00a0\u202f", r) || grouped && (r == '.' || r == ','):
			if groups == 0 && (run == 0 || run > 3 || plain[len(plain)-run] == '0') || groups > 0 && run != 3 {
				return 0, false
			}
			run, groups = 0, groups+1
		default:
			return 0, false
		}
	}
	if groups > 0 && run != 3 {
		return 0, false
	}
	return parseDecimal(append(plain, cell[len(whole):]...), mark)
}

// learnMark settles the decimal mark by the majority of the cells that can be read in one way only.
func (n *notation) learnMark(cells [][]byte) {
	if n.mark != 0 {
		return
	}
	points, commas, both := 0, 0, false
	for _, cell := range cells {
		switch point, comma := readings(cell); {
		case point && !comma:
			points++
		case comma && !point:
			commas++
			both = both || bytes.ContainsRune(cell, '.')
		}
	}
	if commas > points {
		n.mark, n.grouped = ',', both && points == 0
	} else if points > 0 {
		n.mark, n.grouped = '.', !n.semicolon && commas == 0
	}
}

// value reads a cell of a numeric column; a hole is NaN.
func (n *notation) value(cell []byte) (float64, error) {
	value, ok := parseDecimal(cell, max(n.mark, 1))
	if !ok {
		if n.isHole(cell) {
			return math.NaN(), nil
		}
		var err error
		if value, err = n.unusualValue(cell); err != nil {
			return 0, err
		}
	}
	if n.declared.HasValue(value) {
		return math.NaN(), nil
	}
	if math.IsInf(value, 0) && !n.infinities {
		return 0, infinite(string(cell))
	}
	return value, nil
}

func (n *notation) unusualValue(cell []byte) (float64, error) {
	if isInfinity(string(cell)) {
		return math.Inf(1 - 2*bytes.Count(cell, []byte("-"))), nil
	}
	if n.kind(cell) == word {
		return 0, notNumber(cell)
	}
	if isLedgerNegative(cell) {
		return 0, fmt.Errorf("%s may be a negative number; save those with a leading minus, or leave the column out with --columns", quote(cell))
	}
	if n.learnMark([][]byte{cell}); n.mark == 0 {
		switch comma := bytes.ContainsRune(cell, ','); {
		case comma && !n.semicolon:
			return 0, fmt.Errorf("the comma in %s may mark decimals or thousands; give --decimal , or --decimal . to say which", quote(cell))
		case comma:
			n.mark = ','
		case bytes.ContainsRune(cell, '.'):
			n.mark = '.'
		}
	}
	if value, ok := parseTypeset(cell, max(n.mark, 1), n.grouped); ok {
		return value, nil
	}
	if point, comma := readings(cell); point != comma && !n.stated { // it has only one reading, whatever the other cells use
		mark := byte('.')
		if comma {
			mark = ','
		}
		n.grouped = n.grouped && mark == n.mark
		value, _ := parseTypeset(cell, mark, true)
		return value, nil
	}
	return 0, fmt.Errorf("%s does not fit the file's decimal mark %q; if thousands are marked, give --decimal", quote(cell), string(n.mark))
}

func notNumber(cell []byte) error {
	return fmt.Errorf("%s is not a number; correct it, declare it a hole with --missing, or leave the column out with --columns", quote(cell))
}

func infinite(cell string) error {
	return fmt.Errorf("%s is infinite; correct it, or declare it a hole with --missing", quote([]byte(cell)))
}

// quote shows the start of a cell on one line.
func quote(cell []byte) string { return fmt.Sprintf("%.40q", cell) }

// tally counts the cells of a column or a row by kind.
type tally [3]int

// numeric is the rule for a column's type: a quarter of numbers makes the words faults rather than labels.
func (t tally) numeric() bool { return t[number] > 0 && 3*t[number] >= t[word] }
