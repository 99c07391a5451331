package fused

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/ensemble/internal/simd"
)

func TestEveryLoopMatchesItsTwin(t *testing.T) {
	const widest, rows = 200, 3
	r := rand.New(rand.NewPCG(1, 0))
	start, table := make([]float64, widest*rows*simd.Lanes), make([]uint32, widest*rows)
	for i := range start {
		start[i] = 0.5 + r.Float64()
	}
	for i := range table {
		table[i] = uint32(i * simd.Lanes)
	}
	for fingerprint, kernels := range loops {
		run := func(path simd.Path, entries int) []float64 {
			vectors := slices.Clone(start[:entries*simd.Lanes])
			kernels[path](vectors, start, table[:entries])
			return vectors
		}
		columns := 1 // the twin does nothing until its table holds a whole row
		for slices.Equal(run(simd.Go, columns), start[:columns*simd.Lanes]) {
			columns++
		}
		want := run(simd.Go, rows*columns)
		for _, path := range simd.Available()[1:] {
			if !slices.EqualFunc(run(path, rows*columns), want, func(a, b float64) bool {
				return math.Abs(a-b) <= 1e-9*max(1, math.Abs(b)) || a == b || math.IsNaN(a) && math.IsNaN(b)
			}) {
				t.Errorf("loop %s differs on %v", fingerprint, path)
			}
		}
	}
}
