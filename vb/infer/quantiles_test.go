package infer_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

var probabilities = []float64{0.05, 0.5, 0.95}

func quantilesAt(probabilities ...float64) infer.Options {
	return infer.Options{Quantiles: probabilities}
}

// inverts checks that each quantile of a cell has its probability below it. At a jump of the distribution function,
// the probability may lie anywhere within the jump.
func inverts(t *testing.T, e vb.Estimate, column string, row int, cdf func(float64) float64, tolerance float64) {
	t.Helper()
	for i, p := range e.Probabilities {
		x := values(e.Quantiles[i], column)[row]
		if below, upTo := cdf(x-1e-9), cdf(x); !(below <= p+tolerance && upTo >= p-tolerance) {
			t.Errorf("%s, row %d: the quantile at %v is %v, which has %v below it", column, row, p, x, upTo)
		}
	}
}

// overNormal averages a distribution function over a Gaussian parameter.
func overNormal(mean, sd float64, cdf func(parameter, x float64) float64) func(float64) float64 {
	return func(x float64) (total float64) {
		const points = 2000
		for i := range points {
			total += cdf(mean+sd*distuv.UnitNormal.Quantile((float64(i)+0.5)/points), x) / points
		}
		return total
	}
}

// exponential is a user's distribution, which declares no traits. Its input is the log of its mean.
type exponential struct{}

func (exponential) Kind() string                                { return "exponential for a test" }
func (exponential) Shape(in []model.Shape) (model.Shape, error) { return in[0], nil }

func (exponential) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	return in[0].Mean.Add(x.Mean.Mul(in[0].Var().Times(0.5).Sub(in[0].Mean).Exp()))
}

func (exponential) Predict(_ []int, in []model.Moments) (mean, variance *expr.Expr) {
	mean = in[0].Mean.Add(in[0].Var().Times(0.5)).Exp()
	return mean, mean.Square().Mul(in[0].Var().Exp().Times(2).Plus(-1))
}

func (exponential) Draw(_ []int, in []model.Moments, noise model.Noise) *expr.Expr {
	return in[0].Mean.Exp().Mul(noise.Uniform(1).Log().Neg())
}

// In each family the first input is x + a, and the data leave a at its prior, N(0, 0.7^2).
func TestQuantilesOfEachFamily(t *testing.T) {
	const sd = 0.7
	for name, c := range map[string]struct {
		law       func(g *model.Graph, at *model.Var) model.Law
		cdf       func(at, y float64) float64
		expected  func(at float64) float64
		tolerance float64
	}{
		"Gaussian": {
			func(g *model.Graph, at *model.Var) model.Law { return nodes.Gaussian(at, g.SD(2)) },
			func(at, y float64) float64 { return distuv.Normal{Mu: at, Sigma: 2}.CDF(y) },
			func(at float64) float64 { return at }, 1e-4,
		},
		"uncertain scale": {
			func(g *model.Graph, at *model.Var) model.Law { return nodes.Gaussian(at, at) },
			func(at, y float64) float64 { return distuv.Normal{Mu: at, Sigma: math.Exp(at)}.CDF(y) },
			func(at float64) float64 { return at }, 0.005,
		},
		"lognormal": {
			func(g *model.Graph, at *model.Var) model.Law {
				return model.Transformed(nodes.Gaussian(at, g.SD(1)), model.Step{Log: true}, model.Step{Scale: -1})
			},
			func(at, y float64) float64 { return distuv.LogNormal{Mu: -at, Sigma: 1}.CDF(y) },
			nil, 1e-4,
		},
		"Student t": {
			func(g *model.Graph, at *model.Var) model.Law { return nodes.StudentT(at, g.SD(1), g.SD(1.5)) },
			func(at, y float64) float64 { return distuv.StudentsT{Mu: at, Sigma: 1, Nu: 1.5}.CDF(y) },
			func(at float64) float64 { return at }, 0.012,
		},
		"count": {
			func(_ *model.Graph, at *model.Var) model.Law { return nodes.Poisson(at) },
			func(at, y float64) float64 { return distuv.Poisson{Lambda: math.Exp(at)}.CDF(y) },
			math.Exp, 0.005,
		},
		"0 or 1": {
			func(_ *model.Graph, at *model.Var) model.Law { return nodes.Bernoulli(at) },
			func(at, y float64) float64 { return distuv.Bernoulli{P: 1 / (1 + math.Exp(-at))}.CDF(y) },
			func(at float64) float64 { return 1 / (1 + math.Exp(-at)) }, 0.005,
		},
		"a user's": {
			func(_ *model.Graph, at *model.Var) model.Law {
				return model.Law{Distribution: exponential{}, Inputs: []*model.Var{at}}
			},
			func(at, y float64) float64 { return distuv.Exponential{Rate: math.Exp(-at)}.CDF(y) },
			math.Exp, 0.005,
		},
	} {
		t.Run(name, func(t *testing.T) {
			fit := learn(t, table.FromRows([]string{"x", "y", "z"}, []float64{0, nan, 0}), func(g *model.Graph) {
				a := g.Latent("a", nodes.Gaussian(g.Const(0), g.SD(sd)))
				g.Observe("y", c.law(g, nodes.Sum(g.Columns("x"), a)))
				g.Observe("z", nodes.Gaussian(g.Const(0), g.SD(1)))
			})
			data := csv("x,y,z\n-1,,0\n0.5,,0\n4,,0\n0,1,0\n")
			o := quantilesAt(probabilities...)
			predicted := must(infer.Predict(t.Context(), fit, data, o))
			filled := must(infer.Impute(t.Context(), fit, data, o))
			explained := must(infer.Reconstruct(t.Context(), fit, data, o))
			for row, x := range values(data, "x")[:3] {
				inverts(t, predicted, "y", row, overNormal(x, sd, c.cdf), c.tolerance)
				inverts(t, filled, "y", row, overNormal(x, sd, c.cdf), c.tolerance)
				if _, discrete := fit.Graph.Var("y").Node.(model.Discrete); discrete {
					near(t, "a filled hole", values(filled.Mean, "y")[row], values(filled.Quantiles[1], "y")[row], 0)
				}
				if c.expected != nil {
					below := func(at, y float64) float64 { return expr.Less(c.expected(at), y) }
					inverts(t, explained, "y", row, overNormal(x, sd, below), 0.002)
				}
			}
			for _, quantiles := range filled.Quantiles {
				near(t, "a value that is there", values(quantiles, "y")[3], 1, 0)
			}
		})
	}
}

