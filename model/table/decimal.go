package table

import (
	"errors"
	"strconv"
)

// parseDecimal reads [sign] digits [mark digits] [exponent]; Fortran's D exponent is accepted. The cell is respelled
// because strconv.ParseFloat knows no decimal comma, and accepts Inf, 0x10 and 1_0.
func parseDecimal(cell []byte, mark byte) (float64, bool) {
	plain := append(make([]byte, 0, 32), cell...)
	for i, c := range plain {
		switch {
		case c-'0' <= 9 || c == '-' || c == '+':
		case c == mark && c > ' ':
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
