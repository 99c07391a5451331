package expr

// OuterSum is the matrix e y', for two vectors, summed over the rows.
func (e *Expr) OuterSum(y *Expr) *Expr {
	return product(OpMatMulRows, e.Spread(), y.Spread(), Dims{Batch: 1, I: e.size, K: 1, J: y.size})
}
