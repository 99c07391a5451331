package decompose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

type edge struct {
	to     int
	length float64
}

// neighbourGraph lists each point's edges.
type neighbourGraph [][]edge

// newNeighbourGraph links points that are among each other's nearest, so that a lone point in a sparse tail does not
// bridge two folds. The edges of the minimum spanning tree then join whatever is left apart.
func newNeighbourGraph(points *mat.Dense, neighbours int) neighbourGraph {
	size, _ := points.Dims()
	squares, reach := mat.NewDense(size, size, nil), make([]float64, size)
	for i := range size {
		row := squares.RawRowView(i)
		for j := range row {
			row[j] = squaredDistance(points.RawRowView(i), points.RawRowView(j))
		}
		reach[i] = nthSmallest(row, min(neighbours+1, size))
	}
	parents := spanningTree(squares)
	graph := make(neighbourGraph, size)
	for i := range size {
		for j, square := range squares.RawRowView(i) {
			if i != j && (square <= min(reach[i], reach[j]) || parents[i] == j || parents[j] == i) {
				graph[i] = append(graph[i], edge{j, math.Sqrt(square)})
			}
		}
	}
	return graph
}

func nthSmallest(values []float64, n int) float64 {
	least := slices.Sorted(slices.Values(values[:n]))
	for _, v := range values[n:] {
		if v < least[n-1] {
			at, _ := slices.BinarySearch(least, v)
			least = slices.Insert(least[:n-1], at, v)
		}
	}
	return least[n-1]
}

// spanningTree returns each point's parent in the minimum spanning tree, by Prim's algorithm.
func spanningTree(distances *mat.Dense) []int {
	size, _ := distances.Dims()
	parents, joined := make([]int, size), make([]bool, size)
	gaps := slices.Clone(distances.RawRowView(0))
	for range size {
		next := floats.MinIdx(gaps)
		joined[next], gaps[next] = true, math.Inf(1)
		for j, d := range distances.RawRowView(next) {
			if !joined[j] && d < gaps[j] {
				gaps[j], parents[j] = d, next
			}
		}
	}
	return parents
}

// distancesFrom returns the shortest paths' lengths, by relaxing edges in first-in, first-out order.
func (g neighbourGraph) distancesFrom(origin int) []float64 {
	distances, queued := slices.Repeat([]float64{math.Inf(1)}, len(g)), make([]bool, len(g))
	distances[origin] = 0
	for queue := []int{origin}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		queued[from] = false
		for _, e := range g[from] {
			if d := distances[from] + e.length; d < distances[e.to] {
				distances[e.to] = d
				if !queued[e.to] {
					queue, queued[e.to] = append(queue, e.to), true
				}
			}
		}
	}
	return distances
}
