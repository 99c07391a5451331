package separate

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
)

const defaultStarts = 4

// linearFit is the FastICA solution from which the nonlinear methods set out.
func (j *job) linearFit(x *mat.Dense, sources int) (*decompose.Independent, error) {
	o := decompose.ICAOptions{Context: j.ctx, Sources: sources, Starts: 3, Interrupt: j.ctx.Err}
	return decompose.FastICA(x, o, j.rng)
}

// turns returns one rotation of the linear solution for each start: none, 45 degrees in each pair of sources, then
// random ones. A distortion can make a sum of sources less Gaussian than the sources, and FastICA then finds that sum.
func (j *job) turns(sources int) []*mat.Dense {
	turns := make([]*mat.Dense, cmp.Or(j.Starts, defaultStarts))
	if sources == 1 {
		turns = turns[:1]
	}
	for start := range turns {
		turn := mat.NewDense(sources, sources, nil)
		for a := range sources {
			turn.Set(a, a, 1)
		}
		for a := range sources {
			for b := range a {
				if start > 1 {
					rotate(turn, a, b, 2*math.Pi*j.rng.Float64())
				} else if start == 1 && a%2 == 1 && b == a-1 {
					rotate(turn, a, b, math.Pi/4)
				}
			}
		}
		turns[start] = turn
	}
	return turns
}

func rotate(m *mat.Dense, a, b int, angle float64) {
	sin, cos := math.Sincos(angle)
	p, q := m.RawRowView(a), m.RawRowView(b)
	for i := range p {
		p[i], q[i] = cos*p[i]+sin*q[i], cos*q[i]-sin*p[i]
	}
}

func product(a, b mat.Matrix) *mat.Dense {
	var out mat.Dense
	out.Mul(a, b)
	return &out
}
