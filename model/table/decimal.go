package table

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// parseDecimal reads [sign] digits [mark digits] [exponent], rounded correctly. Fortran's D exponent is accepted.
// It exists because strconv.ParseFloat knows no decimal comma, accepts 0x10 and 1_0, and is most of the time of a load.
func parseDecimal(s []byte, mark byte) (float64, bool) {
	if len(s) == 0 {
		return 0, false
	}
	i, sign := 0, uint64(0)
	switch s[0] {
	case '-':
		i, sign = 1, 1<<63
	case '+':
		i = 1
	}
	start := i
	var mantissa uint64
	for ; i < len(s) && s[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(s[i]-'0')
	}
	digits, exponent := i-start, 0
	significant := digits
	if i < len(s) && s[i] == mark {
		i++
		start = i
		if mantissa == 0 && digits < 20 {
			for i < len(s) && s[i] == '0' {
				i++
			}
			significant = start - i
		}
		for ; i+8 <= len(s); i += 8 {
			value, ok := eightDigits(binary.LittleEndian.Uint64(s[i:]))
			if !ok {
				break
			}
			mantissa = mantissa*1e8 + value
		}
		for ; i < len(s) && s[i]-'0' <= 9; i++ {
			mantissa = mantissa*10 + uint64(s[i]-'0')
		}
		digits, significant, exponent = digits+i-start, significant+i-start, start-i
	}
	if digits == 0 {
		return 0, false
	}
	if i < len(s) {
		if letter := s[i] | 0x20; letter != 'e' && letter != 'd' {
			return 0, false
		}
		power, err := strconv.Atoi(string(s[i+1:]))
		if err != nil {
			return 0, false
		}
		exponent += max(-1<<40, min(power, 1<<40))
	}
	var magnitude float64
	switch {
	case significant > 19 || exponent < -27 || exponent > 27:
		value, err := strconv.ParseFloat(strings.Map(standardSpelling, string(s)), 64)
		return value, err == nil || errors.Is(err, strconv.ErrRange)
	case mantissa < 1<<53 && exponent <= 0 && exponent >= -22:
		magnitude = float64(int64(mantissa)) / powersOfTen[-exponent] // both exact, so one rounding
	case mantissa != 0:
		magnitude = scaleExactly(mantissa, exponent)
	}
	return math.Float64frombits(math.Float64bits(magnitude) | sign), true
}

func standardSpelling(r rune) rune {
	switch r {
	case ',':
		return '.'
	case 'd', 'D':
		return 'e'
	}
	return r
}

// eightDigits converts eight ASCII digits held in one word, first digit lowest, by pairing neighbours three times.
func eightDigits(word uint64) (uint64, bool) {
	const ones = 0x0101010101010101
	word ^= '0' * ones
	if (word|(word+0x76*ones))&(0x80*ones) != 0 {
		return 0, false
	}
	word = (word*10 + word>>8) & 0x00FF00FF00FF00FF
	word = (word*100 + word>>16) & 0x0000FFFF0000FFFF
	return (word*10000 + word>>32) & 0xFFFFFFFF, true
}

// scaleExactly is m 10^e = m 5^e 2^e for |e| <= 27, where 5^|e| fits a word. The leading 63 or 64 bits of the
// product or quotient, with the last set if any were lost, round to the same float as the exact value.
func scaleExactly(m uint64, e int) float64 {
	five := powersOfFive[max(e, -e)]
	shiftM, shiftFive := bits.LeadingZeros64(m), bits.LeadingZeros64(five)
	m, five = m<<shiftM, five<<shiftFive
	var leading, lost uint64
	if e >= 0 {
		leading, lost = bits.Mul64(m, five)
		e += 64 - shiftM - shiftFive
	} else {
		leading, lost = bits.Div64(m>>1, m<<63, five)
		e += shiftFive - shiftM - 63
	}
	halved := int64(leading>>1 | leading&1 | min(lost, 1))
	return float64(halved) * math.Float64frombits(uint64(1023+e+1)<<52)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

var powersOfFive = func() (p [28]uint64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = 5 * p[i-1]
	}
	return p
}()
