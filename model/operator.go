package model

// Operator is a function that is written with a symbol, as a sum is, and not as a call.
type Operator interface {
	Function
	// Formula writes the function of its inputs' formulas.
	Formula(in []string) string
	// Precedence is higher for an operator that binds more tightly: 1 for a sum, 2 for a product, 3 for a subscript.
	Precedence() int
}
