package expr

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Op is the operation that makes an expression from its arguments.
type Op uint8

// The structural operations.
const (
	OpInput       Op = iota // a value given when the program runs
	OpConst                 // global; see [Expr.Values]
	OpTake                  // out[i] = (the arguments end to end)[index[i]]; the arguments are all global or all per-row
	OpScatter               // out[index[i]] += x[i], from zero
	OpMatMul                // out[b,i,j] = sum over k of x[b,i,k] y[b,k,j]; see [Expr.Dims]
	OpMatMulRows            // OpMatMul of two per-row arguments, summed over the rows
	OpSumRows               // a per-row argument summed over the rows
	OpSpread                // a global argument repeated in every row
	OpLookup                // out[j] = table[group*size+j], for a global table and a per-row group number
	OpScatterRows           // out[group*size+j] += x[j], over the rows, for per-row x and group number
	opProxy                 // the first argument's value with the second's derivative; see withDerivativeOf
)

// The elementwise operations. Their arguments all have the result's size.
const (
	OpAdd Op = iota + opProxy + 1
	OpSub
	OpMul
	OpDiv
	OpMax
	OpLess   // 1 where x < y, else 0
	OpSelect // y where x is not 0, else z
	OpNeg
	OpSqrt
	OpExp
	OpLog
	OpTanh
	OpAsinh
	OpSoftplus
	OpNormalCDF
	OpLogGamma
	OpDigamma
)

var opNames = [...]string{
	"Input", "Const", "Take", "Scatter", "MatMul", "MatMulRows", "SumRows", "Spread", "Lookup", "ScatterRows", "Proxy",
	"Add", "Sub", "Mul", "Div", "Max", "Less", "Select", "Neg", "Sqrt", "Exp", "Log", "Tanh", "Asinh", "Softplus",
	"NormalCDF", "LogGamma", "Digamma",
}

func (op Op) String() string { return opNames[op] }

// Elementwise reports whether each element of the result depends on the same element of the arguments alone.
func (op Op) Elementwise() bool { return op >= OpAdd }

// MaxExponent is where [OpExp] saturates, on either side, so that its result is a normal, finite number.
const MaxExponent = 700

// Apply is the definition of an elementwise operation. Arguments that it does not take are ignored.
func (op Op) Apply(x, y, z float64) float64 {
	switch op {
	case OpAdd:
		return x + y
	case OpSub:
		return x - y
	case OpMul:
		return x * y
	case OpDiv:
		return x / y
	case OpMax:
		return max(x, y)
	case OpLess:
		return Less(x, y)
	case OpSelect:
		return Select(x, y, z)
	case OpNeg:
		return -x
	case OpSqrt:
		return math.Sqrt(x)
	case OpExp:
		return Exp(x)
	case OpLog:
		return math.Log(x)
	case OpTanh:
		return math.Tanh(x)
	case OpAsinh:
		return math.Asinh(x)
	case OpSoftplus:
		return Softplus(x)
	case OpNormalCDF:
		return math.Erfc(-x/math.Sqrt2) / 2
	case OpLogGamma:
		value, _ := math.Lgamma(x)
		return value
	case OpDigamma:
		return mathext.Digamma(x)
	default:
		panic("expr: " + op.String() + " is not elementwise")
	}
}

// Less is [OpLess] on numbers.
func Less(x, y float64) float64 {
	if x < y {
		return 1
	}
	return 0
}

// Select is [OpSelect] on numbers.
func Select(condition, yes, no float64) float64 {
	if condition != 0 {
		return yes
	}
	return no
}

// Exp is [OpExp] on numbers.
func Exp(x float64) float64 { return math.Exp(min(max(x, -MaxExponent), MaxExponent)) }

// Softplus is [OpSoftplus] on numbers.
func Softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
