package model

import (
	"slices"

	"example.com/ensemble/model/expr"
)

// basis is a vector of zero-mean deviations on which values depend linearly. Different bases are uncorrelated,
// except for gathered parts of one root, and for remainders of products that share factors.
type basis struct {
	variances *expr.Expr // of uncorrelated elements
	packed    *expr.Expr // or their whole covariance

	root *basis     // or: the uncorrelated basis from which each row gathers these, with the variances above,
	ids  *expr.Expr // at these places,
	ties bool       // of which two may be the same

	x, y *Moments // or: the elements are dx dy - E[dx dy]
	// found holds a product's covariances with other products. Along a chain of products each is asked for
	// exponentially often.
	found map[*basis][]foundCovariances
}

type foundCovariances struct {
	i, j   []int
	values *expr.Expr
}

func (b *basis) diagonal() bool { return b.variances != nil && !b.ties }

// same is true also of two equal gathers, which are made apart.
func (b *basis) same(c *basis) bool {
	return b == c || b.root != nil && b.root == c.root && b.ids == c.ids
}

func (b *basis) origin() *basis {
	if b.root != nil {
		return b.root
	}
	return b
}

func (b *basis) related(c *basis) bool { return b.origin() == c.origin() || b.x != nil && c.x != nil }

// places are the numbers of elements of b in its origin.
func (b *basis) places(at []int) *expr.Expr {
	if b.root != nil {
		return b.ids.Take(at)
	}
	numbers := make([]float64, len(at))
	for i, place := range at {
		numbers[i] = float64(place)
	}
	return b.variances.Builder().Const(numbers...)
}

// covariances returns Cov(b[i[n]], c[j[n]]) for each n, for related bases.
func covariances(b *basis, i []int, c *basis, j []int) *expr.Expr {
	switch {
	case b.x != nil:
		return productCovariances(b, i, c, j)
	case b.packed != nil:
		return b.packed.Take(expr.Table(len(i), func(n int) int { return expr.Packed(i[n], j[n]) }))
	case b.same(c) && slices.Equal(i, j):
		return b.variances.Take(i)
	case b.same(c) && b.diagonal():
		return expr.Concat(b.variances, b.variances.Builder().Const(0)).Take(expr.Table(len(i), func(n int) int {
			if i[n] == j[n] {
				return i[n]
			}
			return b.variances.Size()
		}))
	default:
		return b.variances.Take(i).Mul(b.places(i).Equal(c.places(j)))
	}
}

// productCovariances is [covariances] for the remainders of two products, by Isserlis' theorem.
func productCovariances(b *basis, i []int, c *basis, j []int) *expr.Expr {
	for _, found := range b.found[c] {
		if slices.Equal(found.i, i) && slices.Equal(found.j, j) {
			return found.values
		}
	}
	x, y, u, v := b.x.Take(i), b.y.Take(i), c.x.Take(j), c.y.Take(j)
	values := x.Cov(u).Mul(y.Cov(v)).Add(x.Cov(v).Mul(y.Cov(u)))
	b.found[c] = append(b.found[c], foundCovariances{i, j, values})
	return values
}

// covarianceMatrix returns Cov(b[i[r]], c[j[s]]) as a matrix over r and s.
func covarianceMatrix(b *basis, i []int, c *basis, j []int) *expr.Expr {
	n := len(i) * len(j)
	return covariances(b, expr.Table(n, func(t int) int { return i[t/len(j)] }), c, expr.Table(n, func(t int) int { return j[t%len(j)] }))
}
