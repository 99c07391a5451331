package table

import (
	"bytes"
	"fmt"
	"math"

	"example.com/ensemble/model/frame"
)

// notation says how a file spells numbers and holes. The rule for numbers is that a cell which can be read in one way
// only is read so, and that one such as 1,234 follows the file's other cells or else is refused.
type notation struct {
	mark      byte // the decimal mark, or 0 while nothing has shown it
	thousands bool // the other mark is known to separate thousands
	stated    bool // the user gave the mark
	// commaByCustom makes 1,234 a fraction when nothing shows the mark, as it is between semicolons.
	commaByCustom bool
	keepInfinite  bool
	declared      *frame.Holes // nil if none are declared
}

func newNotation(o Options) *notation {
	n := &notation{keepInfinite: o.DeferFaults}
	if len(o.Missing) > 0 {
		n.declared = new(frame.NewHoles(o.Missing))
	}
	if o.Decimal != "" {
		n.mark = o.Decimal[0]
		n.thousands = true
		n.stated = true
	}
	return n
}

// marks is the set of decimal marks under which a cell is a number.
type marks int

const (
	neitherMark marks = iota
	pointOnly
	commaOnly
	eitherMark
)

func marksOf(cell []byte) marks {
	found := neitherMark
	if _, ok := parseTypeset(cell, '.', true); ok {
		found |= pointOnly
	}
	if _, ok := parseTypeset(cell, ',', true); ok {
		found |= commaOnly
	}
	return found
}

// learnMark settles the decimal mark by the majority of the cells that can be read in one way only. If they all agree,
// a comma beside a decimal point separates thousands. A point beside a decimal comma must be seen to, as in 1.234,5.
func (n *notation) learnMark(cells [][]byte) {
	if n.mark != 0 {
		return
	}
	var votes [eitherMark + 1]int
	pointsGroup := false
	for _, cell := range cells {
		found := marksOf(cell)
		votes[found]++
		pointsGroup = pointsGroup || found == commaOnly && bytes.ContainsRune(cell, '.')
	}
	switch {
	case votes[commaOnly] > votes[pointOnly]:
		n.mark = ','
		n.thousands = pointsGroup && votes[pointOnly] == 0
	case votes[pointOnly] > 0:
		n.mark = '.'
		n.thousands = !n.commaByCustom && votes[commaOnly] == 0
	}
}

// mayBeThousands returns a cell of a column such as 987, 1,360, 1,292, whose marked cells only custom or other columns
// would make fractions. It returns nil for any other column.
func (n *notation) mayBeThousands(column [][]byte) []byte {
	if n.stated || !n.commaByCustom && n.mark != ',' {
		return nil
	}
	var doubtful []byte
	hundreds := false
	for _, cell := range column {
		switch found := marksOf(cell); {
		case !isMarked(cell):
			value, _ := parseDecimal(cell, '.')
			hundreds = hundreds || value >= 100 && value < 999
		case found == pointOnly || found == commaOnly:
			return nil
		case found == eitherMark && (n.mark == 0 || bytes.IndexByte(cell, n.mark) >= 0):
			doubtful = cell
		}
	}
	if !hundreds {
		return nil
	}
	return doubtful
}

// value reads a cell of a numeric column; a hole is NaN. A number that a sheet stores has a point in any language.
func (n *notation) value(cell []byte, stored bool) (float64, error) {
	mark := n.mark
	if stored {
		mark = '.'
	}
	value, ok := parseDecimal(cell, mark)
	if !ok {
		var err error
		if value, err = n.unusualValue(cell); err != nil {
			return 0, err
		}
	}
	switch {
	case n.declared != nil && n.declared.HasValue(value):
		return math.NaN(), nil
	case math.IsInf(value, 0) && !n.keepInfinite:
		return 0, infinite(string(cell))
	}
	return value, nil
}

// unusualValue reads a cell that is not a plain decimal with the file's mark.
func (n *notation) unusualValue(cell []byte) (float64, error) {
	if n.isHole(cell) {
		return math.NaN(), nil
	}
	found := marksOf(cell)
	switch {
	case isInfinity(cell):
		return math.Inf(1 - 2*bytes.Count(cell, []byte("-"))), nil
	case isLedgerNegative(cell):
		return 0, fmt.Errorf("%s may be a negative number; save those with a leading minus, "+
			"or leave the column out with --columns", quote(cell))
	case found == neitherMark:
		return 0, notNumber(cell)
	case found != eitherMark && !n.stated:
		n.learnMark([][]byte{cell})
		mark := byte('.')
		if found == commaOnly {
			mark = ','
		}
		n.thousands = n.thousands && mark == n.mark
		value, _ := parseTypeset(cell, mark, true)
		return value, nil
	case n.mark == 0 && isMarked(cell):
		mark := cell[bytes.IndexAny(cell, ".,")]
		if mark == ',' && !n.commaByCustom {
			return 0, doubtfulMark(cell)
		}
		n.mark = mark
	}
	if value, ok := parseTypeset(cell, n.mark, n.thousands); ok {
		return value, nil
	}
	return 0, fmt.Errorf("%s does not fit the file's decimal mark %q; if thousands are marked, give --decimal",
		quote(cell), string(n.mark))
}

func doubtfulMark(cell []byte) error {
	return fmt.Errorf("the mark in %s may set off decimals or thousands; "+
		"give --decimal , or --decimal . to name the decimal mark", quote(cell))
}
