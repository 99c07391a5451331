package simd

// wholeVectors panics unless n is a multiple of Lanes, and reports whether there is anything to do.
func wholeVectors(n int) bool {
	if n%Lanes != 0 {
		panic("simd: a length is not a multiple of Lanes")
	}
	return n > 0
}

// Dots adds to out[i] the product of x with the i-th run of len(x) numbers in history. Here and in the other
// routines on plain slices, the vectors' length is a multiple of [Lanes].
func (p Path) Dots(history []float32, x, out []float64) {
	if wholeVectors(len(x)) && len(out) > 0 {
		routines[p].dots(history[:len(x)*len(out)], x, out)
	}
}

// Combine adds to x the sum of coef[i] times the i-th run of len(x) numbers in history.
func (p Path) Combine(history []float32, coef, x []float64) {
	if wholeVectors(len(x)) && len(coef) > 0 {
		routines[p].combine(history[:len(x)*len(coef)], coef, x)
	}
}

// Difference sets dst to a - b.
func (p Path) Difference(dst []float32, a, b []float64) {
	if wholeVectors(len(a)) {
		routines[p].difference(dst[:len(a)], a, b[:len(a)])
	}
}

// Axpy sets dst to a + t b. It may be the same slice as either.
func (p Path) Axpy(dst, a []float64, t float64, b []float64) {
	if wholeVectors(len(a)) {
		routines[p].axpy(dst[:len(a)], a, t, b[:len(a)])
	}
}

// Dot is the inner product of a and b.
func (p Path) Dot(a, b []float64) float64 {
	if !wholeVectors(len(a)) {
		return 0
	}
	return routines[p].dot(a, b[:len(a)])
}

func dotsGo(history []float32, x, out []float64) {
	for i := range out {
		out[i] += inner(history[i*len(x):], x)
	}
}

func dotGo(a, b []float64) float64 { return inner(a, b) }

func inner[T float32 | float64](a []T, b []float64) float64 {
	var s0, s1, s2, s3 float64
	for i := 0; i < len(b); i += 4 {
		x, y := a[i:i+4:i+4], b[i:i+4:i+4]
		s0 += float64(x[0]) * y[0]
		s1 += float64(x[1]) * y[1]
		s2 += float64(x[2]) * y[2]
		s3 += float64(x[3]) * y[3]
	}
	return (s0 + s1) + (s2 + s3)
}

func combineGo(history []float32, coef, x []float64) {
	for i, c := range coef {
		for j, h := range history[i*len(x):][:len(x)] {
			x[j] += c * float64(h)
		}
	}
}

func differenceGo(dst []float32, a, b []float64) {
	for i := range dst {
		dst[i] = float32(a[i] - b[i])
	}
}

func axpyGo(dst, a []float64, t float64, b []float64) {
	for i := range dst {
		dst[i] = a[i] + t*b[i]
	}
}
