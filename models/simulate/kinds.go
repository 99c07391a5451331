package simulate

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// Kind describes one of the named problems.
type Kind struct {
	Name, Summary string
	// Sources is the number of true sources.
	Sources int
}

var kinds = []struct {
	Kind
	recipe
}{
	{Kind{"mild", "8 sources through a random 8-30-20 asinh network", 8},
		Mixture{Sources: 8, Hidden: 30, Channels: 20, WeightSD: 1, BiasSD: 1, NoiseSD: 0.1}.recipe()},
	{Kind{"hard", "as mild, with larger first-layer weights and biases", 8},
		Mixture{Sources: 8, Hidden: 30, Channels: 20, WeightSD: 2, BiasSD: 4, NoiseSD: 0.1}.recipe()},
	{Kind{"pnl", "4 sources mixed linearly into 8 noisy channels, each then distorted", 4}, recipe{8, postNonlinear}},
	{Kind{"helix", "1 Gaussian source wound into a helix", 1}, recipe{3, helix}},
	{Kind{"lorenz", "two Lorenz systems and an oscillator, partly seen through a network", 8}, recipe{20, lorenz}},
	{Kind{"linear", "8 sources mixed linearly into 20 noisy channels", 8}, recipe{20, linear}},
	{Kind{"pnl-square", "4 sources mixed linearly into 4 noiseless channels, each then strongly distorted", 4}, recipe{4, squarePostNonlinear}},
	{Kind{"som", "a sinusoid and uniform noise in 2 channels with a cubic distortion", 2}, recipe{2, cubicPair}},
	{Kind{"gtm", "a sinusoid and uniform noise in 3 noisy channels, through a volume-conserving network", 2}, recipe{3, volumeConserving}},
	{Kind{"pnl-clipped", "as pnl, with sensors that clip at 1.5 sds", 4}, sensors(clip)},
	{Kind{"pnl-dead-zone", "as pnl, with sensors that read zero within 0.3 sds of it", 4}, sensors(deadZone)},
	{Kind{"pnl-root", "as pnl, with sensors that read the signed square root", 4}, sensors(signedRoot)},
	{Kind{"clusters", "4 Gaussian clusters in 5 channels; the sources mark each row's cluster", 4}, recipe{5, clusters}},
}

// Kinds lists the problems that Make knows.
func Kinds() []Kind {
	out := make([]Kind, len(kinds))
	for i, k := range kinds {
		out[i] = k.Kind
	}
	return out
}

// Make simulates rows of the named problem.
func Make(kind string, seed uint64, rows int) (Problem, error) {
	var names []string
	for _, k := range kinds {
		if k.Name == kind {
			return k.run(kind, seed, rows)
		}
		names = append(names, k.Name)
	}
	return Problem{}, fmt.Errorf("unknown problem %q (choose from %s)", kind, strings.Join(names, ", "))
}

func linear(g generator) (data, sources *mat.Dense) {
	sources = g.sources(8)
	return g.addNoise(g.mixRandomly(sources, 20), 0.1), sources
}

// distort passes the channels through a saturating, a cubic, an exponential and a compressing sensor in turn.
func distort(x *mat.Dense) *mat.Dense {
	return standardise(transform(x, func(_, j int, z float64) float64 {
		switch j % 4 {
		case 0:
			return math.Tanh(1.5 * z)
		case 1:
			return z*z*z + z
		case 2:
			return math.Exp(z)
		}
		return math.Asinh(4 * z)
	}))
}

func postNonlinear(g generator) (data, sources *mat.Dense) {
	sources = g.sources(4)
	return g.addNoise(distort(g.mixRandomly(sources, 8)), 0.03), sources
}

// sensors is the post-nonlinear problem with one curve for all channels.
func sensors(curve func(float64) float64) recipe {
	return recipe{8, func(g generator) (data, sources *mat.Dense) {
		sources = g.sources(4)
		read := transform(g.mixRandomly(sources, 8), func(_, _ int, z float64) float64 { return curve(z) })
		return g.addNoise(standardise(read), 0.03), sources
	}}
}

func clip(z float64) float64       { return max(-1.5, min(z, 1.5)) }
func deadZone(z float64) float64   { return math.Copysign(max(math.Abs(z)-0.3, 0), z) }
func signedRoot(z float64) float64 { return math.Copysign(math.Sqrt(math.Abs(z)), z) }

func clusters(g generator) (data, sources *mat.Dense) {
	sources = mat.NewDense(g.rows, 4, nil)
	for row := range g.rows {
		sources.Set(row, g.signals.IntN(4), 1)
	}
	return g.addNoise(g.mixRandomly(sources, 5), 0.5), sources
}

func squarePostNonlinear(g generator) (data, sources *mat.Dense) {
	sources = g.sources(4)
	return distort(standardise(g.mix(sources, g.wellConditioned(4, 4)))), sources
}

// wellConditioned draws Gaussian weights until no direction of the sources is nearly lost.
func (g generator) wellConditioned(outputs, inputs int) *mat.Dense {
	for {
		if w := g.weights(outputs, inputs, 1); mat.Cond(w, 2) < float64(inputs+1) {
			return w
		}
	}
}

func helix(g generator) (data, sources *mat.Dense) {
	sources = g.fill(1, func(int, int) float64 { return g.signals.NormFloat64() })
	data = mat.NewDense(g.rows, 3, nil)
	for i, s := range sources.RawMatrix().Data {
		data.SetRow(i, []float64{math.Cos(math.Pi * s), math.Sin(math.Pi * s), s})
	}
	return g.addNoise(data, 0.05), sources
}

// sinusoidAndNoise makes the two bounded, unit-variance sources of the map experiments.
func (g generator) sinusoidAndNoise() *mat.Dense {
	phase := 2 * math.Pi * g.signals.Float64()
	return g.fill(2, func(t, j int) float64 {
		if j == 0 {
			return math.Sqrt2 * math.Sin(float64(t)/2+phase)
		}
		return math.Sqrt(3) * (2*g.signals.Float64() - 1)
	})
}

// cubicPair is x = f(A s) with f(z) = z^3 + z.
func cubicPair(g generator) (data, sources *mat.Dense) {
	sources = g.sinusoidAndNoise()
	mixed := g.mix(sources, mat.NewDense(2, 2, []float64{0.7, 0.3, 0.3, 0.7}))
	return transform(mixed, func(_, _ int, z float64) float64 { return z*z*z + z }), sources
}

// volumeConserving is x = A s + tanh(U A s) + noise. U is strictly upper triangular, so the map from A s to x has a
// unit Jacobian determinant.
func volumeConserving(g generator) (data, sources *mat.Dense) {
	sources = g.sinusoidAndNoise()
	mixed := standardise(g.mix(sources, g.wellConditioned(3, 2)))
	upper := g.weights(3, 3, 1)
	for i := range 3 {
		clear(upper.RawRowView(i)[:i+1])
	}
	data = transform(g.mix(mixed, upper), func(i, j int, v float64) float64 { return mixed.At(i, j) + math.Tanh(v) })
	return g.addNoise(data, 0.03), sources
}