func TestQuantilesOfALogRegression(t *testing.T) {
	data := generated(3000, []string{"x", "y"}, func(_ int, rng *rand.Rand) []float64 {
		x := 5 * rng.Float64()
		return []float64{x, math.Exp(x + rng.NormFloat64())}
	})
	fit := learn(t, data, func(g *model.Graph) {
		vague := nodes.Gaussian(g.Const(0), g.SD(10))
		line := nodes.Sum(g.Latent("a", vague), nodes.Product(g.Latent("b", vague), g.Columns("x")))
		g.Observe("y", model.Transformed(nodes.Gaussian(line, g.Latent("n", vague)), model.Step{Log: true}))
	})
	got := must(infer.Predict(t.Context(), fit, csv("x\n2\n"), quantilesAt(probabilities...)))
	for i, want := range []float64{1.43, 7.39, 38.3} {
		near(t, "a quantile's ratio to the truth", values(got.Quantiles[i], "y")[0]/want, 1, 0.1)
	}
	if names := got.QuantileTable().NumericNames(); !slices.Equal(names, []string{"y_q0.05", "y_q0.5", "y_q0.95"}) {
		t.Errorf("the columns are %v", names)
	}
}

func TestQuantilesDependOnNoOtherRowNorOnTheThreads(t *testing.T) {
	fit := learn(t, csv("x,n\n0,1\n1,2\n2,9\n"), func(g *model.Graph) {
		slope := g.Latent("slope", nodes.Gaussian(g.Const(0), g.SD(1)))
		g.Observe("n", nodes.StudentT(nodes.Product(slope, g.Columns("x")), g.SD(1), g.SD(3)))
	})
	data := generated(200, []string{"x"}, func(_ int, rng *rand.Rand) []float64 { return []float64{rng.NormFloat64()} })
	all := must(infer.Predict(t.Context(), fit, data, quantilesAt(0.1)))
	some := must(infer.Predict(t.Context(), fit, rowsOf(data, 150, 200), infer.Options{Threads: 1, Quantiles: []float64{0.1}}))
	if !slices.Equal(values(all.Quantiles[0], "n")[150:], values(some.Quantiles[0], "n")) {
		t.Error("the quantiles differ")
	}
	_, err := infer.Predict(t.Context(), fit, data, quantilesAt(1))
	refused(t, err, "between 0 and 1")
}

