// Package band factorises the block-banded precision of latents that are tied over time, in time linear in the
// number of rows.
//
// Vectors are in tiles: row r is in tile r % tiles at lane r / tiles, and a tile is laid out [element][lane]. A row
// of a banded matrix is its own packed symmetric block, then its full block with each of the lag rows before it.
package band

import (
	"math"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/tile"
)

// Solver holds the LDL' factors of one matrix.
type Solver struct {
	rows, tiles, size, lag int
	width                  int       // scalars in a column of the band, from the diagonal down
	factor, inverse        []float64 // by column
	vector                 []float64
}

// New makes a solver for rows blocks of the given size, each tied to lag earlier ones.
func New(rows, size, lag int) *Solver {
	width := (lag + 1) * size
	return &Solver{
		rows: rows, tiles: (rows + tile.Lanes - 1) / tile.Lanes, size: size, lag: lag, width: width,
		factor: make([]float64, rows*size*width), inverse: make([]float64, rows*size*width), vector: make([]float64, rows*size),
	}
}

// each pairs every stored element's place in the tiles with its place in the columns.
func (s *Solver) each(visit func(tiled, banded int)) {
	k := s.size
	stored := expr.Triangle(k) + s.lag*k*k
	for row := range s.rows {
		base := row%s.tiles*stored*tile.Lanes + row/s.tiles
		for i := range k {
			for j := range i + 1 {
				visit(base+expr.Packed(i, j)*tile.Lanes, (row*k+j)*s.width+i-j)
			}
			for gap := 1; gap <= min(s.lag, row); gap++ {
				for j := range k {
					visit(base+(expr.Triangle(k)+((gap-1)*k+i)*k+j)*tile.Lanes, ((row-gap)*k+j)*s.width+gap*k+i-j)
				}
			}
		}
	}
}

// column is the part of column j of a band that lies inside the matrix.
func (s *Solver) column(band []float64, j int) []float64 {
	return band[j*s.width:][:min(s.width-j%s.size, len(s.vector)-j)]
}

// Factorise returns the log determinant of the precision, or NaN if it is not positive definite, and writes the
// blocks of its inverse that lie inside the band.
func (s *Solver) Factorise(precision, covariance []float64) float64 {
	s.each(func(tiled, banded int) { s.factor[banded] = precision[tiled] })
	logDet := 0.0
	for j := range s.vector {
		column := s.column(s.factor, j)
		if !(column[0] > 0) {
			return math.NaN()
		}
		logDet += math.Log(column[0])
		for i := 1; i < len(column); i++ {
			ratio, later := column[i]/column[0], s.factor[(j+i)*s.width:]
			for n, x := range column[i:] {
				later[n] -= ratio * x
			}
			column[i] = ratio
		}
	}
	// Takahashi's recurrence: Sigma = D^-1 L^-1 + (I - L') Sigma, from the last column back.
	for j := len(s.vector) - 1; j >= 0; j-- {
		l, sigma := s.column(s.factor, j), s.column(s.inverse, j)
		clear(sigma)
		for i := 1; i < len(l); i++ {
			later := s.inverse[(j+i)*s.width:]
			sigma[i] -= later[0] * l[i]
			for n := i + 1; n < len(l); n++ {
				sigma[n] -= later[n-i] * l[i]
				sigma[i] -= later[n-i] * l[n]
			}
		}
		sigma[0] = 1 / l[0]
		for i := 1; i < len(l); i++ {
			sigma[0] -= l[i] * sigma[i]
		}
	}
	s.each(func(tiled, banded int) { covariance[tiled] = s.inverse[banded] })
	return logDet
}

// Solve replaces x by the inverse of the last matrix times x.
func (s *Solver) Solve(x []float64) {
	place := func(j int) int { return (j/s.size%s.tiles*s.size+j%s.size)*tile.Lanes + j/s.size/s.tiles }
	for j := range s.vector {
		s.vector[j] = x[place(j)]
	}
	for j := range s.vector {
		l := s.column(s.factor, j)
		for i := 1; i < len(l); i++ {
			s.vector[j+i] -= l[i] * s.vector[j]
		}
		s.vector[j] /= l[0]
	}
	for j := len(s.vector) - 1; j >= 0; j-- {
		l := s.column(s.factor, j)
		for i := 1; i < len(l); i++ {
			s.vector[j] -= l[i] * s.vector[j+i]
		}
		x[place(j)] = s.vector[j]
	}
}
