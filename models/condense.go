package models

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models/decompose"
)

// condense returns two rows for each channel that together have the mean and covariance of the data, or nil if the
// data have holes or are no longer than that. The cost of a linear Gaussian model depends on nothing else, so with
// each row weighted for its share it is the same on both.
func condense(c channels, data *table.Table) (*table.Table, error) {
	n := len(c.names)
	if data.AllRows() <= 4*n || c.values < n*data.AllRows() {
		return nil, nil
	}
	x, err := c.standardised(data)
	if err != nil {
		return nil, err
	}
	if data.Shard != nil {
		x = pool(x, data)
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

// pool returns a few rows with the covariance that the standardised rows x of all processes have together.
func pool(x *mat.Dense, data *table.Table) *mat.Dense {
	var covariance mat.SymDense
	covariance.SymOuterK(1/float64(data.AllRows()), x.T())
	data.Peers().Sum(covariance.RawSymmetric().Data)
	var eigen mat.EigenSym
	eigen.Factorize(&covariance, true)
	n, variances, axes := covariance.SymmetricDim(), eigen.RawValues(), eigen.RawQ()
	rows := mat.NewDense(2*n, n, nil)
	rows.Apply(func(row, j int, _ float64) float64 {
		return float64(1-2*(row%2)) * math.Sqrt(float64(n)*max(variances[row/2], 0)) * axes.At(j, row/2)
	}, rows)
	return rows
}
