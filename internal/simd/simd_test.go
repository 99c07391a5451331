package simd_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/ensemble/internal/simd"
)

func numbers[T float32 | float64](r *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(r.NormFloat64())
	}
	return values
}

func offsets(r *rand.Rand, n int) []uint32 {
	table := make([]uint32, n)
	for i := range table {
		table[i] = uint32(r.IntN(operands))
	}
	return table
}

// Each routine gets random operands inside one array, and the whole array is compared, so that a stray write shows.
const (
	operands = 1000 // routines read below this offset, and write above twice it
	room     = 8000
)

var routines = map[string]func(p simd.Path, r *rand.Rand, memory []float64){
	"Dots": func(p simd.Path, r *rand.Rand, memory []float64) {
		n, rows := simd.Lanes*r.IntN(9), r.IntN(31)
		p.Dots(numbers[float32](r, n*rows), memory[1:][:n], memory[2*operands:][:rows])
	},
	"Combine": func(p simd.Path, r *rand.Rand, memory []float64) {
		n, rows := simd.Lanes*r.IntN(9), r.IntN(31)
		p.Combine(numbers[float32](r, n*rows), memory[:rows], memory[2*operands+1:][:n])
	},
	"Difference": func(p simd.Path, r *rand.Rand, memory []float64) {
		n := simd.Lanes * r.IntN(9)
		dst := make([]float32, n+simd.Lanes)
		p.Difference(dst, memory[:n], memory[3:][:n])
		for i, v := range dst {
			memory[i] = float64(v)
		}
	},
	"Axpy": func(p simd.Path, r *rand.Rand, memory []float64) {
		n := simd.Lanes * r.IntN(9)
		p.Axpy(memory[operands*r.IntN(3):], memory[:n], r.NormFloat64(), memory[operands:])
	},
	"Dot": func(p simd.Path, r *rand.Rand, memory []float64) {
		memory[0] = p.Dot(memory[:simd.Lanes*r.IntN(9)], memory[5:])
	},
	"Drain": func(p simd.Path, r *rand.Rand, memory []float64) { p.Drain(memory[2*operands:][:r.IntN(20)], memory) },
	"Product": func(p simd.Path, r *rand.Rand, memory []float64) {
		results := offsets(r, 3*(1+r.IntN(20)))
		for i := 2; i < len(results); i += 3 {
			results[i] = uint32(2*operands + i*simd.Lanes)
		}
		p.Product(memory, numbers[float64](r, 2*operands), offsets(r, 2+2*r.IntN(9)), results, simd.Strip*(1+r.IntN(4)))
	},
	"Pairs": func(p simd.Path, r *rand.Rand, memory []float64) {
		n := 1 + r.IntN(simd.LargestBlock)
		terms, blocks := n*(1+r.IntN(9)), 1+r.IntN(3)
		results := make([]uint32, blocks*n*n)
		for i, at := range r.Perm(len(results)) {
			results[i] = uint32(2*operands + at*simd.Lanes)
		}
		p.Pairs(memory, n, offsets(r, terms), offsets(r, terms*blocks), results)
	},
	"Transpose": func(p simd.Path, r *rand.Rand, memory []float64) {
		var table []uint32
		for strip := range 1 + r.IntN(4) {
			table = append(append(table, offsets(r, simd.Strip)...), uint32(2*operands+strip*simd.Strip))
		}
		p.Transpose(memory, table, simd.Lanes+r.IntN(9))
	},
}

func TestAssemblyMatchesItsTwin(t *testing.T) {
	for name, routine := range routines {
		for seed := range uint64(200) {
			result := func(p simd.Path) []float64 {
				r := rand.New(rand.NewPCG(seed, 0))
				memory := numbers[float64](r, room)
				routine(p, r, memory)
				return memory
			}
			want := result(simd.Go)
			for _, p := range simd.Available()[1:] {
				if !slices.EqualFunc(result(p), want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
					t.Fatalf("%s differs on %v with seed %d", name, p, seed)
				}
			}
		}
	}
}

func TestParsePath(t *testing.T) {
	for _, want := range simd.Available() {
		if got, err := simd.ParsePath(want.String()); got != want || err != nil {
			t.Errorf("%v: got %v, %v", want, got, err)
		}
	}
	if _, err := simd.ParsePath("neon"); err == nil {
		t.Error("an unknown path was accepted")
	}
}

func Example() {
	path := simd.Best()
	ones, x := slices.Repeat([]float64{1}, simd.Lanes), make([]float64, simd.Lanes)
	history := make([]float32, 2*simd.Lanes)
	path.Difference(history, ones, x)              // the first run is all 1
	path.Difference(history[simd.Lanes:], x, ones) // the second is all -1
	path.Combine(history, []float64{5, 2}, x)
	path.Axpy(x, x, 0.5, ones)
	products := []float64{0, 1}
	path.Dots(history, x, products)
	fmt.Println(x[0], products, path.Dot(x, x))
	// Output: 3.5 [112 -111] 392
}

func BenchmarkHistory(b *testing.B) {
	const n, rows = 256, 25
	history, x, coef := numbers[float32](rand.New(rand.NewPCG(1, 0)), n*rows), simd.Aligned(n), make([]float64, rows)
	for _, p := range simd.Available() {
		b.Run("Dots/"+p.String(), func(b *testing.B) {
			for b.Loop() {
				p.Dots(history, x, coef)
			}
		})
		b.Run("Combine/"+p.String(), func(b *testing.B) {
			for b.Loop() {
				p.Combine(history, coef, x)
			}
		})
	}
}
