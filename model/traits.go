package model

import "example.com/ensemble/model/expr"

// Traits are facts about a type of node that make its results exact or quick. A node that declares none still gets
// every result, from draws.
type Traits struct {
	// Rearranges says that each element of a function's value is a copy of one element of its first input.
	Rearranges bool
	// Additive says that a function is linear in all its inputs together, as a sum is.
	Additive bool
	// Multilinear says that a function is linear in each input while the others are held, as a product is.
	Multilinear bool
	// Monotone says that, while the other inputs are held, each element of a function's value only rises or only
	// falls with one element of an input, and depends on no other.
	Monotone bool
	// Positive says that a function's value is positive whatever its inputs are, so that a model file can take it as
	// an sd, a rate or a divisor.
	Positive bool
	// KeepsSign says that a function's value is positive if its inputs are. One that rearranges does so anyway.
	KeepsSign bool
	// Exponential says that a function is exp of its input.
	Exponential bool
	// ExactMoments says that a function's mean and variance are exact when its inputs are Gaussian.
	ExactMoments bool
	// Gaussian says that a distribution is Gaussian noise around its first input.
	Gaussian bool
	// LogSD says that a distribution's second input is the logarithm of a standard deviation or a like scale.
	LogSD bool
	// Range holds the limits of the values, if there are any.
	Range *Range
}

// Range is an interval. One of its ends may be infinite.
type Range struct{ Low, High float64 }

// TraitsOf returns what a node declares in a method Traits() Traits, which is optional.
func TraitsOf(node Node) Traits {
	if declared, ok := node.(interface{ Traits() Traits }); ok {
		return declared.Traits()
	}
	return Traits{}
}

// Mixed is a coupled distribution under which each element, given those that are seen, is a mixture of Gaussians.
type Mixed interface {
	Coupled
	// Components gives the weights of the components, and for one after another what [Coupled.Explain] gives.
	Components(x Moments, in []Moments) (weights, means, variances, noise *expr.Expr)
}

// Logarithmic is a function whose logarithm can be written without it, which keeps the moments exact. It is optional.
type Logarithmic interface {
	Function
	// Log declares the logarithm of the value. The function log declares that of a positive input.
	Log(in []*Var, log func(*Var) *Var) *Var
}
