package asm

import (
	"strings"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/simd/loop"
)

// Loop adds a loop's kernel, a function of the type simd.Kernel.
func (f *File) Loop(name string, body loop.Body) {
	values := translate(body)
	// Copies that run side by side hide each other's latency, as long as the registers suffice.
	copies := 4
	a := allocate(f, schedule(values, copies), copies)
	if len(values) > 60 || a.spills*8 > len(values)*copies {
		copies = 2
		a = allocate(f, schedule(values, copies), copies)
	}
	frame := 0
	if len(a.slots) > 0 {
		frame = (len(a.slots) + 1) * f.bytes()
	}
	f.begin(name, frame, 72)
	f.slice("vectors", 0, 8, "DI", "")
	f.slice("scalars", 24, 8, "SI", "")
	f.slice("table", 48, 4, "DX", "BX")
	if frame > 0 {
		f.line("LEAQ %d(SP), R13", f.bytes()-1)
		f.line("ANDQ $-%d, R13", f.bytes())
	}
	passes := f.parts() / copies
	if passes > 1 {
		f.line("LEAQ %d(DI), CX", 8*simd.Lanes)
	}
	f.line("next:")
	for _, instructions := range a.lines {
		f.line("%s", strings.Join(instructions, "; "))
	}
	if passes > 1 {
		f.repeat("next", "DI", copies*f.bytes(), "CX")
		f.line("SUBQ $%d, DI", 8*simd.Lanes)
	}
	f.repeat("next", "DX", 4*body.Columns(), "BX")
	f.end()
}
