package decompose

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	isomapPool      = 4000 // rows from which landmarks are chosen
	isomapLandmarks = 500  // nodes of the neighbour graph
	isomapAnchors   = 64   // landmarks from which distances along the graph are measured
)

// Isomap embeds the rows of x, which may have holes, in k dimensions so that distances along the data's manifold are
// kept. The scores are uncorrelated with unit variance; a column is zero if the manifold has no such dimension.
// Distances are Euclidean in x's own units.
func (l Limits) Isomap(x *mat.Dense, k int, rng *rand.Rand) (*mat.Dense, error) {
	pool, err := l.landmarkPool(x, k, rng)
	if err != nil {
		return nil, err
	}
	rows, cols := x.Dims()
	work := float64(rows+min(rows, isomapPool)+isomapLandmarks) * isomapLandmarks * float64(cols)
	embedded, err := interruptible(l, work, func() (*mat.Dense, error) { return embed(x, pool, k) })
	if err != nil {
		return nil, err
	}
	p, err := l.PCA(embedded, k)
	if err != nil {
		return nil, err
	}
	return p.Scores, nil
}

// embed places the rows of x by their distances, along the neighbour graph, from landmarks out of the pool.
func embed(x, pool *mat.Dense, k int) (*mat.Dense, error) {
	landmarks := TakeRows(pool, farthestRows(pool, isomapLandmarks))
	graph := newNeighbourGraph(landmarks, 8+2*k)
	// Farthest-point order makes the first landmarks an even cover too.
	anchors := min(len(graph), max(isomapAnchors, 4*k))
	geodesics := mat.NewDense(len(graph), anchors, nil)
	for a := range anchors {
		geodesics.SetCol(a, graph.distancesFrom(a))
	}
	triangulation, err := classicalScaling(geodesics.Slice(0, anchors, 0, anchors), max(k, 1))
	if err != nil {
		return nil, err
	}

	rows, cols := x.Dims()
	embedded := mat.NewDense(rows, max(k, 1), nil)
	row, squares := make([]float64, cols), make([]float64, anchors)
	for i, nearest := range NearestRows(landmarks, x) {
		copy(row, x.RawRowView(i))
		fillHoles(row, landmarks.RawRowView(nearest))
		// A row enters the graph at its nearest landmark or a neighbour of it, and so cannot jump across a fold.
		copy(squares, geodesics.RawRowView(nearest))
		floats.AddConst(math.Sqrt(squaredDistance(row, landmarks.RawRowView(nearest))), squares)
		for _, e := range graph[nearest] {
			entry := math.Sqrt(squaredDistance(row, landmarks.RawRowView(e.to)))
			for a, onward := range geodesics.RawRowView(e.to) {
				squares[a] = min(squares[a], entry+onward)
			}
		}
		floats.Mul(squares, squares)
		for c := range k {
			embedded.Set(i, c, floats.Dot(triangulation.RawRowView(c), squares))
		}
	}
	return embedded, nil
}

// landmarkPool prefers complete rows, because a linear fill puts a row off a curved manifold.
func (l Limits) landmarkPool(x *mat.Dense, k int, rng *rand.Rand) (*mat.Dense, error) {
	if complete := completeRows(x); len(complete) >= min(isomapLandmarks, x.RawMatrix().Rows/4+1) {
		x = TakeRows(x, complete)
	}
	return l.FillLowRank(Subsample(x, isomapPool, rng), k)
}

// farthestRows picks up to limit distinct rows, each as far as possible from the earlier ones.
func farthestRows(x *mat.Dense, limit int) []int {
	gaps := slices.Repeat([]float64{math.Inf(1)}, x.RawMatrix().Rows)
	var chosen []int
	for next := 0; len(chosen) < limit && gaps[next] > 0; next = floats.MaxIdx(gaps) {
		chosen = append(chosen, next)
		for i := range gaps {
			gaps[i] = min(gaps[i], squaredDistance(x.RawRowView(i), x.RawRowView(next)))
		}
	}
	return chosen
}

// classicalScaling returns the matrix that takes a point's squared distances from the anchors to its k coordinates,
// up to a shift (de Silva and Tenenbaum's landmark scaling).
func classicalScaling(distances mat.Matrix, k int) (*mat.Dense, error) {
	var squares mat.Dense
	squares.MulElem(distances, distances)
	once, _ := centred(&squares)
	twice, _ := centred(mat.DenseCopyOf(once.T()))
	twice.Scale(-0.5, twice)
	size, _ := twice.Dims()
	values, vectors, err := leadingEigen(mat.NewSymDense(size, twice.RawMatrix().Data))
	if err != nil {
		return nil, err
	}
	triangulation := mat.NewDense(k, size, nil)
	for c := range min(k, len(values)) {
		floats.ScaleTo(triangulation.RawRowView(c), -0.5/math.Sqrt(values[c]), vectors.RawRowView(c))
	}
	return triangulation, nil
}
