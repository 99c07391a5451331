package decompose_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
)

func TestPCAAgreesWithTheSingularValues(t *testing.T) {
	for _, shape := range [][2]int{{203, 7}, {6, 40}, {5000, 21}} {
		rows, cols := shape[0], shape[1]
		x := gaussian(rows, cols, seeded(1))
		rank := min(rows-1, cols)
		p, err := decompose.PCA(x, rank)
		check(t, err)
		wantWhite(t, p.Scores)
		centred := product(p.Scores, p.Loadings())
		wantClose(t, "reconstruction", shifted(centred, p.Mean), x, 1e-9)
		var svd mat.SVD
		svd.Factorize(centred, mat.SVDNone)
		for c, s := range svd.Values(nil) {
			if want := s * s / float64(rows); math.Abs(p.Eigenvalues[c]-want) > 1e-9 {
				t.Errorf("%v: eigenvalue %d is %g, want %g", shape, c, p.Eigenvalues[c], want)
			}
		}
		if p.Rank != rank || len(p.Eigenvalues) != cols {
			t.Errorf("%v: rank %d with %d eigenvalues", shape, p.Rank, len(p.Eigenvalues))
		}
	}
}

func TestDegenerateDataGiveFiniteScores(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		x    *mat.Dense
		rank int
	}{
		"one row":          {mat.NewDense(1, 2, []float64{1, 2}), 0},
		"identical rows":   {mat.NewDense(3, 2, []float64{0.1, 7, 0.1, 7, 0.1, 7}), 0},
		"duplicate column": {mat.NewDense(3, 2, []float64{1, 1, 2, 2, 4, 4}), 1},
		"empty column":     {mat.NewDense(3, 2, []float64{1, nan, 2, nan, 4, nan}), 1},
		"only holes":       {mat.NewDense(2, 1, []float64{nan, nan}), 0},
	} {
		p, err := decompose.PCA(c.x, 3)
		check(t, err)
		embedded, err := decompose.Limits{}.Isomap(c.x, 3, seeded(1))
		check(t, err)
		if p.Rank != c.rank || math.IsNaN(mat.Sum(p.Scores)+mat.Sum(p.Whitening())+mat.Sum(embedded)) {
			t.Errorf("%s: rank %d, scores %v, embedding %v", name, p.Rank, p.Scores, embedded)
		}
		if _, err := decompose.FastICA(c.x, decompose.ICAOptions{Sources: 2}, seeded(1)); err == nil {
			t.Errorf("%s: found two independent sources", name)
		}
	}
}

func TestInfinityIsRefused(t *testing.T) {
	x := gaussian(20, 3, seeded(1))
	x.Set(4, 1, math.Inf(1))
	_, pcaErr := decompose.PCA(x, 2)
	_, isomapErr := decompose.Limits{}.Isomap(x, 2, seeded(1))
	_, _, ridgeErr := decompose.Ridge(gaussian(20, 2, seeded(2)), x, 1)
	if pcaErr == nil || isomapErr == nil || ridgeErr == nil {
		t.Errorf("errors: %v, %v, %v", pcaErr, isomapErr, ridgeErr)
	}
}

func TestHolesInLowRankDataAreRecovered(t *testing.T) {
	rng := seeded(2)
	x := product(gaussian(400, 2, rng), gaussian(2, 12, rng))
	filled, err := decompose.FillLowRank(withHoles(x, 0.1, rng), 2)
	check(t, err)
	filled.Sub(filled, x)
	if relative := filled.Norm(2) / x.Norm(2); relative > 0.02 { // column means give 0.3
		t.Errorf("relative error %g", relative)
	}
}

func TestFastICASeparatesLinearMixtures(t *testing.T) {
	x, truth := problem(t, "linear", 1, 5001)
	for _, contrast := range []decompose.Contrast{decompose.LogCosh, decompose.Exp, decompose.Cube} {
		for _, deflate := range []bool{false, true} {
			ica, err := decompose.FastICA(x, decompose.ICAOptions{Sources: 8, Contrast: contrast, Deflate: deflate, Starts: 2}, seeded(1))
			check(t, err)
			if score := snr(t, truth, ica.Sources); score < 15 || !ica.Converged {
				t.Errorf("%s, deflate %v: %.1f dB, converged %v", contrast, deflate, score, ica.Converged)
			}
			wantWhite(t, ica.Sources)
			floats.Scale(-1, ica.Mean)
			wantClose(t, "unmixed data", product(shifted(x, ica.Mean), ica.Unmixing.T()), ica.Sources, 1e-9)
			wantClose(t, "unmixed mixing", product(ica.Sources, product(ica.Unmixing, ica.Mixing)), ica.Sources, 1e-9)
		}
	}
}

