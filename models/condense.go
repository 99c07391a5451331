package models

import (
	"math"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models/decompose"
)

// condense returns two rows for each channel that together have the mean and covariance of the data, or nil if the
// data have holes or are no longer than that. The cost of a linear Gaussian model depends on nothing else, so with
// each row weighted for its share it is the same on both.
func condense(c channels, data *table.Table) (*table.Table, error) {
	n := len(c.names)
	if data.Rows() <= 4*n || c.values < n*data.Rows() {
		return nil, nil
	}
	x, err := c.standardised(data)
	if err != nil {
		return nil, err
	}
	principal, err := decompose.PCA(x, n)
	if err != nil {
		return nil, err
	}
	loadings, values := principal.Loadings(), make([]float64, 2*n*n)
	for at := range values {
		row, j := at/n, at%n
		values[at] = c.centre[j] + c.scale[j]*math.Sqrt(float64(n))*float64(1-2*(row%2))*loadings.At(row/2, j)
	}
	return table.FromRows(c.names, values), nil
}
