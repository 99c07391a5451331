package examples

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// units turns a value near 1 into one of some other size.
type units struct{ scale, offset float64 }

func (u units) of(x float64) float64 { return u.scale*x + u.offset }

var plain = units{1, 0}

// wave has y = sin(2x) + noise, of which the curve explains 98%, and w = exp(y).
func wave(seed uint64, x, y units) *table.Table {
	return simulate(seed, 150, "x y w", func(_ int, rng *rand.Rand) []float64 {
		at := 4*rng.Float64() - 2
		value := math.Sin(2*at) + 0.1*rng.NormFloat64()
		return []float64{x.of(at), y.of(value), y.scale * math.Exp(value)}
	})
}

func fitBriefly(t *testing.T, source string, data *table.Table) *vb.Fit {
	t.Helper()
	return must(declare(t, source, data).Fit(t.Context(), data, vb.Options{Sweeps: 600, Threads: 1}))(t)
}

func column(t *testing.T, data *table.Table, name string) []float64 {
	t.Helper()
	return must(data.Column(name))(t).Values
}

func TestNetworksDoNotDependOnUnits(t *testing.T) {
	const noise = `, log_sd = gaussian("noise", log(column_sd("y")), 3))`
	for name, source := range map[string]string{
		"alone":        `observe("y", mlp("f", column("x"), 6)` + noise,
		"shortcut":     `observe("y", mlp("f", columns(1, "x"), 6, shortcut = True)` + noise,
		"beside":       `observe("y", mlp("f", columns("x", gaussian("z", 0, 0.1, shape = rows)), 6)` + noise,
		"in a sum":     `observe("y", gaussian("b", column_mean("y"), column_sd("y")) + mlp("f", column("x"), 6)` + noise,
		"subtracted":   `observe("y", 5 - mlp("f", 3 * column("x") + 1, 6) / 7` + noise,
		"given centre": `observe("y", mlp("f", column("x"), 6, centre = column_mean("y"))` + noise,
		"given scale":  `observe("y", mlp("f", column("x"), 6, scale = column_sd("y"))` + noise,
		"latent":       `observe("y", gaussian("z", mlp("f", column("x"), 6), column_sd("y") / 10), column_sd("y") / 10)`,
		"log sd":       "f = mlp(\"f\", column(\"x\"), 6, 2)\nobserve(\"y\", f[0], log_sd = f[1])",
		"transformed":  `observe(log(column("w")), mlp("f", column("x"), 6), log_sd = gaussian("noise", 0, 3))`,
	} {
		t.Run(name, func(t *testing.T) {
			var costs []float64
			for _, u := range [][2]units{{plain, plain}, {{5, 2010}, {5e4, 3e7}}, {{1e-6, 0}, {1e-5, 1}}} {
				f := fitBriefly(t, source, wave(1, u[0], u[1]))
				f.Response = nil // near a network's flat directions, rounding decides whether there is one
				later := wave(2, u[0], u[1])
				got := must(infer.Predict(t.Context(), reopened(t, f), later, infer.Options{}))(t).Mean.Columns[0]
				if share := stat.RSquaredFrom(got.Values, column(t, later, got.Name), nil); share < 0.95 {
					t.Errorf("in the units %v it explains %.3f of new rows", u, share)
				}
				costs = append(costs, f.Cost-150*math.Log(u[1].scale))
			}
			for _, cost := range costs[1:] {
				within(t, "the cost in the first units", cost, costs[0], 1)
			}
		})
	}
}

func TestNetworkOfItsOwnPastInGo(t *testing.T) {
	for _, u := range []units{plain, {300, 1e5}} {
		last := 0.3
		data := simulate(1, 200, "y", func(_ int, rng *rand.Rand) []float64 {
			last = 0.9*math.Cos(3*last) + 0.05*rng.NormFloat64()
			return []float64{u.of(last)}
		})
		g := model.New(data)
		mean := nodes.MLP("f", nodes.Delay(g.Ref("y"), 1), nodes.Network{Inputs: 1, Hidden: []int{6}, Outputs: 1})
		g.Observe("y", nodes.Gaussian(nodes.At(mean, 0), g.Latent("noise", nodes.Gaussian(g.Const(0), g.SD(10)))))
		f := must(vb.Learn(t.Context(), g, data, vb.Options{Sweeps: 600, Threads: 1}))(t)
		within(t, "the noise sd", math.Exp(marginal(t, f, "noise").Mean[0])/u.scale, 0.05, 0.015)
	}
}

func TestCallsOfOneNetworkAreOneFunction(t *testing.T) {
	data := wave(1, units{5, 2010}, units{5e4, 3e5})
	f := fitBriefly(t, fmt.Sprintf(`derived("first", mlp("f", %v, 4))
observe("y", derived("fitted", mlp("f", column("x"), 4)), 5000)`, data.Columns[0].Values[0]), data)
	moments := must(must(fits.Restore(f, vb.Options{}))(t).Marginals("first", "fitted"))(t)
	within(t, "the value at the first x", moments[0].Mean[0], moments[1].Mean[0], 1e-3)
}

func TestANetworkHasOneStructureWithAndWithoutData(t *testing.T) {
	for _, source := range []string{
		`observe("y", mlp("f", columns("x", "w"), 3), 1)`,
		`observe("y", distribution = "gaussian_mixture", mean = mlp("f", column("x"), 3, 2), sd = 1, logits = [0, 0])`,
	} {
		want := must(declare(t, source, wave(1, plain, plain)).Graph.Fingerprint())(t)
		if got := must(declare(t, source, nil).Graph.Fingerprint())(t); got != want {
			t.Errorf("%s: the graphs differ", source)
		}
	}
}

func TestAStockNetworkIsNotScaledTwice(t *testing.T) {
	data := wave(1, units{5, 2010}, units{5e4, 3e5})
	g := must(models.Graph("ndfa", data, models.Settings{Sources: 2, Inputs: []string{"x"}}))(t)
	weights := g.Var("dynamics.weights1")
	for _, v := range g.Vars() {
		if len(v.Inputs) == 2 && v.Inputs[1] == weights && v.Inputs[0].Node.Kind() != "concat" {
			t.Errorf("the network reads %s, not the states and inputs", v.Inputs[0].Name)
		}
	}
}
