// Package decompose holds the classical, point-estimate methods that give the Bayesian models their starting values
// and that the other separators build on: principal and independent components, Isomap, mixtures, clustering and
// ridge regression.
//
// One row of a matrix is one observation, and NaN is a hole where a function says that it allows holes. No function
// changes its input, time is linear in the rows, and results depend only on the input and the random source given.
package decompose