func TestNegentropyOfAGaussianIsNearZero(t *testing.T) {
	x := decompose.Gaussianise(gaussian(20001, 1, seeded(1)))
	for _, contrast := range []decompose.Contrast{decompose.LogCosh, decompose.Exp, decompose.Cube} {
		ica, err := decompose.FastICA(x, decompose.ICAOptions{Contrast: contrast}, seeded(1))
		check(t, err)
		if ica.Negentropy > 1e-6 {
			t.Errorf("%s: %g", contrast, ica.Negentropy)
		}
	}
}

func TestFastICAReportsAnEarlyEnd(t *testing.T) {
	x, _ := problem(t, "linear", 1, 500)
	ica, err := decompose.FastICA(x, decompose.ICAOptions{MaxIterations: 1}, seeded(1))
	if check(t, err); ica.Converged || ica.Iterations != 1 {
		t.Errorf("converged %v after %d iterations", ica.Converged, ica.Iterations)
	}
	stop := errors.New("stop")
	if _, err := decompose.FastICA(x, decompose.ICAOptions{Interrupt: func() error { return stop }}, seeded(1)); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}

func TestIsomapUnrollsTheHelix(t *testing.T) {
	for seed := range uint64(10) {
		raw, truth := problem(t, "helix", seed, 500<<(seed%4))
		standard, _ := decompose.Standardise(raw)
		for name, c := range map[string]struct {
			x     *mat.Dense
			floor float64
		}{"raw": {raw, 15}, "standardised": {standard, 15}, "holes": {withHoles(standard, 0.02, seeded(seed)), 7}} {
			scores, err := decompose.Limits{}.Isomap(c.x, 1, seeded(seed))
			check(t, err)
			wantWhite(t, scores)
			if score := snr(t, truth, scores); score < c.floor {
				t.Errorf("seed %d, %s: %.1f dB", seed, name, score)
			}
		}
	}
}

func TestIsomapJoinsSeparateClusters(t *testing.T) {
	x := gaussian(200, 2, seeded(1))
	for i := range 100 {
		x.Set(i, 0, x.At(i, 0)+100)
	}
	scores, err := decompose.Limits{}.Isomap(x, 1, seeded(1))
	check(t, err)
	for i := range 100 {
		if gap := math.Abs(scores.At(i, 0) - scores.At(100+i, 0)); math.Abs(gap-2) > 0.3 {
			t.Fatalf("rows %d and %d are %g apart", i, 100+i, gap)
		}
	}
}

func BenchmarkPCA(b *testing.B) {
	x, _ := problem(b, "mild", 1, 20000)
	for b.Loop() {
		_, err := decompose.PCA(x, 10)
		check(b, err)
	}
}

func BenchmarkFastICA(b *testing.B) {
	x, _ := problem(b, "mild", 1, 1000)
	for b.Loop() {
		_, err := decompose.FastICA(x, decompose.ICAOptions{Sources: 8, Starts: 6}, seeded(1))
		check(b, err)
	}
}

func BenchmarkIsomap(b *testing.B) {
	for _, rows := range []int{1000, 10000} {
		x, _ := problem(b, "helix", 1, rows)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.Loop() {
				_, err := decompose.Limits{}.Isomap(x, 1, seeded(1))
				check(b, err)
			}
		})
	}
}

func ExamplePCA() {
	x := mat.NewDense(4, 2, []float64{3, 4, -3, -4, 3, 4, -3, -4})
	p, err := decompose.PCA(x, 1)
	if err != nil {
		panic(err)
	}
	fmt.Printf("direction %.1f, variances %.0f\n", p.Components.RawRowView(0), p.Eigenvalues)
	// Output: direction [0.6 0.8], variances [25 0]
}
