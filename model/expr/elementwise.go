package expr

import (
	"math"
	"slices"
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
func (e *Expr) Frozen() *Expr { return WithDerivativeOf(e, e.Zero()) }

// WithDerivativeOf is value, differentiated as if it were standIn. It states a derivative in a cheaper form.
func WithDerivativeOf(value, standIn *Expr) *Expr {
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
	for _, simplify := range [...]func(Op, []*Expr) *Expr{foldConstants, dropIdentity, beforeBroadcast} {
		if simpler := simplify(op, args); simpler != nil {
			return simpler
		}
	}
	return args[0].builder.intern(made)
}

func foldConstants(op Op, args []*Expr) *Expr {
	length := 1
	for _, a := range args {
		if a.op != OpConst {
			return nil
		}
		length = max(length, len(a.values))
	}
	values := make([]float64, length)
	for i := range values {
		var x [3]float64
		for j, a := range args {
			x[j] = a.values[i%len(a.values)]
		}
		values[i] = op.Apply(x[0], x[1], x[2])
	}
	return args[0].builder.Const(values...).Tile(args[0].size / length)
}

func dropIdentity(op Op, args []*Expr) *Expr {
	x, y := args[0], args[len(args)-1]
	switch {
	case op == OpAdd && x.is(0), op == OpMul && (x.is(1) || y.is(0)), op == OpSelect && x.is(0):
		return y
	case (op == OpAdd || op == OpSub) && y.is(0), (op == OpMul || op == OpDiv) && (y.is(1) || x.is(0)):
		return x
	case op == OpSelect && x.is(1):
		return args[1]
	case op == OpSub && x.is(0), op == OpMul && x.is(-1):
		return y.Neg()
	case op == OpMul && y.is(-1):
		return x.Neg()
	case op == OpNeg && x.op == OpNeg:
		return x.args[0]
	case op == OpAdd && x.op == OpNeg:
		return y.Sub(x.args[0])
	case op == OpAdd && y.op == OpNeg:
		return x.Sub(y.args[0])
	case op == OpSub && y.op == OpNeg:
		return x.Add(y.args[0])
	}
	return nil
}

// beforeBroadcast computes f(Take(x)) as Take(f(x)) where x is the smaller.
func beforeBroadcast(op Op, args []*Expr) *Expr {
	var view *Expr
	for _, a := range args {
		if _, uniform := a.Uniform(); uniform {
			continue
		}
		if a.op != OpTake || len(a.args) != 1 || a.args[0].size >= a.size {
			return nil
		}
		if view != nil && (a.args[0].size != view.args[0].size || !slices.Equal(a.index, view.index)) {
			return nil
		}
		view = a
	}
	if view == nil {
		return nil
	}
	small := make([]*Expr, len(args))
	for i, a := range args {
		if value, uniform := a.Uniform(); uniform {
			small[i] = a.builder.Const(value)
		} else {
			small[i] = a.args[0]
		}
	}
	return elementwise(op, small...).Take(view.index)
}
