package simd

import "unsafe"

// Lanes is the length of a vector: the number of data rows that are worked on together.
const Lanes = 32

// Kernel runs an elementwise loop. Each row of the table holds one offset for each of the loop's operands and
// results: into vectors for [Lanes] numbers, or into scalars for one that is the same in every lane. The table has
// at least one row, and its rows run in order.
type Kernel func(vectors, scalars []float64, table []uint32)

// Loop holds one loop's kernels, indexed by [Path]. Those of paths that are not built are nil.
type Loop [len(pathNames)]Kernel

// At is the vector at an offset.
func At(vectors []float64, offset uint32) *[Lanes]float64 { return (*[Lanes]float64)(vectors[offset:]) }

// Aligned returns n zeros that start on a cache line, where the routines run fastest.
func Aligned(n int) []float64 {
	const line, size = 64, 8
	memory := make([]float64, n+line/size)
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % line / size)
	return memory[skip : skip+n : skip+n]
}
