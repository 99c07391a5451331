package model

// Positive is a function whose value is positive whatever its inputs are, so that it can be an sd, a rate or a
// divisor in a model file. It is optional.
type Positive interface {
	Function
	Positive()
}

// SignKeeping is a function whose value is positive if its inputs are. It is optional.
type SignKeeping interface {
	Function
	KeepsSign()
}

// Logarithmic is a function whose logarithm can be written without it, which keeps the moments exact. It is optional.
type Logarithmic interface {
	Function
	// Log declares the logarithm of the value. The function log declares that of a positive input.
	Log(in []*Var, log func(*Var) *Var) *Var
}
