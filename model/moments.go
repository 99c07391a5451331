package model

import (
	"slices"

	"example.com/ensemble/model/expr"
)

// Moments describes a value under the posterior: its mean, its linear dependence on deviations that other values
// may share, and a private variance that is independent of everything else, its own other elements included.
//
// A node's maths is written with the methods of Moments, which keep the shared parts exact. A node that uses one
// input in two places, and combines the results, first calls [Moments.Shared] on it.
type Moments struct {
	// Dims are the value's dimensions. The engine sets them on what a node returns.
	Dims []int
	Mean *expr.Expr
	// Seen is 1 at an observation's values and 0 at its holes. It is nil if there are no holes.
	Seen *expr.Expr

	terms   []term
	private *expr.Expr
}

// Known is a value without uncertainty.
func Known(value *expr.Expr) Moments { return Independent(value, value.Zero()) }

// Independent is a vector whose elements are independent of one another and of everything else.
func Independent(mean, variance *expr.Expr) Moments {
	return Moments{Dims: []int{mean.Size()}, Mean: mean, private: variance}
}

// Joint is a Gaussian vector with the given packed covariance. Its parts stay correlated.
func Joint(mean, packedCovariance *expr.Expr) Moments {
	m := Known(mean)
	m.terms = []term{selection(&basis{packed: packedCovariance}, identity(mean.Size()), mean)}
	return m
}

// Size is the number of elements.
func (m Moments) Size() int { return m.Mean.Size() }

// Shape is the shape of m in one row.
func (m Moments) Shape() Shape { return Shape{Dims: m.Dims} }

// Exact reports whether the value has no uncertainty.
func (m Moments) Exact() bool { return len(m.terms) == 0 && m.private.IsZero() }

// Var is the variance of each element.
func (m Moments) Var() *expr.Expr {
	total := m.private
	for i, t := range m.terms {
		total = total.Add(t.variance())
		for _, u := range m.terms[:i] {
			if t.basis.related(u.basis) {
				total = total.Add(t.covariance(u).Times(2))
			}
		}
	}
	return total
}

// Cov is the covariance of each element with the same element of another value.
func (m Moments) Cov(other Moments) *expr.Expr {
	total := m.Mean.Zero()
	for _, t := range m.terms {
		for _, u := range other.terms {
			if t.basis.related(u.basis) {
				total = total.Add(t.covariance(u))
			}
		}
	}
	return total
}

// Shared returns the same value with its private variance made traceable, so that it can be used more than once.
func (m Moments) Shared() Moments {
	if m.private.IsZero() {
		return m
	}
	own := selection(&basis{variances: m.private}, identity(m.Size()), m.Mean)
	m.terms, m.private = append(slices.Clip(m.terms), own), m.Mean.Zero()
	return m
}

// mapped is the value with the given mean and private variance whose terms are f of m's.
func (m Moments) mapped(mean, private *expr.Expr, f func(term) term) Moments {
	out := Independent(mean, private)
	for _, t := range m.terms {
		out.terms = addTerm(out.terms, f(t))
	}
	return out
}

// Linearised is the value with the given mean that deviates by slope times m's deviation, plus an independent
// remainder of the given variance.
func (m Moments) Linearised(mean, slope, remainder *expr.Expr) Moments {
	out := m.mapped(mean, m.private.Mul(slope.Square()).Add(remainder), func(t term) term {
		t.scale = t.scale.Mul(slope)
		return t
	})
	out.Dims = m.Dims
	return out
}

// Scale multiplies by known numbers.
func (m Moments) Scale(by *expr.Expr) Moments { return m.Linearised(m.Mean.Mul(by), by, m.Mean.Zero()) }

// Neg is -m.
func (m Moments) Neg() Moments { return m.Scale(m.Mean.Builder().Const(-1)) }

// Add is the sum of two values of one size.
func (m Moments) Add(other Moments) Moments {
	sum := Moments{Dims: m.Dims, Mean: m.Mean.Add(other.Mean), terms: slices.Clone(m.terms), private: m.private.Add(other.private)}
	for _, t := range other.terms {
		sum.terms = addTerm(sum.terms, t)
	}
	return sum
}

// Sub is the difference of two values of one size.
func (m Moments) Sub(other Moments) Moments { return m.Add(other.Neg()) }

// smallestVariance keeps the quadrature's points apart, so that their differences are more than rounding.
const smallestVariance = 1e-12

