package model

import "errors"

// ErrDiscreteHole refuses a missing value of a [Discrete] observation that another node, or a later row, reads. The
// posterior of a hole is Gaussian, which no count or class can be.
var ErrDiscreteHole = errors.New("the value is missing, and a discrete value that the model reads elsewhere cannot " +
	"be learned; fill the column's holes, or drop those rows (in a time series, start a new sequence after each)")