func TestQuantilesOfAMixtureFollowWhatIsSeen(t *testing.T) {
	fit := learn(t, csv("a,b\n0,0\n3,10\n"), func(g *model.Graph) {
		g.Observe("x", nodes.Clusters(g.Array([]float64{0, 0, 3, 10}, 2, 2), g.SD(1), g.Const(0, 0)), "a", "b")
	})
	p := 1 / (1 + math.Exp(-1.5))
	cdf := func(b float64) float64 { return (1-p)*distuv.UnitNormal.CDF(b) + p*distuv.UnitNormal.CDF(b-10) }
	o := quantilesAt(probabilities...)
	inverts(t, must(infer.Impute(t.Context(), fit, csv("a,b\n2,\n"), o)), "b", 0, cdf, 1e-7)
	inverts(t, must(infer.Predict(t.Context(), fit, csv("a\n2\n"), o)), "b", 0, cdf, 1e-7)
}

func TestQuantilesOfClasses(t *testing.T) {
	fit := learn(t, csv("x,colour\n0,red\n1,green\n2,blue\n"), func(g *model.Graph) {
		g.Observe("colour", nodes.Categorical(nodes.Product(g.Columns("x"), g.Const(1, 0, -1))))
	})
	o := quantilesAt(0.2, 0.8, 0.95) // at x = 1, blue, green and red have the probabilities 0.665, 0.245 and 0.090
	predicted := must(infer.Predict(t.Context(), fit, csv("x\n1\n"), o))
	filled := must(infer.Impute(t.Context(), fit, csv("x,colour\n1,\n1,green\n"), o))
	for i, colour := range []string{"blue", "green", "red"} {
		near(t, "an indicator's quantile", values(predicted.Quantiles[i], "colour[green]")[0], []float64{0, 1, 1}[i], 0)
		if got := must(filled.Quantiles[i].Column("colour")).Text; !slices.Equal(got, []string{colour, "green"}) {
			t.Errorf("the quantiles at %v are %v", o.Quantiles[i], got)
		}
	}
}

func TestQuantilesOfDerivedValuesInEachRow(t *testing.T) {
	data := csv("group,y\nA,0.5\nB,\nA,-1\n")
	fit := learn(t, data, func(g *model.Graph) {
		state := g.Latent("state", nodes.Gaussian(nodes.Delay(g.Ref("state"), 1), g.SD(2)), model.Rows())
		g.Observe("y", nodes.Gaussian(state, g.SD(1)))
		nodes.Exp(state).As("exp")
		nodes.Product(state, state).As("square")
		rates := nodes.Exp(g.Latent("rates", nodes.Gaussian(g.Const(0), g.SD(1.5)), model.Global(2)))
		nodes.Gather(rates, g.Index("group")).As("rate")
	})
	o := quantilesAt(probabilities...)
	names := []string{"state", "exp", "square", "rate"}
	applied := must(infer.Apply(t.Context(), fit, data, o, names...))
	filtered := must(must(infer.NewMonitor(fit, o)).Apply(t.Context(), data, names...))
	for _, e := range []vb.Estimate{applied, filtered} {
		for row := range data.Rows() {
			state := distuv.Normal{Mu: values(e.Mean, "state")[row], Sigma: values(e.SD, "state")[row]}
			inverts(t, e, "state", row, state.CDF, 1e-9)
			inverts(t, e, "exp", row, func(x float64) float64 { return state.CDF(math.Log(x)) }, 1e-9)
			inverts(t, e, "rate", row, distuv.LogNormal{Sigma: 1.5}.CDF, 1e-5)
			square := func(x float64) float64 { return state.CDF(math.Sqrt(x)) - state.CDF(-math.Sqrt(x)) }
			inverts(t, e, "square", row, square, 0.002)
		}
	}
	exported := must(infer.Export(t.Context(), fit, "square", infer.Options{Quantiles: probabilities}))
	near(t, "an exported quantile", values(exported.Quantiles[2], "square")[1], values(applied.Quantiles[2], "square")[1], 1e-3)
	if !reflect.DeepEqual(applied.Labelled(applied.Mean).Columns[0].Text, []string{"A", "B", "A"}) {
		t.Errorf("the labels are %v", applied.Labels)
	}
}