// Map applies a smooth, slowly growing function to each element, by three-point Gauss-Hermite quadrature.
func (m Moments) Map(f func(*expr.Expr) *expr.Expr) Moments {
	middle := f(m.Mean)
	if m.Exact() {
		return m.Linearised(middle, middle.Zero(), middle.Zero())
	}
	step := m.Var().Times(3).Plus(smallestVariance).Sqrt()
	high, low := f(m.Mean.Add(step)), f(m.Mean.Sub(step))
	// The weights are 1/6, 2/3, 1/6. The odd part gives the slope, and the even part the mean and the remainder.
	bend := high.Add(low).Sub(middle.Times(2)).Times(1.0 / 6)
	return m.Linearised(middle.Add(bend), high.Sub(low).Times(0.5).Mul(step.Reciprocal()), bend.Square().Times(2))
}

// Mul is the product of two values of one size, element by element. Its mean and covariances are exact for
// Gaussian factors.
func (m Moments) Mul(other Moments) Moments {
	mean, zero := m.Mean.Mul(other.Mean).Add(m.Cov(other)), m.Mean.Zero()
	product := m.Linearised(mean, other.Mean, zero).Add(other.Linearised(zero, m.Mean, zero))
	// Of dx dy, whatever has a private factor is private; the rest is a basis of its own.
	x, y := m, other
	x.private, y.private = zero, zero
	product.private = product.private.Add(m.private.Mul(other.Var())).Add(other.private.Mul(x.Var()))
	if len(x.terms) > 0 && len(y.terms) > 0 {
		remainder := &basis{x: &x, y: &y, found: map[*basis][]foundCovariances{}}
		product.terms = append(product.terms, selection(remainder, identity(m.Size()), mean))
	}
	return product
}

// MatMul multiplies each run of k elements by a k x j matrix.
func (m Moments) MatMul(matrix Moments, k int) Moments {
	j := matrix.Size() / k
	if len(matrix.terms) > 0 || m.Size() > k && !matrix.Exact() { // the matrix's deviations reach several outputs
		n := m.Size() * j
		products := m.Take(expr.Table(n, func(i int) int { return i / j })).Mul(matrix.Take(expr.Table(n, func(i int) int { return i % (k * j) })))
		return products.Scatter(expr.Table(n, func(i int) int { return i/(k*j)*j + i%j }), n/k)
	}
	fromMatrix := m.Mean.Square().Add(m.Var()).MatMul(matrix.private, k)
	return m.Shared().mapped(m.Mean.MatMul(matrix.Mean, k), fromMatrix, func(t term) term { return t.times(matrix.Mean, k) })
}

// Take is the vector of the elements at the given places.
func (m Moments) Take(index []int) Moments {
	if set, _ := distinct(index); len(set) < len(index) {
		m = m.Shared()
	}
	return m.mapped(m.Mean.Take(index), m.private.Take(index), func(t term) term { return t.take(index) })
}

// Slice is the elements from up to, but without, to.
func (m Moments) Slice(from, to int) Moments {
	return m.Take(expr.Table(to-from, func(i int) int { return from + i }))
}

// Scatter adds element i into place index[i] of a zero vector of the given size.
func (m Moments) Scatter(index []int, size int) Moments {
	return m.mapped(m.Mean.Scatter(index, size), m.private.Scatter(index, size), func(t term) term { return t.sum(index, size) })
}

// Stretch repeats the value to fill the given dimensions, as [Common] describes.
func (m Moments) Stretch(dims []int) Moments {
	if m.Size() != count(dims) {
		m = m.Take(stretchIndex(m.Dims, dims))
	}
	m.Dims = dims
	return m
}

// Gather reads, for each row of data, the run of width elements that its group number picks from a global value.
func (m Moments) Gather(group *expr.Expr, width int) Moments {
	return m.mapped(m.Mean.Lookup(group, width), m.private.Lookup(group, width), func(t term) term { return t.gather(group, width) })
}

// Align stretches values to their common dimensions.
func Align(values ...Moments) []Moments {
	shapes := make([]Shape, len(values))
	for i, v := range values {
		shapes[i] = v.Shape()
	}
	common, err := Common(shapes...)
	if err != nil {
		panic(expr.SizeError(err.Error()))
	}
	aligned := make([]Moments, len(values))
	for i, v := range values {
		aligned[i] = v.Stretch(common.Dims)
	}
	return aligned
}
