package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

type cellKind int

const (
	hole cellKind = iota
	number
	word
	numberOrCode // such as 1E1, which is ten among numbers and a well of a plate among words
)

// tally counts the cells of a column or a row by kind.
type tally [4]int

// numeric is the rule for a column's type: a quarter of numbers makes the words faults rather than labels.
func (t tally) numeric() bool {
	if t[number] == 0 {
		return t[numberOrCode] > 0 && t[word] == 0
	}
	return 3*(t[number]+t[numberOrCode]) >= t[word]
}

func (t tally) text() bool { return t[word] > 0 && !t.numeric() }

// kind classifies a cell under either decimal mark. Infinities and a ledger's negatives count as numbers, so that a
// column of them is refused, and not taken for labels.
func (n *notation) kind(cell []byte) cellKind {
	_, plain := parseDecimal(cell, '.')
	switch {
	case plain && isCode(cell):
		return numberOrCode
	case plain:
		return number
	case n.isHole(cell):
		return hole
	case marksOf(cell) != neitherMark || isInfinity(cell) || isLedgerNegative(cell):
		return number
	}
	return word
}

// isCode reports whether a number has nothing but digits and the letter of an exponent.
func isCode(number []byte) bool {
	letter := false
	for _, b := range number {
		if b < '0' { // a sign or a point
			return false
		}
		letter = letter || b > '9'
	}
	return letter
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
	return n.declared != nil && n.declared.HasText(string(cell))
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

func isInfinity(cell []byte) bool {
	cell = bytes.TrimLeft(cell, "+-")
	return bytes.EqualFold(cell, []byte("inf")) || bytes.EqualFold(cell, []byte("infinity")) || string(cell) == "∞"
}

// isLedgerNegative recognises (1.5) and 1.5-.
func isLedgerNegative(cell []byte) bool {
	digits, marked := bytes.CutSuffix(cell, []byte("-"))
	if n := len(cell); n > 2 && cell[0] == '(' && cell[n-1] == ')' {
		digits, marked = cell[1:n-1], true
	}
	return marked && isMarked(digits) && marksOf(digits) != neitherMark
}

// isSheetError recognises what a spreadsheet leaves in a failed cell, such as #DIV/0! or #NAME?.
func isSheetError(cell []byte) bool {
	if len(cell) < 4 || cell[0] != '#' || cell[1] < 'A' || cell[1] > 'Z' {
		return false
	}
	return bytes.HasPrefix(cell, []byte("#N/A")) ||
		!bytes.ContainsRune(cell, ' ') && bytes.ContainsAny(cell[len(cell)-1:], "!?")
}

func hasDigit(text []byte) bool {
	return slices.ContainsFunc(text, func(b byte) bool { return b-'0' <= 9 })
}

func startsWithDigit(text []byte) bool { return len(text) > 0 && text[0]-'0' <= 9 }

// isMarked reports whether a cell has a point or a comma.
func isMarked(cell []byte) bool {
	return bytes.IndexByte(cell, '.') >= 0 || bytes.IndexByte(cell, ',') >= 0
}

func notNumber(cell []byte) error {
	return fmt.Errorf("%s is not a number; correct it, declare it a hole with --missing, "+
		"or leave the column out with --columns", quote(cell))
}

func infinite(cell string) error {
	return fmt.Errorf("%s is infinite; correct it, or declare it a hole with --missing", quote([]byte(cell)))
}

// quote shows the start of a cell on one line.
func quote(cell []byte) string { return fmt.Sprintf("%.40q", cell) }
