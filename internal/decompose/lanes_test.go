package decompose_test

import (
	"runtime"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
)

func TestProjectMatchesTheMatrixProduct(t *testing.T) {
	rng := seeded(1)
	for _, rows := range []int{1, 33, 20001} {
		x, w := gaussian(rows, 19, rng), gaussian(7, 19, rng)
		wantClose(t, "projection", decompose.Project(x, w), product(x, w.T()), 1e-12)
	}
}

func TestFastICAOfManySourcesIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rng := seeded(1)
	sources := gaussian(20001, 24, rng)
	sources.Apply(func(_, _ int, v float64) float64 { return v * v * v }, sources)
	mixing := gaussian(24, 24, rng)
	var results []*decompose.Independent
	for _, threads := range []int{1, 3} {
		runtime.GOMAXPROCS(threads)
		ica, err := decompose.FastICA(product(sources, mixing.T()), decompose.ICAOptions{}, seeded(2))
		check(t, err)
		results = append(results, ica)
	}
	if !mat.Equal(results[0].Sources, results[1].Sources) {
		t.Error("the sources depend on the number of threads")
	}
	wantWhite(t, results[0].Sources)
	gains := product(results[0].Unmixing, mixing)
	for s := range 24 {
		if gain := gains.RowView(s); mat.Norm(gain, 1) > 1.2*mat.Norm(gain, 2) {
			t.Errorf("output %d is still a mixture: %.3f", s, gains.RawRowView(s))
		}
	}
}
