// Package simd holds the types of generated loops. It is imported by the code that package codegen writes.
package simd

// Lanes is the length of a vector: the number of data rows that are worked on together.
const Lanes = 32

// Kernel runs an elementwise loop. Each row of the table holds one offset for each of the loop's operands and
// results: into vectors for [Lanes] numbers, or into scalars for one that is the same in every lane. The table has
// at least one row, and its rows run in order.
type Kernel func(vectors, scalars []float64, table []uint32)

// Loop holds one loop's kernels, in plain Go, AVX2 and AVX-512. Those that are not built are nil.
type Loop [3]Kernel

// At is the vector at an offset.
func At(vectors []float64, offset uint32) *[Lanes]float64 { return (*[Lanes]float64)(vectors[offset:]) }
