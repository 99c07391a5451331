package simulate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// assign gives each row a different column so that the total cost is least, by the Hungarian method with shortest
// augmenting paths. The costs must be finite, with at least as many columns as rows.
func assign(costs *mat.Dense) []int {
	const free = -1
	rows, cols := costs.Dims()
	// An extra last column holds the row being added, as the root of its search.
	owner := slices.Repeat([]int{free}, cols+1)
	rowPrice, colPrice := make([]float64, rows), make([]float64, cols+1)
	for row := range rows {
		owner[cols] = row
		slack := slices.Repeat([]float64{math.Inf(1)}, cols+1)
		via, reached := make([]int, cols), make([]bool, cols+1)
		col := cols
		for owner[col] != free {
			reached[col] = true
			from, next := owner[col], free
			for j, cost := range costs.RawRowView(from) {
				if reached[j] {
					continue
				}
				if reduced := cost - rowPrice[from] - colPrice[j]; reduced < slack[j] {
					slack[j], via[j] = reduced, col
				}
				if next == free || slack[j] < slack[next] {
					next = j
				}
			}
			step := slack[next]
			for j := range reached {
				if reached[j] {
					rowPrice[owner[j]] += step
					colPrice[j] -= step
				} else {
					slack[j] -= step
				}
			}
			col = next
		}
		for ; col != cols; col = via[col] {
			owner[col] = owner[via[col]]
		}
	}
	chosen := make([]int, rows)
	for col, row := range owner[:cols] {
		if row != free {
			chosen[row] = col
		}
	}
	return chosen
}
