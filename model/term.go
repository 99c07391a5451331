package model

import (
	"slices"

	"example.com/ensemble/model/expr"
)

// term is the part of a value's deviation that is linear in one basis. Element n of it is
//
//	scale[n] * basis[at[n]]                                   without a Jacobian
//	scale[n] * sum over k of jacobian[k,n] basis[at[k]]       with one
//
// The scale is kept apart so that a Jacobian that is the same in all rows stays so through elementwise nodes.
type term struct {
	basis    *basis
	at       []int
	jacobian *expr.Expr
	scale    *expr.Expr
}

func identity(n int) []int { return expr.Table(n, func(i int) int { return i }) }

func selection(b *basis, at []int, like *expr.Expr) term {
	return term{basis: b, at: at, scale: like.Builder().Fill(1, len(at))}
}

func (t term) size() int { return t.scale.Size() }

// with returns a term of the same basis with the given Jacobian.
func (t term) with(at []int, jacobian *expr.Expr) term {
	return term{t.basis, at, jacobian, jacobian.Builder().Fill(1, jacobian.Size()/len(at))}
}

// distinct returns the sorted set of the values, and each value's place in it.
func distinct(values []int) (set, places []int) {
	set = slices.Compact(slices.Sorted(slices.Values(values)))
	return set, expr.Table(len(values), func(i int) int {
		place, _ := slices.BinarySearch(set, values[i])
		return place
	})
}

// scatter adds element n into place to[n] of a vector of the given size. The result has a Jacobian and unit scale.
func (t term) scatter(to []int, size int) term {
	n := t.size()
	if t.jacobian == nil {
		rows, row := distinct(t.at)
		return t.with(rows, t.scale.Scatter(expr.Table(n, func(i int) int { return row[i]*size + to[i] }), len(rows)*size))
	}
	k := len(t.at)
	scaled := t.jacobian.Mul(t.scale.Tile(k))
	return t.with(t.at, scaled.Scatter(expr.Table(k*n, func(i int) int { return i/n*size + to[i%n] }), k*size))
}

func (t term) dense() term { return t.scatter(identity(t.size()), t.size()) }

// sum is scatter, but it stays without a Jacobian if each output reads one element of the basis.
func (t term) sum(to []int, size int) term {
	if t.jacobian != nil {
		return t.scatter(to, size)
	}
	at, filled := slices.Repeat(t.at[:1], size), make([]bool, size)
	for i, out := range to {
		if filled[out] && at[out] != t.at[i] {
			return t.scatter(to, size)
		}
		at[out], filled[out] = t.at[i], true
	}
	return term{basis: t.basis, at: at, scale: t.scale.Scatter(to, size)}
}

func (t term) take(index []int) term {
	n, m := t.size(), len(index)
	if t.jacobian == nil {
		t.at = expr.Table(m, func(i int) int { return t.at[index[i]] })
	} else {
		t.jacobian = t.jacobian.Take(expr.Table(len(t.at)*m, func(i int) int { return i/m*n + index[i%m] }))
	}
	t.scale = t.scale.Take(index)
	return t
}

// times multiplies the term, as rows of k elements, by a k x j matrix.
func (t term) times(matrix *expr.Expr, k int) term {
	j := matrix.Size() / k
	if t.jacobian == nil && t.size() == k {
		rows, row := distinct(t.at)
		to := expr.Table(k*j, func(i int) int { return row[i/j]*j + i%j })
		return t.with(rows, matrix.Mul(t.scale.Repeat(j)).Scatter(to, len(rows)*j))
	}
	t = t.dense()
	return t.with(t.at, t.jacobian.MatMul(matrix, k))
}

// gather reads, for each row of data, one run of width elements.
func (t term) gather(group *expr.Expr, width int) term {
	switch {
	case t.jacobian == nil && slices.Equal(t.at[width:], t.at[:len(t.at)-width]): // all groups read the same
		t.at = t.at[:width]
	case t.jacobian == nil && t.basis.diagonal():
		set, _ := distinct(t.at)
		t.basis, t.at = &basis{
			variances: t.basis.variances.Take(t.at).Lookup(group, width),
			root:      t.basis,
			ids:       t.basis.places(t.at).Lookup(group, width),
			ties:      width > 1 && len(set) < len(t.at),
		}, identity(width)
	default:
		t = t.dense()
		k := len(t.at)
		return t.with(t.at, t.jacobian.Transpose(k, t.size()).Lookup(group, width*k).Transpose(width, k))
	}
	t.scale = t.scale.Lookup(group, width)
	return t
}

// plus adds a term of the same basis.
func (t term) plus(u term) term {
	if t.jacobian == nil && u.jacobian == nil && slices.Equal(t.at, u.at) {
		t.scale = t.scale.Add(u.scale)
		return t
	}
	t, u = t.dense(), u.dense()
	rows, row := distinct(slices.Concat(t.at, u.at))
	n := t.size()
	widen := func(jacobian *expr.Expr, row []int) *expr.Expr {
		return jacobian.Scatter(expr.Table(jacobian.Size(), func(i int) int { return row[i/n]*n + i%n }), len(rows)*n)
	}
	return t.with(rows, widen(t.jacobian, row).Add(widen(u.jacobian, row[len(t.at):])))
}

// variance is that of each element.
func (t term) variance() *expr.Expr {
	k := len(t.at)
	var unscaled *expr.Expr
	switch {
	case t.jacobian == nil:
		unscaled = covariances(t.basis, t.at, t.basis, t.at)
	case t.basis.diagonal():
		unscaled = t.basis.variances.Take(t.at).MatMul(t.jacobian.Square(), k)
	default:
		unscaled = expr.Quadratic(covarianceMatrix(t.basis, t.at, t.basis, t.at).Pack(k), t.jacobian)
	}
	return unscaled.Mul(t.scale.Square())
}

// covariance is that of each element with the same element of a term of a related basis.
func (t term) covariance(u term) *expr.Expr {
	if t.jacobian == nil && u.jacobian != nil {
		return u.covariance(t)
	}
	if t.jacobian == nil {
		return covariances(t.basis, t.at, u.basis, u.at).Mul(t.scale.Mul(u.scale))
	}
	withU := covarianceMatrix(t.basis, t.at, u.basis, u.at)
	if u.jacobian != nil {
		withU = withU.MatMul(u.jacobian, len(u.at))
	}
	return t.jacobian.Mul(withU).SumDown(t.size()).Mul(t.scale.Mul(u.scale))
}

// looseTerms is how many terms of one basis stay apart. Pairs of terms cost less than their joint Jacobian while
// they are few.
const looseTerms = 4

// addTerm adds t to a list that the caller owns.
func addTerm(terms []term, t term) []term {
	if t.scale.IsZero() {
		return terms
	}
	kin := 0
	for i, u := range terms {
		if !u.basis.same(t.basis) {
			continue
		}
		if kin++; kin == looseTerms || (u.jacobian == nil) == (t.jacobian == nil) && slices.Equal(u.at, t.at) {
			terms[i] = u.plus(t)
			return terms
		}
	}
	return append(terms, t)
}
