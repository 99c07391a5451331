package table

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
)

// parseDecimal reads [sign] digits [mark digits] [exponent]; Fortran's D exponent is accepted, and a mark of 0 admits
// no fraction. The cell is respelled because strconv.ParseFloat knows no decimal comma, and accepts Inf, 0x10 and 1_0.
func parseDecimal(cell []byte, mark byte) (float64, bool) {
	if value, ok := parseShortDecimal(cell, mark); ok {
		return value, true
	}
	plain := append(make([]byte, 0, 32), cell...)
	for i, c := range plain {
		switch {
		case c-'0' <= 9 || c == '-' || c == '+':
		case c == mark && mark != 0:
			plain[i] = '.'
		case c|0x20 == 'e' || c|0x20 == 'd':
			plain[i] = 'e'
		default:
			return 0, false
		}
	}
	if len(plain) == 0 {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(plain), 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseShortDecimal is the quick way for at most 15 digits with no exponent. They and the power of ten are exact in a
// float64, so their quotient is rounded correctly.
func parseShortDecimal(cell []byte, mark byte) (float64, bool) {
	sign := 1.0
	if len(cell) > 0 && cell[0] == '-' {
		sign = -1
		cell = cell[1:]
	}
	if len(cell) == 0 || len(cell) > 15 {
		return 0, false
	}
	var digits int64
	decimals := 0
	for i, c := range cell {
		switch {
		case c-'0' <= 9:
			digits = 10*digits + int64(c-'0')
		case c == mark && mark != 0 && decimals == 0 && i < len(cell)-1:
			decimals = len(cell) - 1 - i
		default:
			return 0, false
		}
	}
	return sign * float64(digits) / math.Pow10(decimals), true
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
	run := 0 // digits since the last gap
	gaps := 0
	whole, _, _ := bytes.Cut(cell, []byte{mark})
	for i, r := range string(whole) {
		switch {
		case r >= '0' && r <= '9':
			plain = append(plain, byte(r))
			run++
		case i == 0 && (r == '-' || r == '−'):
			plain = append(plain, '-')
		case i == 0 && r == '+':
		case strings.ContainsRune(" '’\u00a0\u202f", r) || grouped && (r == '.' || r == ','):
			if gaps == 0 && (run == 0 || run > 3 || plain[len(plain)-run] == '0') || gaps > 0 && run != 3 {
				return 0, false
			}
			run = 0
			gaps++
		default:
			return 0, false
		}
	}
	if gaps > 0 && run != 3 {
		return 0, false
	}
	return parseDecimal(append(plain, cell[len(whole):]...), mark)
}
