package simd

import (
	"unsafe"

	generated "example.com/ensemble/vb/simd"
)

// Lanes is the length of a vector: the number of data rows that are worked on together.
const Lanes = generated.Lanes

// The types that generated code shares. A Loop is indexed by [Path].
type (
	Kernel = generated.Kernel
	Loop   = generated.Loop
)

// Aligned returns n zeros that start on a cache line, where the routines run fastest.
func Aligned(n int) []float64 {
	const line, size = 64, 8
	memory := make([]float64, n+line/size)
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % line / size)
	return memory[skip : skip+n : skip+n]
}
