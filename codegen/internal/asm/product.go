package asm

import (
	"fmt"

	"example.com/ensemble/internal/simd"
)

// rowRegisters hold the addresses of the rows of scalars in a product.
var rowRegisters = []string{"R8", "R9", "R10", "R11", "R12", "R13"}

// Products adds the kernels of simd.Path.Product, and returns their names by width and height.
func (f *File) Products() (names [][]string) {
	for width := simd.Strip; width <= simd.Lanes && (len(rowRegisters)+1)*width/f.lanes < f.registers; width += simd.Strip {
		var row []string
		for height := 1; height <= len(rowRegisters); height++ {
			name := fmt.Sprintf("product%dx%d", height, width)
			f.product(name, height, width/f.lanes)
			row = append(row, name)
		}
		names = append(names, row)
	}
	return names
}

// product keeps a block of height x parts registers of results while it runs through the terms.
func (f *File) product(name string, height, parts int) {
	sum := func(row, part int) string { return f.reg(row*parts + part) }
	operand := func(part int) string { return sum(height, part) }
	f.begin(name, 0, 96)
	f.slice("vectors", 0, 8, "DI", "")
	f.slice("results", 72, 4, "DX", "BX")
	f.line("block:")
	f.slice("scalars", 24, 8, "SI", "")
	for row, address := range rowRegisters[:height] {
		f.line("MOVL %d(DX), AX", 12*row)
		f.line("LEAQ (SI)(AX*8), %s", address)
		f.line("MOVL %d(DX), AX", 12*row+4)
		for part := range parts {
			f.line("VMOVUPD %d(DI)(AX*8), %s", part*f.bytes(), sum(row, part))
		}
	}
	f.slice("terms", 48, 4, "SI", "CX")
	f.line("PCALIGN $32")
	f.line("term:")
	f.line("MOVL (SI), AX")
	for part := range parts {
		f.line("VMOVUPD %d(DI)(AX*8), %s", part*f.bytes(), operand(part))
	}
	f.line("MOVL 4(SI), AX")
	for row, address := range rowRegisters[:height] {
		factor := operand(parts + row%2)
		f.line("VBROADCASTSD (%s)(AX*8), %s", address, factor)
		for part := range parts {
			f.line("VFMADD231PD %s, %s, %s", operand(part), factor, sum(row, part))
		}
	}
	f.repeat("term", "SI", 8, "CX")
	for row := range height {
		f.line("MOVL %d(DX), AX", 12*row+8)
		for part := range parts {
			f.line("VMOVUPD %s, %d(DI)(AX*8)", sum(row, part), part*f.bytes())
		}
	}
	f.repeat("block", "DX", 12*height, "BX")
	f.end()
}

// Pairs adds the kernels of simd.Path.Pairs, and returns their names by the order of the block.
func (f *File) Pairs() (names []string) {
	for n := 1; n <= simd.LargestBlock; n++ {
		names = append(names, fmt.Sprintf("pairs%dx%[1]d", n))
		f.pairs(names[n-1], n)
	}
	return names
}

// pairs computes each block of results a register's lanes at a time, in as few passes as the registers allow.
func (f *File) pairs(name string, n int) {
	most := (f.registers - 1) / (n + 1)
	passes := (n + most - 1) / most
	f.begin(name, 0, 96)
	f.slice("vectors", 0, 8, "DI", "")
	f.slice("left", 24, 4, "R8", "")
	f.line("MOVQ left_len+32(FP), CX")
	f.slice("right", 48, 4, "SI", "")
	f.slice("results", 72, 4, "DX", "BX")
	f.line("LEAQ %d(DI), R10", 8*simd.Lanes)
	f.line("lanes:")
	for pass := range passes {
		first := pass * n / passes
		columns := (pass+1)*n/passes - first
		sum := func(i, j int) int { return i*columns + j }
		for r := range n * columns {
			f.zero(r)
		}
		label := fmt.Sprint("term", first)
		f.line("XORL R9, R9")
		f.line("%s:", label)
		for j := range columns {
			f.line("MOVL %d(SI)(R9*4), AX", 4*(first+j))
			f.line("VMOVUPD (DI)(AX*8), %s", f.reg(sum(n, j)))
		}
		for i := range n {
			factor := f.reg(sum(n+1, 0))
			f.line("MOVL %d(R8)(R9*4), AX", 4*i)
			f.line("VMOVUPD (DI)(AX*8), %s", factor)
			for j := range columns {
				f.line("VFMADD231PD %s, %s, %s", f.reg(sum(n, j)), factor, f.reg(sum(i, j)))
			}
		}
		f.repeat(label, "R9", n, "CX")
		for r := range n * columns {
			f.line("MOVL %d(DX), AX", 4*(r/columns*n+first+r%columns))
			f.line("VMOVUPD %s, (DI)(AX*8)", f.reg(r))
		}
	}
	f.repeat("lanes", "DI", f.bytes(), "R10")
	f.line("SUBQ $%d, DI", 8*simd.Lanes)
	f.line("LEAQ (SI)(CX*4), SI")
	f.repeat("lanes", "DX", 4*n*n, "BX")
	f.end()
}

// transpose turns square blocks of one register's lanes.
func (f *File) transpose() {
	n := f.lanes
	f.begin("transpose", 0, 56)
	f.slice("table", 24, 4, "DX", "BX")
	f.line("MOVQ stride+48(FP), R8")
	f.line("strip:")
	for first := 0; first < simd.Strip; first += n {
		f.slice("vectors", 0, 8, "DI", "")
		f.line("LEAQ %d(DI), CX", 8*simd.Lanes)
		f.line("MOVL %d(DX), AX", 4*simd.Strip)
		f.line("LEAQ %d(DI)(AX*8), SI", 8*first)
		label := fmt.Sprint("block", first)
		f.line("%s:", label)
		for i := range n {
			f.line("MOVL %d(DX), AX", 4*(first+i))
			f.line("VMOVUPD (DI)(AX*8), %s", f.reg(i))
		}
		// Each round pairs the registers that are a distance apart, and parts their even and odd pieces.
		from, to := 0, n
		for distance := 1; distance < n; distance *= 2 {
			shuffles := [2]string{"VUNPCKLPD", "VUNPCKHPD"}
			if distance > 1 && f.wide() {
				shuffles = [2]string{"VSHUFF64X2 $0x88,", "VSHUFF64X2 $0xdd,"}
			} else if distance > 1 {
				shuffles = [2]string{"VPERM2F128 $0x20,", "VPERM2F128 $0x31,"}
			}
			for i := range n {
				f.line("%s %s, %s, %s", shuffles[i/distance%2], f.reg(from+(i|distance)), f.reg(from+i&^distance), f.reg(to+i))
			}
			from, to = to, from
		}
		for i := range n {
			f.line("VMOVUPD %s, (SI)", f.reg(from+i))
			f.line("LEAQ (SI)(R8*8), SI")
		}
		f.repeat(label, "DI", f.bytes(), "CX")
	}
	f.repeat("strip", "DX", 4*(simd.Strip+1), "BX")
	f.end()
}
