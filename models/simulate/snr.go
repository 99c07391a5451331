package simulate

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/model/table"
)

// Pair matches a true source with its estimate, by column name.
type Pair struct {
	Truth string
	// Estimate is "" if there were too few estimates.
	Estimate string
	// Correlation is signed, and 0 for a missing or constant estimate.
	Correlation float64
}

// SNR scores a separation in dB: -10 log10 of the mean of 1 - r^2 over the pairs that Match finds, at most 300.
// The order, sign and scale of the estimates do not matter, and spare ones are ignored.
func SNR(truth, estimate *table.Table) (float64, error) {
	pairs, err := Match(truth, estimate)
	if err != nil {
		return 0, err
	}
	var unexplained float64
	for _, p := range pairs {
		unexplained += 1 - p.Correlation*p.Correlation
	}
	return 10 * math.Log10(1/max(unexplained/float64(len(pairs)), 1e-30)), nil
}

// Match pairs each numeric column of truth with a different one of estimate, so that the sum of squared correlations
// is largest. The pairs are in truth's order. A correlation is taken over the rows where neither column has a hole.
func Match(truth, estimate *table.Table) ([]Pair, error) {
	sources, estimates := numericColumns(truth), numericColumns(estimate)
	if len(sources) == 0 || len(estimates) == 0 {
		return nil, errors.New("the true and the estimated sources each need a numeric column")
	}
	if truth.Rows() != estimate.Rows() {
		return nil, fmt.Errorf("the true sources have %d rows but the estimates have %d", truth.Rows(), estimate.Rows())
	}
	correlations := mat.NewDense(len(sources), max(len(sources), len(estimates)), nil)
	for i, s := range sources {
		if correlation(s.Values, s.Values) == 0 {
			return nil, fmt.Errorf("true source %q is constant, empty or not finite, so nothing can be scored against it", s.Name)
		}
		for j, e := range estimates {
			correlations.Set(i, j, correlation(s.Values, e.Values))
		}
	}
	var costs mat.Dense
	costs.Apply(func(_, _ int, r float64) float64 { return 1 - r*r }, correlations)
	pairs := make([]Pair, len(sources))
	for i, j := range assign(&costs) {
		pairs[i] = Pair{Truth: sources[i].Name, Correlation: correlations.At(i, j)}
		if j < len(estimates) {
			pairs[i].Estimate = estimates[j].Name
		}
	}
	return pairs, nil
}

func numericColumns(t *table.Table) []table.Column {
	var columns []table.Column
	for _, c := range t.Columns {
		if c.Numeric() {
			columns = append(columns, c)
		}
	}
	return columns
}

// correlation is 0 where it is undefined.
func correlation(a, b []float64) float64 {
	x, y := make([]float64, 0, len(a)), make([]float64, 0, len(a))
	varies := [2]bool{}
	for i := range a {
		if !math.IsNaN(a[i]) && !math.IsNaN(b[i]) {
			x, y = append(x, a[i]), append(y, b[i])
			varies = [2]bool{varies[0] || a[i] != x[0], varies[1] || b[i] != y[0]}
		}
	}
	if !varies[0] || !varies[1] {
		return 0
	}
	r := stat.Correlation(x, y, nil)
	if math.IsNaN(r) {
		return 0
	}
	return max(-1, min(r, 1))
}
