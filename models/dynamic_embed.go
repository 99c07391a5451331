package models

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

// embed sets each row's standardised channels, with their holes bridged, beside those of reach neighbours on each side.
// One row may not tell the state, but a stretch of rows does. At the ends of a sequence its last row is repeated.
func embed(data *table.Table, c channels, sequence string, reach int) (*mat.Dense, error) {
	ages, err := engine.Ages(&model.Graph{Sequence: sequence}, data)
	if err != nil {
		return nil, err
	}
	x, err := c.standardised(data)
	if err != nil {
		return nil, err
	}
	bridge(x, ages)
	rows, width := x.Dims()
	embedded := mat.NewDense(rows, (2*reach+1)*width, nil)
	for n := range 2*reach + 1 {
		offset := (n + 1) / 2 * (1 - 2*(n%2)) // 0, -1, 1, -2, 2, ...
		for row := range rows {
			neighbour := min(max(row+offset, row-ages[row]), rows-1)
			for neighbour-ages[neighbour] > row {
				neighbour--
			}
			copy(embedded.RawRowView(row)[n*width:], x.RawRowView(neighbour))
		}
	}
	return embedded, nil
}

// bridge fills each hole of standardised channels on the line between its neighbours in its sequence. At the ends it
// takes the nearest value, and in an empty channel zero.
func bridge(x *mat.Dense, ages []int) {
	rows, width := x.Dims()
	for j := range width {
		for from := range rows {
			if !math.IsNaN(x.At(from, j)) {
				continue
			}
			to := from + 1
			for to < rows && ages[to] > 0 && math.IsNaN(x.At(to, j)) {
				to++
			}
			var ends []float64
			if ages[from] > 0 {
				ends = append(ends, x.At(from-1, j))
			}
			if to < rows && ages[to] > 0 {
				ends = append(ends, x.At(to, j))
			}
			if ends == nil {
				ends = []float64{0}
			}
			for row := from; row < to; row++ {
				x.Set(row, j, ends[0]+(ends[len(ends)-1]-ends[0])*float64(row-from+1)/float64(to-from+1))
			}
		}
	}
}

// reachFor is the number of rows on each side that gives the embedding several channels for each state.
func reachFor(states, channels int) int { return max((3*states+channels-1)/channels/2, 1) }

// The bounds on a number of states that is found from the data, and the channels of the embedding that finds it.
const fewestStates, mostStates, countingChannels = 2, 32, 24

// countStates is the number of the embedding's principal components that stand clear of the rest: it takes those over
// twice the median, or more if they are needed for four fifths of the variance. Learning prunes states that are spare.
func (d dynamic) countStates(data *table.Table, s Settings) (int, error) {
	data = leading(data, firstRows)
	c, _, err := d.split(data, s)
	if err != nil {
		return 0, err
	}
	embedded, err := embed(data, c, s.Sequence, max(countingChannels/len(c.names)/2, 1))
	if err != nil {
		return 0, err
	}
	principal, err := decompose.PCA(embedded, 1)
	if err != nil {
		return 0, err
	}
	values, states := principal.Eigenvalues, 0
	total, taken := floats.Sum(values), 0.0
	for _, value := range values {
		if value > 1e-3*values[0] && (value > 2*values[len(values)/2] || taken < 0.8*total) {
			states, taken = states+1, taken+value
		}
	}
	return min(max(states, fewestStates), mostStates, 2*len(c.names)+4), nil
}

// leading is a table's first rows, whole in every process, or all of it if it has no more.
func leading(data *table.Table, rows int) *table.Table {
	if data.AllRows() > rows {
		data, _ = data.Where(func(place int) bool { return place < rows })
	}
	return data.Whole()
}
