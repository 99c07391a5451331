package expr

// Evaluate computes the outputs straight from the definition of each operation. It is slow: it is the reference
// against which the vector paths are tested. A per-row value holds its rows one after another.
func Evaluate(rows int, inputs map[*Expr][]float64, outputs ...*Expr) [][]float64 {
	values := map[*Expr][]float64{}
	in := func(e *Expr, row int) []float64 {
		if !e.perRow {
			row = 0
		}
		return values[e][row*e.size : (row+1)*e.size]
	}
	for _, e := range Order(outputs...) {
		if e.op == OpInput {
			values[e] = inputs[e]
			continue
		}
		stored, passes := 1, 1
		if e.perRow {
			stored = rows
		}
		if e.perRow || e.op == OpSumRows || e.op == OpMatMulRows || e.op == OpScatterRows {
			passes = rows
		}
		values[e] = make([]float64, stored*e.size)
		for row := range passes {
			var args [][]float64
			for _, a := range e.Args() {
				args = append(args, in(a, row))
			}
			e.addRow(in(e, row), args)
		}
	}
	results := make([][]float64, len(outputs))
	for i, e := range outputs {
		results[i] = values[e.Value()]
	}
	return results
}

// addRow adds e's value for one row into out.
func (e *Expr) addRow(out []float64, args [][]float64) {
	switch e.op {
	case OpConst:
		for i := range out {
			out[i] = e.values[i%len(e.values)]
		}
	case OpTake:
		var joined []float64
		for _, a := range args {
			joined = append(joined, a...)
		}
		for i, from := range e.index {
			out[i] = joined[from]
		}
	case OpScatter:
		for i, to := range e.index {
			out[to] += args[0][i]
		}
	case OpMatMul, OpMatMulRows:
		d := e.dims
		for at := range out {
			line, batch, j := at/d.J, at/(d.I*d.J), at%d.J
			for k := range d.K {
				out[at] += args[0][line*d.K+k] * args[1][(batch*d.K+k)*d.J+j]
			}
		}
	case OpSumRows, OpSpread:
		for i, v := range args[0] {
			out[i] += v
		}
	case OpLookup:
		copy(out, args[0][int(args[1][0])*e.size:])
	case OpScatterRows:
		for j, v := range args[0] {
			out[int(args[1][0])*len(args[0])+j] += v
		}
	default:
		for i := range out {
			out[i] = e.op.Apply(args[0][i], args[min(1, len(args)-1)][i], args[len(args)-1][i])
		}
	}
}
