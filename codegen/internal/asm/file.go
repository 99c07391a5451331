// Package asm writes Go assembly for AVX2 and AVX-512, from one description of each routine.
package asm

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/ensemble/internal/simd"
)

// ISA is an instruction set.
type ISA struct {
	Name      string
	prefix    string // of a vector register
	lanes     int    // in a register
	registers int
}

// ISAs lists the instruction sets. Each is named as its simd.Path.
var ISAs = []ISA{{"AVX2", "Y", 4, 16}, {"AVX512", "Z", 8, 32}}

func (isa ISA) wide() bool { return isa.lanes == 8 }

// bytes is the size of a register.
func (isa ISA) bytes() int { return 8 * isa.lanes }

// parts is the number of registers in a vector.
func (isa ISA) parts() int { return simd.Lanes / isa.lanes }

func (isa ISA) reg(n int) string { return fmt.Sprint(isa.prefix, n) }

// File is an assembly file for one instruction set.
type File struct {
	ISA
	text      strings.Builder
	constants []uint64
}

// line adds one instruction, or a label.
func (f *File) line(format string, args ...any) {
	if !strings.HasSuffix(format, ":") {
		f.text.WriteByte('\t')
	}
	fmt.Fprintf(&f.text, format+"\n", args...)
}

// begin starts a function, whose name gets that of the instruction set.
func (f *File) begin(name string, frame, arguments int) {
	flags := "NOSPLIT, "
	if frame > 0 {
		flags = ""
	}
	fmt.Fprintf(&f.text, "\nTEXT ·%s%s(SB), %s$%d-%d\n", name, f.Name, flags, frame, arguments)
}

func (f *File) end() {
	f.line("VZEROUPPER")
	f.line("RET")
}

// slice loads the address of a slice argument and, unless end is empty, the address just past it.
func (f *File) slice(name string, offset, elementSize int, start, end string) {
	f.line("MOVQ %s_base+%d(FP), %s", name, offset, start)
	if end != "" {
		f.line("MOVQ %s_len+%d(FP), %s", name, offset+8, end)
		f.line("LEAQ (%s)(%s*%d), %s", start, end, elementSize, end)
	}
}

// repeat advances a register, and jumps back to a label while it is below a limit.
func (f *File) repeat(label, register string, step int, limit string) {
	f.line("ADDQ $%d, %s", step, register)
	f.line("CMPQ %s, %s", register, limit)
	f.line("JB %s", label)
}

func (f *File) zero(register int) { f.line("VXORPD %[1]s, %[1]s, %[1]s", f.reg(register)) }

// constant is the address of a number in the file's data.
func (f *File) constant(value float64) string {
	bits := math.Float64bits(value)
	if !slices.Contains(f.constants, bits) {
		f.constants = append(f.constants, bits)
	}
	return fmt.Sprintf("c<>+%d(SB)", 8*slices.Index(f.constants, bits))
}

// Bytes is the file's text, under a header comment and a build constraint.
func (f *File) Bytes(header, constraint string) []byte {
	text := fmt.Appendf(nil, "// %s\n\n%s\n\n#include \"textflag.h\"\n%s", header, constraint, f.text.String())
	if len(f.constants) > 0 {
		text = append(text, '\n')
		for i, bits := range f.constants {
			text = fmt.Appendf(text, "DATA c<>+%d(SB)/8, $%#016x // %g\n", 8*i, bits, math.Float64frombits(bits))
		}
		text = fmt.Appendf(text, "GLOBL c<>(SB), RODATA|NOPTR, $%d\n", 8*len(f.constants))
	}
	return text
}
