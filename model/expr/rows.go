package expr

// Spread makes a global vector per-row, the same in every row.
func (e *Expr) Spread() *Expr {
	if e.perRow {
		return e
	}
	return e.builder.intern(Expr{op: OpSpread, args: []*Expr{e}, size: e.size, perRow: true})
}

// SumRows adds e over the rows. Rows are run in whole tiles, so the caller weights the padding rows by zero.
func (e *Expr) SumRows() *Expr {
	if e.IsZero() {
		return e
	}
	if e.op == OpNeg {
		return e.args[0].SumRows().Neg()
	}
	return e.builder.intern(Expr{op: OpSumRows, args: []*Expr{e.Spread()}, size: e.size})
}

// Lookup reads, for each row of data, row number group of the global matrix e, which has the given width.
func (e *Expr) Lookup(group *Expr, width int) *Expr {
	require(!e.perRow && e.size%width == 0 && group.size == 1, OpLookup, e.size, width, group.size)
	if value, uniform := e.Uniform(); uniform {
		return e.builder.Fill(value, width)
	}
	if e.op == OpTake && len(e.args) == 1 && repeats(e.index, width) {
		return e.Slice(0, width)
	}
	return e.builder.intern(Expr{op: OpLookup, args: []*Expr{e, group.Spread()}, size: width, perRow: true})
}

func repeats(index []int, period int) bool {
	for i := period; i < len(index); i++ {
		if index[i] != index[i-period] {
			return false
		}
	}
	return true
}

// scatterRows is the transpose of Lookup.
func (e *Expr) scatterRows(group *Expr, size int) *Expr {
	return e.builder.intern(Expr{op: OpScatterRows, args: []*Expr{e.Spread(), group}, size: size})
}
