// Package sampling computes a graph's values at exact points, and from those the quantiles of uncertain values.
//
// A [Point] turns known values of some variables into the expression of any other, and a [Tape] runs such expressions
// over many rows or draws. A [Posterior] finds the quantiles of a value or an observation. They have a closed form
// where the nodes' traits show a Gaussian, or a monotone function of one. All others come from evenly spread draws
// through the nodes' own Moments and Draw, so they serve every type of node and stay inside its support.
package sampling
