package expr

import (
	"fmt"
	"slices"
)

// MaxSize is the most elements that a table of positions may have.
const MaxSize = 1 << 26

// tablesAtOnce is about how many tables of one size an operation makes before its builder counts any.
const tablesAtOnce = 3

// Table returns f(0), ..., f(n-1): an index for [Expr.Take] or [Expr.Scatter].
func Table(n int, f func(i int) int) []int {
	if n > MaxSize {
		panic(SizeError(fmt.Sprintf("its moments need %d numbers, and the limit is %d; make it smaller, or its latents independent", n, MaxSize)))
	}
	checkMemory(tablesAtOnce * entryBytes * n)
	index := make([]int, n)
	for i := range index {
		index[i] = f(i)
	}
	return index
}

// Take is the vector e[index[0]], e[index[1]], ... The caller must not change index afterwards.
func (e *Expr) Take(index []int) *Expr { return take([]*Expr{e}, index) }

// Concat joins vectors end to end.
func Concat(parts ...*Expr) *Expr {
	size := 0
	for _, p := range parts {
		size += p.size
	}
	return take(parts, Table(size, func(i int) int { return i }))
}

// Slice is the elements from up to, but without, to.
func (e *Expr) Slice(from, to int) *Expr {
	require(from < to, OpTake, e.size, from, to)
	return e.Take(Table(to-from, func(i int) int { return from + i }))
}

// Tile repeats the whole vector: it makes a matrix with e in each of n rows.
func (e *Expr) Tile(n int) *Expr {
	return e.stretch(n, func(i int) int { return i % e.size })
}

// Repeat repeats each element in place: it makes a matrix with e in each of n columns.
func (e *Expr) Repeat(n int) *Expr {
	return e.stretch(n, func(i int) int { return i / n })
}

func (e *Expr) stretch(n int, from func(int) int) *Expr {
	if n == 1 {
		return e
	}
	if value, uniform := e.Uniform(); uniform {
		return e.builder.Fill(value, n*e.size)
	}
	return e.Take(Table(n*e.size, from))
}

// Transpose turns each of the consecutive rows x columns matrices in e.
func (e *Expr) Transpose(rows, columns int) *Expr {
	each := rows * columns
	require(e.size%each == 0, OpTake, e.size, rows, columns)
	return e.Take(Table(e.size, func(i int) int { return i - i%each + i%rows*columns + i%each/rows }))
}

// element is one number of an expression that is not itself a view.
type element struct {
	of *Expr
	at int
}

func locate(parts []*Expr, at int) element {
	for _, p := range parts {
		if at >= 0 && at < p.size {
			if p.op == OpTake {
				return locate(p.args, p.index[at])
			}
			return element{p, at}
		}
		at -= p.size
	}
	panic(SizeError("an index is out of range in the operation Take"))
}

// take makes a view of the parts. Views of views are flattened, and parts that are not read are dropped.
func take(parts []*Expr, index []int) *Expr {
	require(len(index) > 0, OpTake, 0)
	b := parts[0].builder
	b.budget.spend(len(index))
	made := Expr{op: OpTake, size: len(index), index: make([]int, len(index))}
	var starts []int
	total, constant, identity := 0, true, true
	for i, at := range index {
		source := locate(parts, at)
		arg := slices.Index(made.args, source.of)
		if arg < 0 {
			arg = len(starts)
			made.args, starts = append(made.args, source.of), append(starts, total)
			total += source.of.size
			made.perRow, constant = made.perRow || source.of.perRow, constant && source.of.op == OpConst
		}
		made.index[i] = starts[arg] + source.at
		identity = identity && made.index[i] == i
	}
	switch {
	case identity && len(made.args) == 1 && total == made.size:
		return made.args[0]
	case constant:
		values := make([]float64, made.size)
		for i, at := range made.index {
			source := locate(made.args, at)
			values[i] = source.of.values[source.at%len(source.of.values)]
		}
		return b.Const(values...)
	case made.perRow:
		for i, a := range made.args {
			made.args[i] = a.Spread()
		}
	}
	return b.intern(made)
}

// Scatter adds e[i] into place index[i] of a zero vector of the given size.
func (e *Expr) Scatter(index []int, size int) *Expr {
	require(len(index) == e.size, OpScatter, len(index), e.size)
	require(slices.Min(index) >= 0 && slices.Max(index) < size, OpScatter, slices.Min(index), slices.Max(index), size)
	if e.op == OpConst {
		sums := make([]float64, size)
		for i, to := range index {
			sums[to] += e.values[i%len(e.values)]
		}
		return e.builder.Const(sums...)
	}
	if e.op == OpScatter {
		return e.args[0].Scatter(Table(len(e.index), func(i int) int { return index[e.index[i]] }), size)
	}
	from := Table(size, func(int) int { return e.size })
	for i, to := range index {
		if from[to] != e.size {
			return e.builder.intern(Expr{op: OpScatter, args: []*Expr{e}, size: size, perRow: e.perRow, index: index})
		}
		from[to] = i
	}
	return take([]*Expr{e, e.builder.Const(0)}, from) // nothing is added to anything, so a view serves
}

// Sum adds all the elements.
func (e *Expr) Sum() *Expr { return e.SumAcross(e.size) }

// SumAcross adds each run of n elements: the row sums of a matrix with n columns.
func (e *Expr) SumAcross(n int) *Expr {
	require(e.size%n == 0, OpScatter, e.size, n)
	return e.Scatter(Table(e.size, func(i int) int { return i / n }), e.size/n)
}

// SumDown adds the runs of n elements together: the column sums of a matrix with n columns.
func (e *Expr) SumDown(n int) *Expr {
	require(e.size%n == 0, OpScatter, e.size, n)
	return e.Scatter(Table(e.size, func(i int) int { return i % n }), n)
}

// Column is column j of a matrix with n columns.
func (e *Expr) Column(j, n int) *Expr {
	return e.Take(Table(e.size/n, func(i int) int { return i*n + j }))
}

// MaxAcross is the largest of each run of n elements.
func (e *Expr) MaxAcross(n int) *Expr {
	largest := e.Column(0, n)
	for j := 1; j < n; j++ {
		largest = largest.Max(e.Column(j, n))
	}
	return largest
}

// LogSumExp is log(sum(exp(.))) of each run of n elements, without overflow.
func (e *Expr) LogSumExp(n int) *Expr {
	largest := e.MaxAcross(n).Frozen()
	return e.Sub(largest.Repeat(n)).Exp().SumAcross(n).Log().Add(largest)
}
