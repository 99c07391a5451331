// Package simd holds the vector routines of the engine, each as AVX-512 and AVX2 assembly with a plain Go twin.
//
// A [Path] chooses among the three. The assembly is built for amd64 unless the build tag purego is set. The paths
// agree to rounding, and each gives the same bits every time.
//
// Routines that take a table address their operands by offsets into a slice. The assembly does not check those
// offsets: they are meant for package tile, which makes the tables.
package simd
