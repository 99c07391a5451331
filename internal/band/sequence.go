package band

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// sequence holds the LDL' factors of a banded matrix, found one scalar column after another.
type sequence struct {
	size, width int // of a block, and of a column of the band from the diagonal down
	columns     int
	margin      int   // before the first column, where the first rows' ties to nothing go
	offsets     []int // of a row's stored elements from its first column
	// Both hold the band by column.
	factor, inverse []float64
}

func newSequence(rows int, shape Shape) *sequence {
	k := shape.Size
	s := &sequence{size: k, width: (shape.Lag + 1) * k, columns: rows * k, offsets: make([]int, shape.Width())}
	s.margin = shape.Lag * k * s.width
	shape.entries(func(place, i, gap, j int) { s.offsets[place] = (j-gap*k)*s.width + gap*k + i - j })
	s.factor = make([]float64, s.margin+s.columns*s.width)
	return s
}

// start is the place of a row's first column.
func (s *sequence) start(row int) int { return s.margin + row*s.size*s.width }

// column is the part of column j of a band that lies inside the matrix.
func (s *sequence) column(band []float64, j int) []float64 {
	return band[s.margin+j*s.width:][:min(s.width-j%s.size, s.columns-j)]
}

func (s *sequence) pivot(j int) float64 { return s.factor[s.margin+j*s.width] }

// factorise returns the log determinant, or NaN. If it is given the accepted pivots it guards each, writes in its
// place what was added, and reports whether anything was.
func (s *sequence) factorise(ctx context.Context, guard []float64) (logDet float64, lifted bool) {
	for j := range s.columns {
		column := s.column(s.factor, j)
		if guard != nil {
			pivot := column[0]
			if pivot < leastPivot*guard[j] {
				column[0], lifted = max(guard[j], -pivot), true
			}
			guard[j] = column[0] - pivot
		}
		if !(column[0] > 0) || ctx.Err() != nil {
			return math.NaN(), false
		}
		logDet += math.Log(column[0])
		reciprocal := 1 / column[0]
		for i := 1; i < len(column); i++ {
			ratio := column[i] * reciprocal
			floats.AddScaled(s.factor[s.margin+(j+i)*s.width:][:len(column)-i], -ratio, column[i:])
			column[i] = ratio
		}
	}
	return logDet, lifted
}

// invert runs Takahashi's recurrence, Sigma = D^-1 L^-1 + (I - L') Sigma, from the last column back.
func (s *sequence) invert(ctx context.Context) {
	for j := s.columns - 1; j >= 0 && ctx.Err() == nil; j-- {
		l, sigma := s.column(s.factor, j), s.column(s.inverse, j)
		clear(sigma)
		for i := 1; i < len(l); i++ {
			below := l[i+1:]
			later, out := s.inverse[s.margin+(j+i)*s.width:][:len(below)+1], sigma[i+1:][:len(below)]
			own, sum := l[i], later[0]*l[i]
			for n, x := range later[1:] {
				out[n] -= x * own
				sum += x * below[n]
			}
			sigma[i] -= sum
		}
		sigma[0] = 1/l[0] - floats.Dot(l[1:], sigma[1:])
	}
}

// solve replaces x by Sigma x, spoils y, and returns y' Sigma y.
func (s *sequence) solve(x, y []float64) (quadratic float64) {
	for j := range s.columns {
		l := s.column(s.factor, j)
		floats.AddScaled(x[j+1:j+len(l)], -x[j], l[1:])
		floats.AddScaled(y[j+1:j+len(l)], -y[j], l[1:])
		x[j], quadratic = x[j]/l[0], quadratic+y[j]*y[j]/l[0]
	}
	s.substitute(x)
	return quadratic
}

// substitute replaces x by L'^-1 x.
func (s *sequence) substitute(x []float64) {
	for j := s.columns - 1; j >= 0; j-- {
		l := s.column(s.factor, j)
		x[j] -= floats.Dot(l[1:], x[j+1:j+len(l)])
	}
}

// Draw factorises a precision that holds one row after another. It returns the function that turns standard normal
// numbers, in place, into a draw of zero mean and that precision, or into several one after another.
func Draw(precision []float64, size, lag int) (func(normals []float64), error) {
	shape := Shape{Size: size, Lag: lag}
	stored := shape.Width()
	s := newSequence(len(precision)/stored, shape)
	for n, p := range precision {
		s.factor[s.start(n/stored)+s.offsets[n%stored]] = p
	}
	if logDet, _ := s.factorise(context.Background(), nil); math.IsNaN(logDet) {
		return nil, errors.New("the precision is not positive definite")
	}
	return func(normals []float64) {
		for z := range slices.Chunk(normals, s.columns) {
			for j := range z {
				z[j] /= math.Sqrt(s.pivot(j))
			}
			s.substitute(z)
		}
	}, nil
}
