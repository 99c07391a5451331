package decompose

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Contrast names the function G by which FastICA measures non-Gaussianity.
type Contrast string

// The contrasts.
const (
	LogCosh Contrast = "logcosh" // G(y) = log cosh y; suits most sources
	Exp     Contrast = "exp"     // G(y) = -exp(-y^2 / 2); suits very heavy tails and outliers
	Cube    Contrast = "cube"    // G(y) = y^4 / 4, the kurtosis; suits light tails
)

type contrast struct {
	value func(y float64) float64
	// slopes returns G' and G''.
	slopes func(y float64) (float64, float64)
	// gaussian is E[G] of a standard normal variable.
	gaussian float64
}

var contrasts = map[Contrast]contrast{
	LogCosh: {
		func(y float64) float64 { return math.Abs(y) + math.Log(0.5+0.5*math.Exp(-2*math.Abs(y))) },
		func(y float64) (float64, float64) { t := 1 - 2/(1+math.Exp(2*min(y, 20))); return t, 1 - t*t },
		0.374567207491438,
	},
	Exp: {
		func(y float64) float64 { return -math.Exp(-y * y / 2) },
		func(y float64) (float64, float64) { e := math.Exp(-y * y / 2); return y * e, (1 - y*y) * e },
		-1 / math.Sqrt2,
	},
	Cube: {
		func(y float64) float64 { return y * y * y * y / 4 },
		func(y float64) (float64, float64) { return y * y * y, 3 * y * y },
		0.75,
	},
}

// contrastPass takes a contrast's expectations over whitened data.
type contrastPass struct {
	contrast
	channels *mat.Dense // one row a whitened channel
	output   []float64
}

func newContrastPass(white *mat.Dense, c contrast) *contrastPass {
	return &contrastPass{c, mat.DenseCopyOf(white.T()), make([]float64, white.RawMatrix().Rows)}
}

func (p *contrastPass) project(w []float64) {
	clear(p.output)
	for j, weight := range w {
		floats.AddScaled(p.output, weight, p.channels.RawRowView(j))
	}
}

// step returns the fixed-point update E[z G'(w z)] - E[G”(w z)] w of each row of w.
func (p *contrastPass) step(w *mat.Dense) *mat.Dense {
	units, size := w.Dims()
	next := mat.NewDense(units, size, nil)
	for u := range units {
		p.project(w.RawRowView(u))
		var curvature float64
		for i, y := range p.output {
			slope, bend := p.slopes(y)
			p.output[i] = slope
			curvature += bend
		}
		for j := range size {
			next.Set(u, j, (floats.Dot(p.output, p.channels.RawRowView(j))-curvature*w.At(u, j))/float64(len(p.output)))
		}
	}
	return next
}

// negentropies returns (E[G(w z)] - E[G(normal)])^2 for each row of w.
func (p *contrastPass) negentropies(w *mat.Dense) []float64 {
	out := make([]float64, w.RawMatrix().Rows)
	for u := range out {
		p.project(w.RawRowView(u))
		var sum float64
		for _, y := range p.output {
			sum += p.value(y)
		}
		gap := sum/float64(len(p.output)) - p.gaussian
		out[u] = gap * gap
	}
	return out
}
