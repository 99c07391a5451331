package expr

import (
	"math"
)

// Add is e + y.
func (e *Expr) Add(y *Expr) *Expr { return elementwise(OpAdd, e, y) }

// Sub is e - y.
func (e *Expr) Sub(y *Expr) *Expr { return elementwise(OpSub, e, y) }

// Mul is e * y, element by element.
func (e *Expr) Mul(y *Expr) *Expr { return elementwise(OpMul, e, y) }

// Div is e / y.
func (e *Expr) Div(y *Expr) *Expr { return elementwise(OpDiv, e, y) }

// Max is the larger of e and y.
func (e *Expr) Max(y *Expr) *Expr { return elementwise(OpMax, e, y) }

// Min is the smaller of e and y.
func (e *Expr) Min(y *Expr) *Expr { return e.Neg().Max(y.Neg()).Neg() }

// Less is 1 where e < y, else 0.
func (e *Expr) Less(y *Expr) *Expr { return elementwise(OpLess, e, y) }

// Equal is 1 where e equals y, else 0.
func (e *Expr) Equal(y *Expr) *Expr { return e.Less(y).Add(y.Less(e)).Neg().Plus(1) }

// Select is yes where e is not 0, else no. What is not chosen may be NaN.
func (e *Expr) Select(yes, no *Expr) *Expr { return elementwise(OpSelect, e, yes, no) }

// Plus is e + c.
func (e *Expr) Plus(c float64) *Expr { return e.Add(e.builder.Const(c)) }

// Times is c e.
func (e *Expr) Times(c float64) *Expr { return e.Mul(e.builder.Const(c)) }

// AtLeast is the larger of e and c.
func (e *Expr) AtLeast(c float64) *Expr { return e.Max(e.builder.Const(c)) }

// Neg is -e.
func (e *Expr) Neg() *Expr { return elementwise(OpNeg, e) }

// Square is e * e.
func (e *Expr) Square() *Expr { return e.Mul(e) }

// Reciprocal is 1 / e.
func (e *Expr) Reciprocal() *Expr { return e.builder.Const(1).Div(e) }

// Sqrt is the square root.
func (e *Expr) Sqrt() *Expr { return elementwise(OpSqrt, e) }

// Exp is the exponential, saturating at [MaxExponent].
func (e *Expr) Exp() *Expr { return elementwise(OpExp, e) }

// Log is the natural logarithm.
func (e *Expr) Log() *Expr { return elementwise(OpLog, e) }

// Tanh is the hyperbolic tangent.
func (e *Expr) Tanh() *Expr { return elementwise(OpTanh, e) }

// Asinh is the inverse hyperbolic sine.
func (e *Expr) Asinh() *Expr { return elementwise(OpAsinh, e) }

// Softplus is log(1 + exp(e)).
func (e *Expr) Softplus() *Expr { return elementwise(OpSoftplus, e) }

// NormalCDF is the standard normal distribution function.
func (e *Expr) NormalCDF() *Expr { return elementwise(OpNormalCDF, e) }

// NormalDensity is the standard normal density.
func (e *Expr) NormalDensity() *Expr {
	return e.Square().Times(-0.5).Exp().Times(1 / math.Sqrt(2*math.Pi))
}

// LogGamma is the logarithm of the gamma function.
func (e *Expr) LogGamma() *Expr { return elementwise(OpLogGamma, e) }

// Zero is the constant zero of e's size.
func (e *Expr) Zero() *Expr { return e.builder.Fill(0, e.size) }

// Frozen is e with no derivative.
func (e *Expr) Frozen() *Expr { return withDerivativeOf(e, e.Zero()) }

// withDerivativeOf is value, differentiated as if it were standIn. It states a derivative in a cheaper form.
func withDerivativeOf(value, standIn *Expr) *Expr {
	if value.op == OpConst {
		return value
	}
	require(value.size == standIn.size, opProxy, value.size, standIn.size)
	return value.builder.intern(Expr{op: opProxy, args: []*Expr{value, standIn}, size: value.size, perRow: value.perRow})
}

func elementwise(op Op, args ...*Expr) *Expr {
	made := Expr{op: op, args: args}
	for _, a := range args {
		made.size, made.perRow = max(made.size, a.size), made.perRow || a.perRow
	}
	for i, a := range args {
		require(a.size == made.size || a.size == 1, op, a.size, made.size)
		args[i] = a.Tile(made.size / a.size)
	}
	if (op == OpAdd || op == OpMul) && args[0].id > args[1].id {
		args[0], args[1] = args[1], args[0]
	}
	for _, simplify := range [...]func(Op, []*Expr) *Expr{foldConstants, dropIdentity, joinFactors, joinDisjoint, beforeBroadcast} {
		if simpler := simplify(op, args); simpler != nil {
			return simpler
		}
	}
	return args[0].builder.intern(made)
}
