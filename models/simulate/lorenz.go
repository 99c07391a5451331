package simulate

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

const (
	lorenzStep     = 0.01
	stepsPerSample = 5
	burnInSamples  = 500
)

type lorenzSystem struct{ sigma, rho, beta float64 }

func (l lorenzSystem) slope(p r3.Vec) r3.Vec {
	return r3.Vec{X: l.sigma * (p.Y - p.X), Y: p.X*(l.rho-p.Z) - p.Y, Z: p.X*p.Y - l.beta*p.Z}
}

// advance moves on one sample by the classical Runge-Kutta rule.
func (l lorenzSystem) advance(p r3.Vec) r3.Vec {
	for range stepsPerSample {
		a := l.slope(p)
		b := l.slope(r3.Add(p, r3.Scale(lorenzStep/2, a)))
		c := l.slope(r3.Add(p, r3.Scale(lorenzStep/2, b)))
		d := l.slope(r3.Add(p, r3.Scale(lorenzStep, c)))
		p = r3.Add(p, r3.Scale(lorenzStep/6, r3.Add(r3.Add(a, d), r3.Scale(2, r3.Add(b, c)))))
	}
	return p
}

func lorenz(g generator) (data, sources *mat.Dense) {
	states := mat.NewDense(g.rows, 8, nil)
	for n, system := range []lorenzSystem{{3, 26.5, 1}, {4, 30, 1}} {
		p := r3.Vec{X: 1 + g.signals.NormFloat64(), Y: 1 + g.signals.NormFloat64(), Z: 1 + g.signals.NormFloat64()}
		for t := -burnInSamples; t < g.rows; t++ {
			if p = system.advance(p); t >= 0 {
				copy(states.RawRowView(t)[3*n:], []float64{p.X, p.Y, p.Z})
			}
		}
	}
	for t := range g.rows {
		copy(states.RawRowView(t)[6:], []float64{math.Cos(float64(t) / 3), math.Sin(float64(t) / 3)})
	}
	sources = standardise(states)
	visible := []int{0, 2, 3, 5, 6}
	seen := g.fill(len(visible), func(t, j int) float64 { return sources.At(t, visible[j]) })
	network := Mixture{Sources: len(visible), Hidden: 20, Channels: 10, WeightSD: 1, BiasSD: 1, NoiseSD: 0.1}
	return network.observe(g, seen), sources
}
