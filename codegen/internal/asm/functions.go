package asm

import (
	"math"

	"example.com/ensemble/model/expr"
)

const (
	signBit      = 1 << 63
	mantissaBits = 52
	exponentBias = 1023
	// ln2High has its low bits clear, so that its product with an exponent is exact.
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// apply computes one of the operations that a loop supports.
func (c *code) apply(op expr.Op, args []*value) *value {
	x, y := args[0], args[min(1, len(args)-1)]
	switch op {
	case expr.OpAdd:
		return c.plus(x, y)
	case expr.OpSub:
		return c.minus(x, y)
	case expr.OpMul:
		return c.times(x, y)
	case expr.OpDiv:
		return c.over(x, y)
	case expr.OpMax:
		return c.choose(x, equal, x, c.larger(x, y), x)
	case expr.OpLess:
		return c.choose(x, less, y, c.number(1), c.number(0))
	case expr.OpSelect:
		return c.choose(x, notEqual, c.number(0), y, args[2])
	case expr.OpNeg:
		return c.op("VXORPD", x, c.bits(signBit))
	case expr.OpSqrt:
		return c.op("VSQRTPD", x)
	case expr.OpExp:
		return c.exp(x)
	case expr.OpLog:
		return c.log(x)
	case expr.OpTanh:
		return c.tanh(x)
	case expr.OpAsinh:
		return c.asinh(x)
	case expr.OpSoftplus:
		return c.softplus(x)
	default:
		panic("asm: no instructions for " + op.String())
	}
}

// series is the sum of coefficient(n) x^n for n from 0 to the degree. Its even and odd terms are summed apart, which
// halves the wait for each multiplication.
func (c *code) series(x, squared *value, degree int, coefficient func(n int) float64) *value {
	var halves [2]*value
	for n := degree; n >= 0; n-- {
		term := c.number(coefficient(n))
		if halves[n%2] != nil {
			term = c.fma(halves[n%2], squared, term)
		}
		halves[n%2] = term
	}
	return c.fma(halves[1], x, halves[0])
}

// expParts returns q and a power of two such that exp(x) = power (1 + q), where q keeps its accuracy near zero.
func (c *code) expParts(x *value) (q, power *value) {
	x = c.smaller(c.number(expr.MaxExponent), c.larger(c.number(-expr.MaxExponent), x))
	// Adding this rounds to a whole number k, and leaves k's biased form in the low bits.
	rounder := c.number(3<<(mantissaBits-1) + exponentBias)
	rounded := c.fma(x, c.number(math.Log2E), rounder)
	k := c.minus(rounded, rounder)
	r := c.fma(k, c.number(-ln2Low), c.fma(k, c.number(-ln2High), x))
	squared := c.times(r, r)
	// |r| <= 0.35, so the first Taylor term left out, r^13 / 13!, is below 2e-16.
	tail := c.series(r, squared, 10, func(n int) float64 {
		factorial := 1
		for i := range n + 2 {
			factorial *= i + 1
		}
		return 1 / float64(factorial)
	})
	return c.fma(tail, squared, r), c.shift("VPSLLQ", rounded, mantissaBits)
}

func (c *code) exp(x *value) *value {
	q, power := c.expParts(x)
	return c.fma(q, power, power)
}

// tanh is e / (e + 2) with e = exp(2x) - 1.
func (c *code) tanh(x *value) *value {
	q, power := c.expParts(c.plus(x, x))
	e := c.fma(q, power, c.minus(power, c.number(1)))
	return c.over(e, c.plus(e, c.number(2)))
}

// logParts returns m between sqrt(1/2) and sqrt(2), and k + offset, where the positive, normal x is m 2^k.
func (c *code) logParts(x *value, offset float64) (m, k *value) {
	lowest := math.Float64bits(math.Sqrt2 / 2)
	moved := c.op("VPADDQ", x, c.bits(math.Float64bits(1)-lowest))
	m = c.op("VPADDQ", c.op("VANDPD", moved, c.bits(1<<mantissaBits-1)), c.bits(lowest))
	biased := c.op("VORPD", c.shift("VPSRLQ", moved, mantissaBits), c.number(1<<mantissaBits))
	return m, c.minus(biased, c.number(1<<mantissaBits+exponentBias-offset))
}

// logFrom is k log 2 + log((1 + s) / (1 - s)), for |s| <= 0.172.
func (c *code) logFrom(s, k *value) *value {
	z := c.times(s, s)
	ratio := c.series(z, c.times(z, z), 9, func(n int) float64 { return 2 / float64(2*n+1) })
	return c.fma(k, c.number(math.Ln2), c.times(ratio, s))
}

func (c *code) log(x *value) *value {
	const lift = 54 // makes any subnormal number normal
	zero, one, tiny := c.number(0), c.number(1), c.number(0x1p-1022)
	m, k := c.logParts(c.choose(x, less, tiny, c.times(x, c.number(1<<lift)), x), 0)
	k = c.choose(x, less, tiny, c.minus(k, c.number(lift)), k)
	result := c.finiteOnly(x, c.logFrom(c.over(c.minus(m, one), c.plus(m, one)), k))
	return c.choose(x, equal, zero, c.number(math.Inf(-1)), c.choose(x, less, zero, c.number(math.NaN()), result))
}

// finiteOnly is x where that is NaN or plus infinity, and otherwise the result.
func (c *code) finiteOnly(x, result *value) *value {
	return c.choose(x, less, c.number(math.Inf(1)), result, x)
}

// asinh is log(a + h) with a = |x| and h = sqrt(1 + a^2). For small a, the series' s is exactly a / (1 + h).
func (c *code) asinh(x *value) *value {
	one, half, small := c.number(1), c.number(0.5), c.number(0.35)
	a := c.op("VANDPD", x, c.bits(signBit-1))
	h := c.smaller(c.op("VSQRTPD", c.fma(a, a, one)), c.plus(a, one)) // the second serves where a^2 overflows
	m, k := c.logParts(c.fma(a, half, c.times(h, half)), 1)
	s := c.over(c.choose(a, less, small, a, c.minus(m, one)), c.plus(c.choose(a, less, small, h, m), one))
	return c.op("VORPD", c.finiteOnly(a, c.logFrom(s, k)), c.op("VANDPD", x, c.bits(signBit)))
}

// softplus is max(x, 0) + log(1 + u) with u = exp(-|x|). Where 1 + u exceeds sqrt(2), it is halved and k is 1.
func (c *code) softplus(x *value) *value {
	zero := c.number(0)
	u := c.exp(c.op("VORPD", x, c.bits(signBit)))
	k := c.choose(u, atLeast, c.number(math.Sqrt2-1), c.number(1), zero)
	s := c.over(c.minus(u, k), c.plus(c.plus(u, c.number(2)), k))
	return c.plus(c.larger(zero, x), c.logFrom(s, k))
}
