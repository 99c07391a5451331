// Package loop describes elementwise loops, apart from any size or address. Package tile finds such loops in a
// program and looks up their kernels by fingerprint; package codegen writes those kernels.
package loop

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"

	"example.com/ensemble/model/expr"
)

// Kind tells what an instruction does.
type Kind uint8

// Every kind but Compute takes the next column of the kernel's table.
const (
	Vector  Kind = iota // reads a number for each lane
	Scalar              // reads one number for all lanes
	Compute             // applies Op to Args
	Store               // writes Args[0]
)

// Instruction is one step of a loop's body.
type Instruction struct {
	Kind Kind
	Op   expr.Op
	Args []int // earlier instructions
}

// Body is the straight-line program that a loop runs for each element. A result may share its address with an
// operand only if the instruction that it stores is that operand's last reader.
type Body []Instruction

// Fingerprint is the same for equal bodies, and otherwise differs.
func (b Body) Fingerprint() string {
	text := make([]byte, 0, 256)
	for _, in := range b {
		text = append(text, byte(in.Kind))
		if in.Kind == Compute {
			text = append(text, in.Op.String()...)
		}
		text = append(text, byte(len(in.Args)))
		for _, a := range in.Args {
			text = binary.AppendUvarint(text, uint64(a))
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// Columns is the width of the kernel's table.
func (b Body) Columns() int { return len(b) - b.Operations() }

// Operations counts the Compute instructions.
func (b Body) Operations() int {
	n := 0
	for _, in := range b {
		if in.Kind == Compute {
			n++
		}
	}
	return n
}

// String lists the instructions, such as "v s Mul[0 1] store[2]".
func (b Body) String() string {
	words := make([]string, len(b))
	for i, in := range b {
		words[i] = [...]string{"v", "s", fmt.Sprint(in.Op, in.Args), fmt.Sprint("store", in.Args)}[in.Kind]
	}
	return strings.ReplaceAll(strings.Join(words, " "), " [", "[")
}

// arity holds the number of arguments of each operation that a loop can apply.
var arity = [...]int{
	expr.OpAdd: 2, expr.OpSub: 2, expr.OpMul: 2, expr.OpDiv: 2, expr.OpMax: 2, expr.OpLess: 2, expr.OpSelect: 3,
	expr.OpNeg: 1, expr.OpSqrt: 1, expr.OpExp: 1, expr.OpLog: 1, expr.OpTanh: 1, expr.OpAsinh: 1, expr.OpSoftplus: 1,
}

// Supports reports whether a loop can apply op.
func Supports(op expr.Op) bool { return int(op) < len(arity) && arity[op] > 0 }

// Commutes reports whether op's two arguments may change places. A body lists those of such an operation in the
// order computed, vector, scalar, so that fewer bodies differ.
func Commutes(op expr.Op) bool { return op == expr.OpAdd || op == expr.OpMul || op == expr.OpMax }
