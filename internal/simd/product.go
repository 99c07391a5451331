package simd

import generated "example.com/ensemble/vb/simd"

const (
	// Strip is the unit of width, in lanes, of [Path.Product], and the height of [Path.Transpose].
	Strip = 8
	// LargestBlock is the largest order of the block of results that [Path.Pairs] keeps in registers.
	LargestBlock = 5

	productRows = 6 // the most results that a product kernel keeps in registers
)

type productKernel func(vectors, scalars []float64, terms, results []uint32)

type pairKernel func(vectors []float64, left, right, results []uint32)

// Product multiplies a matrix of scalars by a column of vectors, of which it uses the first width lanes. For each
// triple (row, addend, result) in results it sets
//
//	vectors[result] = vectors[addend] + the sum of scalars[row+column] vectors[vector]
//
// over the pairs (vector, column) in terms. Width is a multiple of [Strip], and neither table is empty.
func (p Path) Product(vectors, scalars []float64, terms, results []uint32, width int) {
	// The results go in blocks whose heights differ by at most one, since low blocks leave the processor idle.
	height, tall := len(results)/3, 0
	if n := height; n > productRows {
		blocks := (n + productRows - 1) / productRows
		height = n / blocks
		tall = (n - height*blocks) * (height + 1) * 3
	}
	byWidth := routines[p].product
	for lane := 0; lane < width; lane += len(byWidth) * Strip {
		kernels := &byWidth[min((width-lane)/Strip, len(byWidth))-1]
		if tall > 0 {
			kernels[height](vectors[lane:], scalars, terms, results[:tall])
		}
		kernels[height-1](vectors[lane:], scalars, terms, results[tall:])
	}
}

// four is the numbers from an offset. With more at a time, the compiler runs out of registers.
func four(vectors []float64, at int) []float64 { return vectors[at : at+4 : at+4] }

func productGo(vectors, scalars []float64, terms, results []uint32) {
	for ; len(results) >= 3; results = results[3:] {
		row, a := scalars[results[0]:], (*[Strip]float64)(vectors[results[1]:])
		s0, s1, s2, s3, s4, s5, s6, s7 := a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]
		for k := 1; k < len(terms); k += 2 {
			v, c := four(vectors, int(terms[k-1])), row[terms[k]]
			s0, s1, s2, s3 = s0+c*v[0], s1+c*v[1], s2+c*v[2], s3+c*v[3]
			v = four(vectors, int(terms[k-1])+4)
			s4, s5, s6, s7 = s4+c*v[0], s5+c*v[1], s6+c*v[2], s7+c*v[3]
		}
		*(*[Strip]float64)(vectors[results[2]:]) = [Strip]float64{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}

// Pairs multiplies two matrices of vectors, lane by lane. Left is an n x K matrix laid out [k][n], results is a
// run of n x n matrices, and right has a K x n matrix for each of those.
func (p Path) Pairs(vectors []float64, n int, left, right, results []uint32) {
	if kernel := routines[p].pairs[n-1]; kernel != nil {
		kernel(vectors, left, right, results)
	} else {
		pairsGo(vectors, n, left, right, results)
	}
}

func pairsGo(vectors []float64, n int, left, right, results []uint32) {
	for at, result := range results {
		block, i, j := at/(n*n), at/n%n, at%n
		column := right[block*len(left):]
		for lane := 0; lane < Lanes; lane += Strip {
			var s0, s1, s2, s3, s4, s5, s6, s7 float64
			for k := 0; k < len(left); k += n {
				a, b := int(left[k+i])+lane, int(column[k+j])+lane
				x, y := four(vectors, a), four(vectors, b)
				s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
				x, y = four(vectors, a+4), four(vectors, b+4)
				s4, s5, s6, s7 = s4+x[0]*y[0], s5+x[1]*y[1], s6+x[2]*y[2], s7+x[3]*y[3]
			}
			*(*[Strip]float64)(vectors[int(result)+lane:]) = [Strip]float64{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

// Transpose turns vectors into columns. Each row of the table holds the offsets of [Strip] vectors and then of a
// result, and lane l of vector i goes to vectors[result + l*stride + i]. The table is not empty.
func (p Path) Transpose(vectors []float64, table []uint32, stride int) {
	routines[p].transpose(vectors, table, stride)
}

func transposeGo(vectors []float64, table []uint32, stride int) {
	for ; len(table) > Strip; table = table[Strip+1:] {
		for i, from := range table[:Strip] {
			column := vectors[int(table[Strip])+i:]
			for lane, v := range generated.At(vectors, from) {
				column[lane*stride] = v
			}
		}
	}
}

// Drain sets each of sums to the total of the lanes of one of the consecutive vectors, and zeroes those.
func (p Path) Drain(sums, vectors []float64) {
	if len(sums) > 0 {
		routines[p].drain(sums, vectors[:len(sums)*Lanes])
	}
}

func drainGo(sums, vectors []float64) {
	for i := range sums {
		var even, odd float64
		v := generated.At(vectors, uint32(i*Lanes))
		for lane := 0; lane < Lanes; lane += 2 {
			even, odd = even+v[lane], odd+v[lane+1]
		}
		sums[i] = even + odd
	}
	clear(vectors)
}