func TestQuantilesThroughDelays(t *testing.T) {
	fit := learn(t, csv("u,y\n0,1\n1,2.4\n0,1.3\n"), func(g *model.Graph) {
		before := nodes.Delay(g.Columns("u"), 1)
		g.Observe("y", model.Transformed(nodes.Gaussian(before, g.SD(1)), model.Step{Log: true}))
	})
	got := must(infer.Predict(t.Context(), fit, csv("u\n0\n2\n1\n"), quantilesAt(probabilities...)))
	inverts(t, got, "y", 2, distuv.LogNormal{Mu: 2, Sigma: 1}.CDF, 0.05)
}

func TestSoftSensor(t *testing.T) {
	fit := factorFit(t)
	want, sds, _ := conditional(factorCovariance(), []float64{nan, nan, 1, nan, -2})
	for _, text := range []string{"day,c,a\nmon,-2,1\n", "a,b,c\n1,,-2\n"} {
		got := must(infer.Predict(t.Context(), fit, csv(text), quantilesAt(probabilities...)))
		if names := got.Mean.NumericNames(); !slices.Equal(names, []string{"b"}) {
			t.Fatalf("the predicted columns are %v", names)
		}
		near(t, "the prediction", values(got.Mean, "b")[0], want[3], 1e-5)
		near(t, "its sd", values(got.SD, "b")[0], sds[3], 1e-5)
		inverts(t, got, "b", 0, distuv.Normal{Mu: want[3], Sigma: sds[3]}.CDF, 1e-4)
	}
	_, err := infer.Predict(t.Context(), fit, csv("other\n1\n"), defaults)
	refused(t, err, "nothing to predict from")
	_, err = infer.Predict(t.Context(), fit, csv("a,b,c\n1,2,3\n"), defaults)
	refused(t, err, "the data have all its columns")

	apart := learn(t, csv("a,b\n1,2\n"), func(g *model.Graph) {
		g.Observe("x", nodes.Gaussian(g.Latent("mu", nodes.Gaussian(g.Const(0), g.SD(1))), g.SD(1)), "a", "b")
	})
	_, err = infer.Predict(t.Context(), apart, csv("a\n1\n"), defaults)
	refused(t, err, `nothing to predict "b" from`)
}

// The model's noise is far too small, which only a trial on held-out rows can show.
func TestSoftSensorsWidenTheirSDsByATrial(t *testing.T) {
	level := 0.0
	all := generated(2000, []string{"a", "b"}, func(_ int, rng *rand.Rand) []float64 {
		level = 0.8*level + 0.6*rng.NormFloat64()
		return []float64{level + 0.1*rng.NormFloat64(), level + rng.NormFloat64()}
	})
	fresh := rowsOf(all, 1000, 2000)
	for _, delayed := range []bool{false, true} {
		fit := learn(t, rowsOf(all, 0, 1000), func(g *model.Graph) {
			expected := g.Const(0)
			if delayed {
				expected = nodes.Delay(g.Ref("level"), 1)
			}
			level := g.Latent("level", nodes.Gaussian(expected, g.SD(1)), model.Rows())
			offsets := g.Latent("offsets", nodes.Gaussian(g.Const(0), g.SD(1)), model.Global(2))
			g.Observe("x", nodes.Gaussian(nodes.Sum(level, offsets), g.SD(0.1, 0.3)), "a", "b")
		})
		got := must(infer.Predict(t.Context(), fit, &table.Table{Columns: fresh.Columns[:1]}, quantilesAt(0.05, 0.95)))
		covered := 0.0
		for row, b := range values(fresh, "b") {
			covered += expr.Less(values(got.Quantiles[0], "b")[row], b) * expr.Less(b, values(got.Quantiles[1], "b")[row])
		}
		near(t, "the share in the 90% intervals", covered/1000, 0.9, 0.06)
	}
}

func BenchmarkQuantiles(b *testing.B) {
	data := generated(10_000, []string{"x", "y"}, func(i int, rng *rand.Rand) []float64 {
		return []float64{rng.NormFloat64(), float64(i % 2)}
	})
	for name, law := range map[string]func(*model.Var) model.Law{"Bernoulli": nodes.Bernoulli, "Poisson": nodes.Poisson} {
		fit := learn(b, rowsOf(data, 0, 100), func(g *model.Graph) {
			slope := g.Latent("slope", nodes.Gaussian(g.Const(0), g.SD(1)))
			g.Observe("y", law(nodes.Product(slope, g.Columns("x"))))
		})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(infer.Predict(b.Context(), fit, data, infer.Options{Threads: 1, Quantiles: probabilities}))
			}
		})
	}
}
