package asm

import (
	"math"
	"slices"

	"example.com/ensemble/internal/simd/loop"
	"example.com/ensemble/model/expr"
)

// form is the shape of a machine instruction.
type form uint8

const (
	vector   form = iota // in memory, at a column of the table
	scalar               // the same in every lane, at a column of the table
	constant             // the same in every lane, in the file's data
	plain                // mnemonic(args)
	shift                // mnemonic(args[0], immediate)
	fused                // ±args[0] args[1] ± args[2], rounded once
	choice               // args[2] where args[0] compares to args[1] as the immediate says, else args[3]
	store                // args[0] to a column of the table
)

// value is one machine instruction, and the register's worth of numbers that it yields.
type value struct {
	form      form
	mnemonic  string
	args      []*value
	immediate int // or the column
	number    float64
}

// The comparisons of VCMPPD. Only notEqual holds for NaN.
const (
	equal    = 0x00
	notEqual = 0x04
	less     = 0x11
	atLeast  = 0x1d
)

// code is a loop's body as machine instructions on any number of registers.
type code struct {
	values    []*value
	constants map[uint64]*value
}

func (c *code) add(v value) *value {
	c.values = append(c.values, &v)
	return &v
}

func (c *code) bits(bits uint64) *value {
	if c.constants[bits] == nil {
		c.constants[bits] = c.add(value{form: constant, number: math.Float64frombits(bits)})
	}
	return c.constants[bits]
}

func (c *code) number(x float64) *value { return c.bits(math.Float64bits(x)) }

func (c *code) op(mnemonic string, args ...*value) *value {
	return c.add(value{form: plain, mnemonic: mnemonic, args: args})
}

func (c *code) plus(x, y *value) *value  { return c.op("VADDPD", x, y) }
func (c *code) minus(x, y *value) *value { return c.op("VSUBPD", x, y) }
func (c *code) times(x, y *value) *value { return c.op("VMULPD", x, y) }
func (c *code) over(x, y *value) *value  { return c.op("VDIVPD", x, y) }

// larger and smaller yield y if either is NaN.
func (c *code) larger(x, y *value) *value  { return c.op("VMAXPD", x, y) }
func (c *code) smaller(x, y *value) *value { return c.op("VMINPD", x, y) }

func (c *code) shift(mnemonic string, x *value, by int) *value {
	return c.add(value{form: shift, mnemonic: mnemonic, args: []*value{x}, immediate: by})
}

func (c *code) fuse(mnemonic string, x, y, z *value) *value {
	return c.add(value{form: fused, mnemonic: mnemonic, args: []*value{x, y, z}})
}

// fma is x y + z.
func (c *code) fma(x, y, z *value) *value { return c.fuse("VFMADD", x, y, z) }

func (c *code) choose(x *value, comparison int, y, yes, no *value) *value {
	return c.add(value{form: choice, args: []*value{x, y, yes, no}, immediate: comparison})
}

// translate turns a body into machine instructions.
func translate(body loop.Body) []*value {
	c := &code{constants: map[uint64]*value{}}
	readers := make([]int, len(body))
	for _, in := range body {
		for _, a := range in.Args {
			readers[a]++
		}
	}
	values, column := make([]*value, len(body)), 0
	for i, in := range body {
		args := make([]*value, len(in.Args))
		for j, a := range in.Args {
			args[j] = values[a]
		}
		if in.Kind != loop.Compute {
			values[i] = c.add(value{form: [...]form{loop.Vector: vector, loop.Scalar: scalar, loop.Store: store}[in.Kind], args: args, immediate: column})
			column++
			continue
		}
		product := slices.IndexFunc(in.Args, func(a int) bool { return body[a].Op == expr.OpMul && readers[a] == 1 })
		if product < 0 || in.Op != expr.OpAdd && in.Op != expr.OpSub {
			values[i] = c.apply(in.Op, args)
			continue
		}
		mnemonic := "VFMADD"
		if in.Op == expr.OpSub {
			mnemonic = [...]string{"VFMSUB", "VFNMADD"}[product]
		}
		values[i] = c.fuse(mnemonic, args[product].args[0], args[product].args[1], args[1-product])
		c.values = slices.DeleteFunc(c.values, func(v *value) bool { return v == args[product] })
	}
	return c.values
}
