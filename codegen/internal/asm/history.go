package asm

import (
	"fmt"

	"example.com/ensemble/internal/simd"
)

// Routines adds the routines of package simd that are named in its routineSet, but for the products and pairs.
func (f *File) Routines() {
	f.dots()
	f.combine()
	f.difference()
	f.axpy()
	f.dot()
	f.drain()
	f.transpose()
}

// eachPart calls do for each register of a vector, with the address of that part of an array of float64 or float32
// whose element number is in AX.
func (f *File) eachPart(do func(part int, double, single func(base string) string)) {
	for part := range f.parts() {
		at := func(size int) func(string) string {
			return func(base string) string { return fmt.Sprintf("%d(%s)(AX*%d)", part*f.lanes*size, base, size) }
		}
		do(part, at(8), at(4))
	}
}

// total adds all lanes of the first registers, a vector's worth, into X0.
func (f *File) total() {
	for n := f.parts() / 2; n > 0; n /= 2 {
		for r := range n {
			f.line("VADDPD %s, %[2]s, %[2]s", f.reg(r+n), f.reg(r))
		}
	}
	if f.wide() {
		f.line("VEXTRACTF64X4 $1, Z0, Y1")
		f.line("VADDPD Y1, Y0, Y0")
	}
	f.line("VEXTRACTF128 $1, Y0, X1")
	f.line("VADDPD X1, X0, X0")
	f.line("VUNPCKHPD X0, X0, X1")
	f.line("VADDSD X1, X0, X0")
}

// inner leaves in X0 the product of the CX numbers at DI with those at SI, which are float32 if narrow is set.
func (f *File) inner(narrow bool) {
	for r := range f.parts() {
		f.zero(r)
	}
	f.line("XORL AX, AX")
	f.line("next:")
	f.eachPart(func(part int, double, single func(string) string) {
		if narrow {
			f.line("VCVTPS2PD %s, %s", single("SI"), f.reg(8))
		} else {
			f.line("VMOVUPD %s, %s", double("SI"), f.reg(8))
		}
		f.line("VFMADD231PD %s, %s, %s", double("DI"), f.reg(8), f.reg(part))
	})
	f.repeat("next", "AX", simd.Lanes, "CX")
	f.total()
}

func (f *File) dots() {
	f.begin("dots", 0, 72)
	f.slice("history", 0, 4, "SI", "")
	f.slice("x", 24, 8, "DI", "")
	f.line("MOVQ x_len+32(FP), CX")
	f.slice("out", 48, 8, "DX", "BX")
	f.line("row:")
	f.inner(true)
	f.line("VADDSD (DX), X0, X0")
	f.line("VMOVSD X0, (DX)")
	f.line("LEAQ (SI)(CX*4), SI")
	f.repeat("row", "DX", 8, "BX")
	f.end()
}

func (f *File) dot() {
	f.begin("dot", 0, 56)
	f.slice("a", 0, 8, "SI", "")
	f.line("MOVQ a_len+8(FP), CX")
	f.slice("b", 24, 8, "DI", "")
	f.inner(false)
	f.line("VMOVSD X0, ret+48(FP)")
	f.end()
}

func (f *File) combine() {
	f.begin("combine", 0, 72)
	f.slice("x", 48, 8, "DI", "")
	f.line("MOVQ x_len+56(FP), CX")
	f.line("XORL AX, AX")
	f.line("next:")
	f.slice("history", 0, 4, "SI", "")
	f.slice("coef", 24, 8, "DX", "BX")
	f.eachPart(func(part int, double, _ func(string) string) { f.line("VMOVUPD %s, %s", double("DI"), f.reg(part)) })
	f.line("row:")
	f.line("VBROADCASTSD (DX), %s", f.reg(9))
	f.eachPart(func(part int, _, single func(string) string) {
		f.line("VCVTPS2PD %s, %s", single("SI"), f.reg(8))
		f.line("VFMADD231PD %s, %s, %s", f.reg(9), f.reg(8), f.reg(part))
	})
	f.line("LEAQ (SI)(CX*4), SI")
	f.repeat("row", "DX", 8, "BX")
	f.eachPart(func(part int, double, _ func(string) string) { f.line("VMOVUPD %s, %s", f.reg(part), double("DI")) })
	f.repeat("next", "AX", simd.Lanes, "CX")
	f.end()
}

// overArrays writes the body of a routine of dst at DI, a at SI and b at DX.
func (f *File) overArrays(bAt int, do func(part int, double, single func(string) string)) {
	f.slice("dst", 0, 0, "DI", "")
	f.line("MOVQ dst_len+8(FP), CX")
	f.slice("a", 24, 8, "SI", "")
	f.slice("b", bAt, 8, "DX", "")
	f.line("XORL AX, AX")
	f.line("next:")
	f.eachPart(do)
	f.repeat("next", "AX", simd.Lanes, "CX")
	f.end()
}

func (f *File) difference() {
	f.begin("difference", 0, 72)
	f.overArrays(48, func(_ int, double, single func(string) string) {
		f.line("VMOVUPD %s, %s", double("SI"), f.reg(0))
		f.line("VSUBPD %s, %[2]s, %[2]s", double("DX"), f.reg(0))
		if f.wide() {
			f.line("VCVTPD2PS Z0, Y0")
			f.line("VMOVUPS Y0, %s", single("DI"))
		} else {
			f.line("VCVTPD2PSY Y0, X0")
			f.line("VMOVUPS X0, %s", single("DI"))
		}
	})
}

func (f *File) axpy() {
	f.begin("axpy", 0, 80)
	f.line("VBROADCASTSD t+48(FP), %s", f.reg(1))
	f.overArrays(56, func(_ int, double, _ func(string) string) {
		f.line("VMOVUPD %s, %s", double("SI"), f.reg(0))
		f.line("VFMADD231PD %s, %s, %s", double("DX"), f.reg(1), f.reg(0))
		f.line("VMOVUPD %s, %s", f.reg(0), double("DI"))
	})
}

func (f *File) drain() {
	f.begin("drain", 0, 48)
	f.slice("sums", 0, 8, "DX", "BX")
	f.slice("vectors", 24, 8, "DI", "")
	f.zero(8)
	f.line("next:")
	for part := range f.parts() {
		f.line("VMOVUPD %d(DI), %s", part*f.bytes(), f.reg(part))
		f.line("VMOVUPD %s, %d(DI)", f.reg(8), part*f.bytes())
	}
	f.total()
	f.line("VMOVSD X0, (DX)")
	f.line("ADDQ $%d, DI", 8*simd.Lanes)
	f.repeat("next", "DX", 8, "BX")
	f.end()
}
