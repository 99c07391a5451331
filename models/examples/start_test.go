package examples

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/ensemble/model/table"
)

// A startCase is a model under flat priors, and data for it with a noise sd of 0.1 before they are scaled.
type startCase struct {
	name, model, columns string
	rows                 int
	// row gives the inputs and then the observations, of which there are outputs.
	row     func() func(i int, rng *rand.Rand) []float64
	outputs int
	// centred data take no offset.
	centred bool
}

const flat = `
def flat(name, **more):
    return gaussian(name, mean = 0, sd = 1e9, **more)
def scale(name, **more):
    return gaussian(name, mean = 0, sd = 30, **more)
noise = scale("noise")
`

func stateless(row func(int, *rand.Rand) []float64) func() func(int, *rand.Rand) []float64 {
	return func() func(int, *rand.Rand) []float64 { return row }
}

func grouped(i int, rng *rand.Rand) []float64 {
	return []float64{float64(i % 60), math.Sin(float64(i%60)) + 0.1*rng.NormFloat64()}
}

func curve(f func(float64) float64) func() func(int, *rand.Rand) []float64 {
	return stateless(func(_ int, rng *rand.Rand) []float64 {
		x := 4*rng.Float64() - 2
		return []float64{1000 * x, f(x) + 0.1*rng.NormFloat64()}
	})
}

func autoregression(phi float64) func() func(int, *rand.Rand) []float64 {
	return func() func(int, *rand.Rand) []float64 {
		state := 0.0
		return func(_ int, rng *rand.Rand) []float64 {
			state = phi*state + 0.07*rng.NormFloat64()
			return []float64{state + 0.1*rng.NormFloat64()}
		}
	}
}

var startCases = []startCase{
	{name: "line", columns: "x y", rows: 200, outputs: 1, row: curve(func(x float64) float64 { return x }),
		model: `observe("y", mean = dot(concat(1, column("x")), flat("beta", shape = 2)), log_sd = noise)`},
	{name: "heteroscedastic", columns: "x y", rows: 200, outputs: 1, row: curve(func(x float64) float64 { return x }),
		model: `observe("y", mean = flat("a") + flat("b") * column("x"), log_sd = noise + flat("c") * column("x"))`},
	{name: "robust", columns: "x y", rows: 300, outputs: 1, row: curve(func(x float64) float64 { return x }),
		model: `observe("y", distribution = "student_t", mean = flat("a") + flat("b") * column("x"), log_sd = noise, df = 20)`},
	{name: "groups", columns: "g y", rows: 300, outputs: 1, row: stateless(grouped), model: `
g = index("g")
observe("y", mean = gaussian("alpha", mean = flat("mu"), log_sd = scale("spread"), shape = g.levels)[g], log_sd = noise)`},
	{name: "effects", columns: "g y", rows: 300, outputs: 1, row: stateless(grouped), model: `
g = index("g")
observe("y", mean = gaussian("effect", mean = 0, log_sd = scale("spread"), shape = g.levels)[g] + flat("mu"), log_sd = noise)`},
	{name: "standardised effects", columns: "g y", rows: 300, outputs: 1, row: stateless(grouped), model: `
g = index("g")
observe("y", mean = flat("mu") + exp(scale("spread")) * gaussian("z", mean = 0, sd = 1, shape = g.levels)[g], log_sd = noise)`},
	{name: "decay", columns: "x y", rows: 200, outputs: 1, row: curve(func(x float64) float64 { return math.Exp(-x) }),
		model: `observe("y", mean = flat("a") + flat("b") * exp(flat("rate") * column("x")), log_sd = noise)`},
	{name: "product", columns: "x y", rows: 200, outputs: 1, row: curve(func(x float64) float64 { return x }),
		model: `observe("y", mean = flat("c") + flat("a") * flat("b") * column("x"), log_sd = noise)`},
	{name: "network", columns: "x y", rows: 300, outputs: 1, row: curve(func(x float64) float64 { return math.Sin(2 * x) }), model: `
hidden = tanh(gaussian("w", mean = 0, sd = 0.002, shape = 6) * column("x") + gaussian("b", mean = 0, sd = 2, shape = 6))
observe("y", mean = flat("c") + dot(hidden, gaussian("v", mean = 0, log_sd = scale("size"), shape = 6)), log_sd = noise)`},
	{name: "factor", columns: "a b c d", rows: 200, outputs: 4, row: stateless(func(_ int, rng *rand.Rand) []float64 {
		s := rng.NormFloat64()
		return []float64{s + 0.1*rng.NormFloat64(), -s + 0.1*rng.NormFloat64(), 2*s + 0.1*rng.NormFloat64(), 0.1 * rng.NormFloat64()}
	}), model: `
s = gaussian("s", mean = 0, sd = 1, shape = (rows, 1))
observe(columns("a", "b", "c", "d"), mean = linear(s, flat("w", shape = (1, 4))) + flat("bias", shape = 4), log_sd = noise)`},
	{name: "mixture", columns: "y", rows: 200, outputs: 1, row: stateless(func(i int, rng *rand.Rand) []float64 {
		return []float64{float64(i%2*10-5) + 0.1*rng.NormFloat64()}
	}), model: `observe("y", distribution = "gaussian_mixture", mean = flat("mu", shape = 2), log_sd = noise, logits = gaussian("c", mean = 0, sd = 1, shape = 2))`},
	{name: "local level", columns: "y", rows: 500, outputs: 1, row: autoregression(1),
		model: `observe("y", mean = gaussian("level", mean = delay("level"), log_sd = scale("step"), shape = rows), log_sd = noise)`},
	{name: "state space", columns: "y", rows: 500, outputs: 1, row: autoregression(0.95), model: `
state = gaussian("state", mean = gaussian("phi", mean = 0, sd = 1) * delay("state"), log_sd = scale("step"), shape = rows)
observe("y", mean = flat("mu") + state, log_sd = noise)`},
	{name: "centred state space", columns: "y", rows: 500, outputs: 1, row: autoregression(0.95), centred: true, model: `
state = gaussian("state", mean = gaussian("phi", mean = 0, sd = 1) * delay("state"), log_sd = scale("step"), shape = rows)
observe("y", mean = state, log_sd = noise)`},
}

func rescaled(data *table.Table, outputs int, scale, offset float64) *table.Table {
	for _, c := range data.Columns[len(data.Columns)-outputs:] {
		for i := range c.Values {
			c.Values[i] = scale*c.Values[i] + offset
		}
	}
	return data
}

func TestTheDefaultStartFindsTheNoiseInAnyUnits(t *testing.T) {
	t.Parallel()
	for _, c := range startCases {
		for seed, units := range [][2]float64{{1, 0}, {1e-6, 0}, {1e6, 0}, {1, 1e6}, {1e-6, 1}} {
			if c.centred && units[1] != 0 {
				continue
			}
			t.Run(fmt.Sprint(c.name, units), func(t *testing.T) {
				f := learn(t, flat+c.model, rescaled(simulate(uint64(seed), c.rows, c.columns, c.row()), c.outputs, units[0], units[1]))
				noise := marginal(t, f, "noise")
				t.Logf("%d sweeps, noise %.3f +- %.3f, corrected %v", f.Sweeps(), math.Exp(noise.Mean[0])/units[0], noise.SD[0], f.Response != nil)
				within(t, "the noise", math.Exp(noise.Mean[0])/units[0], 0.1, 0.02)
			})
		}
	}
}
