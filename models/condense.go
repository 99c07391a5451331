package models

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model/table"
)

// condense replaces the run's rows by two for each channel that together have the mean and covariance of the data,
// unless the data have holes or are no longer than that. The cost of a linear Gaussian model depends on nothing else,
// so with each row weighted for its share it is the same on both.
func condense(r *Run) error {
	c, err := channelsOf(r.Data, r.Settings.Sequence)
	n := len(c.names)
	if err != nil || r.Data.AllRows() <= 4*n || c.values < n*r.Data.AllRows() {
		return err
	}
	x, err := c.standardised(r.Data)
	if err != nil {
		return err
	}
	var covariance mat.SymDense
	covariance.SymOuterK(1/float64(r.Data.AllRows()), x.T())
	r.peers.Sum(covariance.RawSymmetric().Data)
	var eigen mat.EigenSym
	if !eigen.Factorize(&covariance, true) {
		return nil
	}
	// Each principal axis gives a row on either side of the mean.
	variances, axes := eigen.RawValues(), eigen.RawQ()
	rows := mat.NewDense(2*n, n, nil)
	rows.Apply(func(row, j int, _ float64) float64 {
		reach := float64(1-2*(row%2)) * math.Sqrt(float64(n)*max(variances[row/2], 0))
		return c.centre[j] + c.scale[j]*reach*axes.At(j, row/2)
	}, rows)
	r.rows = table.FromRows(c.names, rows.RawMatrix().Data)
	r.at.RowWeight = float64(r.Data.AllRows()) / float64(2*n)
	return nil
}
