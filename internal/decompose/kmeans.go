package decompose

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const kMeansIterations = 50

// KMeans clusters the rows of x, which may have holes, around k >= 1 centres: greedy k-means++ seeding, then Lloyd's
// iteration. It returns the centres, one a row, and each row's cluster. Centres repeat if x has too few distinct rows.
func KMeans(x *mat.Dense, k int, rng *rand.Rand) (centres *mat.Dense, labels []int) {
	rows, _ := x.Dims()
	means, _ := Moments(x)
	filled := mat.DenseCopyOf(x)
	for i := range rows {
		fillHoles(filled.RawRowView(i), means)
	}
	centres = TakeRows(filled, seedCentres(filled, k, rng))
	labels = NearestRows(centres, x)
	for range kMeansIterations {
		moveCentres(centres, x, labels)
		previous := labels
		if labels = NearestRows(centres, x); slices.Equal(labels, previous) {
			break
		}
	}
	return centres, labels
}

// seedCentres draws each centre with probability in proportion to its squared distance from the earlier ones,
// and keeps the best of a few such draws.
func seedCentres(x *mat.Dense, k int, rng *rand.Rand) []int {
	rows, _ := x.Dims()
	gaps := slices.Repeat([]float64{math.Inf(1)}, rows)
	narrow := func(into []float64, centre int) float64 {
		for i, gap := range gaps {
			into[i] = min(gap, squaredDistance(x.RawRowView(i), x.RawRowView(centre)))
		}
		return floats.Sum(into)
	}
	chosen := []int{rng.IntN(rows)}
	cumulative, trial := make([]float64, rows), make([]float64, rows)
	for len(chosen) < k {
		total := narrow(gaps, chosen[len(chosen)-1])
		floats.CumSum(cumulative, gaps)
		best, least := 0, math.Inf(1)
		for range 3 + int(math.Log(float64(k))) {
			candidate, _ := slices.BinarySearch(cumulative[:rows-1], rng.Float64()*total)
			if left := narrow(trial, candidate); left < least {
				best, least = candidate, left
			}
		}
		chosen = append(chosen, best)
	}
	return chosen
}

// moveCentres sets each coordinate to its cluster's mean, and leaves it where the cluster has no value.
func moveCentres(centres, x *mat.Dense, labels []int) {
	k, cols := centres.Dims()
	counts := mat.NewDense(k, cols, nil)
	for i, label := range labels {
		centre, count := centres.RawRowView(label), counts.RawRowView(label)
		for j, v := range x.RawRowView(i) {
			if !math.IsNaN(v) {
				count[j]++
				centre[j] += (v - centre[j]) / count[j]
			}
		}
	}
}
