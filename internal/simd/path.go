package simd

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

// Path is an instruction set on which the routines run.
type Path uint8

// The paths, slowest first.
const (
	Go Path = iota
	AVX2
	AVX512
)

var pathNames = [...]string{"go", "avx2", "avx512"}

func (p Path) String() string { return pathNames[p] }

// Available lists the paths that this build and this processor can run, slowest first.
func Available() []Path {
	paths := []Path{Go}
	if routines[AVX2].dot != nil && cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		paths = append(paths, AVX2)
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
			paths = append(paths, AVX512)
		}
	}
	return paths
}

// Best is the fastest available path.
func Best() Path { return slices.Max(Available()) }

// ParsePath returns the available path of the given name: go, avx2 or avx512.
func ParsePath(name string) (Path, error) {
	found := slices.Index(pathNames[:], strings.ToLower(name))
	if found < 0 {
		return Go, fmt.Errorf("unknown vector path %q: choose from %s", name, strings.Join(pathNames[:], ", "))
	}
	return Path(found), Path(found).Check()
}

// Check returns an error unless p is available.
func (p Path) Check() error {
	if !slices.Contains(Available(), p) {
		return fmt.Errorf("this processor or build lacks the vector path %v: it has %v", p, Available())
	}
	return nil
}

// routineSet is one path's version of every routine.
type routineSet struct {
	dots       func(history []float32, x, out []float64)
	combine    func(history []float32, coef, x []float64)
	difference func(dst []float32, a, b []float64)
	axpy       func(dst, a []float64, t float64, b []float64)
	dot        func(a, b []float64) float64
	drain      func(sums, vectors []float64)
	transpose  func(vectors []float64, table []uint32, stride int)
	pairs      [LargestBlock]pairKernel
	// product[w-1][r-1] makes results of w*Strip lanes, r at a time.
	product [][productRows]productKernel
}

// routines is indexed by Path. The generated files fill in the assembly.
var routines = [len(pathNames)]routineSet{Go: {
	dots: dotsGo, combine: combineGo, difference: differenceGo, axpy: axpyGo, dot: dotGo,
	drain: drainGo, transpose: transposeGo,
	product: [][productRows]productKernel{{productGo, productGo, productGo, productGo, productGo, productGo}},
}}
