package model

import "example.com/ensemble/model/expr"

// Coupled is a distribution whose elements depend on one another given its inputs, as in a mixture over whole rows.
// What is seen of a value then says something about its holes.
type Coupled interface {
	Distribution
	// Explain describes each element given the inputs and the elements that x.Seen marks (all, if that is nil): the
	// mean and variance of its noiseless value, and the variance of the noise around that.
	Explain(x Moments, in []Moments) (mean, variance, noise *expr.Expr)
}
