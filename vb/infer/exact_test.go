package infer_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// A factor model with known weights: (s1, s2, a, b, c) is jointly Gaussian, so every answer is a conditional of it.
var (
	factorWeights = []float64{1, 0.5, -2, 0.8, 1.5, 0.3}
	factorNoise   = []float64{0.3, 0.2, 0.5}
	factorNames   = []string{"a", "b", "c"}
)

func factorCovariance() *mat.SymDense {
	loadings := mat.NewDense(2, 5, slices.Concat([]float64{1, 0}, factorWeights[:3], []float64{0, 1}, factorWeights[3:]))
	var joint mat.SymDense
	joint.SymOuterK(1, loadings.T())
	for j, sd := range factorNoise {
		joint.SetSym(2+j, 2+j, joint.At(2+j, 2+j)+sd*sd)
	}
	return &joint
}

func factorData(rows int) *table.Table {
	return generated(rows, factorNames, func(_ int, rng *rand.Rand) []float64 {
		joint, _ := distmv.NewNormal(make([]float64, 5), factorCovariance(), rng)
		return joint.Rand(nil)[2:]
	})
}

func factorFit(t testing.TB) *vb.Fit {
	return learn(t, factorData(20), func(g *model.Graph) {
		s := g.Latent("sources", nodes.Gaussian(g.Const(0), g.SD(1)), model.Rows(2))
		g.Observe("x", nodes.Gaussian(nodes.Linear(s, g.Array(factorWeights, 2, 3)), g.SD(factorNoise...)), factorNames...)
	})
}

// conditional gives the means and sds of a zero-mean Gaussian's elements, and -log p, given those that are not NaN.
func conditional(covariance *mat.SymDense, x []float64) (means, sds []float64, cost float64) {
	c := mat.DenseCopyOf(covariance)
	means, sds = make([]float64, len(x)), make([]float64, len(x))
	for j, value := range x {
		if math.IsNaN(value) {
			continue
		}
		with, gap := mat.NewVecDense(len(x), mat.Col(nil, j, c)), value-means[j]
		variance := with.AtVec(j)
		cost += (math.Log(2*math.Pi*variance) + gap*gap/variance) / 2
		floats.AddScaled(means, gap/variance, with.RawVector().Data)
		c.RankOne(c, -1/variance, with, with)
	}
	for j := range sds {
		sds[j] = math.Sqrt(max(c.At(j, j), 0))
	}
	return means, sds, cost
}

func TestLinearGaussianConditionals(t *testing.T) {
	fit, ctx := factorFit(t), t.Context()
	for _, share := range []float64{0, 0.4} {
		data := masked(factorData(70), share, 1)
		sources := flat(must(infer.Apply(ctx, fit, reversed(data), defaults)))
		filled, explained := must(infer.Impute(ctx, fit, data, defaults)), must(infer.Reconstruct(ctx, fit, data, defaults))
		scores := must(infer.Score(ctx, fit, data, defaults))
		for row := range data.Rows() {
			x := []float64{nan, nan, data.Columns[0].Values[row], data.Columns[1].Values[row], data.Columns[2].Values[row]}
			means, sds, cost := conditional(factorCovariance(), x)
			near(t, "a cost", scores.Cost[row], cost, 1e-7)
			for i := range 2 {
				near(t, "a source", sources.Mean[2*row+i], means[i], 1e-5)
				near(t, "a source's sd", sources.SD[2*row+i], sds[i], 1e-5)
			}
			for j, name := range factorNames {
				signal, sd := means[0]*factorWeights[j]+means[1]*factorWeights[3+j], values(explained.SD, name)[row]
				near(t, "a reconstruction", values(explained.Mean, name)[row], signal, 1e-5)
				if math.IsNaN(x[2+j]) {
					near(t, "a hole", values(filled.Mean, name)[row], means[2+j], 1e-5)
					near(t, "a hole's sd", values(filled.SD, name)[row], sds[2+j], 1e-5)
					near(t, "a hole's sd without noise", math.Hypot(sd, factorNoise[j]), sds[2+j], 1e-5)
					near(t, "a hole's share", scores.Shares[j].Values[row], 0, 0)
					continue
				}
				near(t, "a value", values(filled.Mean, name)[row], x[2+j], 0)
				near(t, "a value's sd", values(filled.SD, name)[row], 0, 0)
				near(t, "a share", scores.Shares[j].Values[row], math.Pow(math.Hypot(x[2+j]-signal, sd)/factorNoise[j], 2)/2, 1e-4)
			}
		}
	}
}

func TestColumnsMatchByNameOrPosition(t *testing.T) {
	fit, ctx := factorFit(t), t.Context()
	want := flat(must(infer.Apply(ctx, fit, csv("a,b,c\n1,2,3\n"), defaults))).Mean
	for _, text := range []string{"note,C,extra,a,b\nhello,3,9,1,2\n", "1 2 3\n", "2024-01-01,1,2,3\n"} {
		if got := flat(must(infer.Apply(ctx, fit, csv(text), defaults))).Mean; !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
	for text, want := range map[string]string{"a,b,d\n1,2,3\n": `no column "c"`, "1,2\n": "3 columns in order", "a,b,c\n1,2,high\n": "text"} {
		_, err := infer.Impute(ctx, fit, csv(text), defaults)
		refused(t, err, want)
	}
	if got := must(infer.Impute(ctx, fit, csv("c,extra,a,b\n3,9,,2\n"), defaults)).Mean.NumericNames(); !slices.Equal(got, []string{"c", "a", "b"}) {
		t.Errorf("the imputed columns are %v", got)
	}
}

func TestLongTablesGoInBatches(t *testing.T) {
	fit, ctx := factorFit(t), t.Context()
	data := masked(generated(40_000, factorNames, func(_ int, rng *rand.Rand) []float64 {
		return []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
	}), 0.2, 1)
	all, tail := must(infer.Score(ctx, fit, data, defaults)), must(infer.Score(ctx, fit, rowsOf(data, 32_700, 40_000), defaults))
	near(t, "the change of a cost", floats.Distance(all.Cost[32_700:], tail.Cost, math.Inf(1)), 0, 1e-9)
	near(t, "the cost of one engine", must(must(infer.Attach(ctx, fit, data, vb.Options{})).Evaluate()), floats.Sum(all.Cost), 1e-4)
	data.Columns[1].Values[20_000] = math.Inf(1)
	_, err := infer.Score(ctx, fit, data, defaults)
	refused(t, err, "row 20001")
	ended, end := context.WithCancel(ctx)
	end()
	_, err = infer.Score(ended, fit, rowsOf(data, 0, 10), defaults)
	refused(t, err, "canceled")
}

func TestThresholds(t *testing.T) {
	fit, ctx := factorFit(t), t.Context()
	// A complete row's cost is that of a row of zeros plus half a chi-square of 3 degrees, whose 99% point is 11.345.
	want := must(infer.Score(ctx, fit, csv("a,b,c\n0,0,0\n"), defaults)).Cost[0] + 11.345/2
	fresh := must(infer.Score(ctx, fit, factorData(20_000), defaults))
	near(t, "the rate at the exact threshold", alarmRate(fresh, infer.Threshold{Cost: want, Share: math.Inf(1)}, 0), 0.01, 0.003)
	near(t, "the calibrated rate", alarmRate(fresh, must(infer.Calibrate(ctx, fit, factorData(5000), 0.01, defaults)), 0), 0.01, 0.004)
	near(t, "the rate of a fit of few rows", alarmRate(fresh, must(infer.Calibrate(ctx, fit, nil, 0.01, defaults)), 0), 0.01, 0.007)
	_, err := infer.Calibrate(ctx, fit, factorData(98), 0.01, defaults)
	refused(t, err, "at least 99 calibration rows")
	_, err = infer.Calibrate(ctx, fit, nil, 1, defaults)
	refused(t, err, "rate")
}

func TestSampleHasTheModelsCovariance(t *testing.T) {
	fit := factorFit(t)
	sample := must(infer.Sample(t.Context(), fit, 50_000, vb.Options{Seed: 1}))
	for i, a := range factorNames {
		for j, b := range factorNames {
			near(t, "a covariance", stat.Covariance(values(sample, a), values(sample, b), nil), factorCovariance().At(2+i, 2+j), 0.08)
		}
	}
	for seed, same := range []bool{false, true} {
		if again := must(infer.Sample(t.Context(), fit, 5, vb.Options{Seed: uint64(seed)})); slices.Equal(values(again, "a"), values(sample, "a")[:5]) != same {
			t.Errorf("seed %d gives %v", seed, values(again, "a"))
		}
	}
	_, err := infer.Sample(t.Context(), fit, 1<<40, vb.Options{})
	refused(t, err, "of memory")
}

// groupFit is a hierarchy with known scales, in which (mu, alpha A, alpha B, a new alpha, slope) is Gaussian.
func groupFit(t *testing.T) (fit *vb.Fit, predict func(group int, x float64) (mean, sd float64)) {
	data := csv("group,x,y\nA,1,2.1\nA,2,2.9\nB,0,-1\nB,3,2.4\nB,1,0.2\n")
	fit = learn(t, data, func(g *model.Graph) {
		group := g.Index("group")
		mu := g.Latent("mu", nodes.Gaussian(g.Const(0), g.SD(3)))
		alpha := g.Latent("alpha", nodes.Gaussian(mu, g.SD(0.7)), model.Global(len(group.Levels)))
		slope := g.Latent("slope", nodes.Gaussian(g.Const(0), g.SD(2)))
		nodes.Exp(slope).As("growth")
		g.Observe("y", nodes.Gaussian(nodes.Sum(nodes.Gather(alpha, group), nodes.Product(slope, g.Columns("x"))), g.SD(0.4)))
	})
	return fit, func(group int, x float64) (mean, sd float64) {
		groups, xs := []int{0, 0, 1, 1, 1, group}, append(slices.Clone(values(data, "x")), x)
		covariance := mat.NewSymDense(6, nil)
		for i := range 6 {
			for j := range 6 {
				c := 9 + 4*xs[i]*xs[j]
				if groups[i] == groups[j] {
					c += 0.49
				}
				if i == j {
					c += 0.16
				}
				covariance.SetSym(i, j, c)
			}
		}
		means, sds, _ := conditional(covariance, append(slices.Clone(values(data, "y")), nan))
		return means[5], sds[5]
	}
}

func TestPredictionForOldAndNewGroups(t *testing.T) {
	fit, exact := groupFit(t)
	for _, text := range []string{"x,group\n4,A\n-1,B\n2.5,C\n", "group,y,x\nA,99,4\nB,,-1\nZ,7,2.5\n", "A,4\nB,-1\nC,2.5\n"} {
		got := must(infer.Predict(t.Context(), fit, csv(text), defaults))
		for group, x := range []float64{4, -1, 2.5} {
			mean, sd := exact(group, x)
			near(t, "a prediction", values(got.Mean, "y")[group], mean, 1e-5)
			near(t, "its sd", values(got.SD, "y")[group], sd, 1e-5)
		}
	}
	mean, sd := exact(2, 2.5)
	data := csv("group,x,y\nC,2.5,\nC,2.5,1\n")
	filled := must(infer.Impute(t.Context(), fit, data, defaults))
	near(t, "a new group's hole", values(filled.Mean, "y")[0], mean, 1e-5)
	near(t, "its sd", values(filled.SD, "y")[0], sd, 1e-5)
	near(t, "a new group's cost", must(infer.Score(t.Context(), fit, data, defaults)).Cost[1],
		(math.Log(2*math.Pi*sd*sd)+(1-mean)*(1-mean)/(sd*sd))/2, 1e-4)
	_, err := engine.New(fit.Graph, data, engine.Options{})
	refused(t, err, `row 1: the model has no group "C"`)
}

func TestDrawsFollowThePosterior(t *testing.T) {
	fit, exact := groupFit(t)
	draws := map[string][]float64{}
	for _, v := range must(infer.Draws(t.Context(), fit, 20_000, vb.Options{})) {
		draws[v.Name] = v.Draws
	}
	var lines []float64
	for i, slope := range draws["slope"] {
		lines = append(lines, draws["alpha"][2*i+1]+2*slope)
		near(t, "a derived draw", draws["growth"][i], math.Exp(slope), 1e-9)
	}
	mean, sd := exact(1, 2)
	near(t, "the draws' mean", stat.Mean(lines, nil), mean, 0.01)
	near(t, "their sd", math.Hypot(stat.StdDev(lines, nil), 0.4), sd, 0.005)
}

func TestPredictionCarriesAMixturePrior(t *testing.T) {
	fit := learn(t, csv("x,y\n0,-4\n0,5\n0,4\n"), func(g *model.Graph) {
		s := g.Latent("s", nodes.Mixture(g.Const(-4, 4), g.SD(1), g.Const(0, math.Log(3))), model.Rows())
		g.Observe("y", nodes.Gaussian(nodes.Sum(s, g.Columns("x")), g.SD(0.5)))
	})
	got := must(infer.Predict(t.Context(), fit, csv("x\n0\n"), quantilesAt(0.125, 0.625)))
	near(t, "the middle of the lower component", values(got.Quantiles[0], "y")[0], -4, 0.1)
	near(t, "the middle of the upper one", values(got.Quantiles[1], "y")[0], 4, 0.1)
	near(t, "the mean", values(got.Mean, "y")[0], 2, 1e-9)
	near(t, "the sd", values(got.SD, "y")[0], math.Sqrt(12+1+0.25), 1e-9)
}

func TestInputsKnownInPart(t *testing.T) {
	fit := learn(t, csv("x,y\n1,2\n0,0.3\n"), func(g *model.Graph) {
		x := g.Observe("x", nodes.Gaussian(g.Const(1), g.SD(2)))
		g.Observe("y", nodes.Gaussian(nodes.Product(x, g.Const(3)), g.SD(1)))
	})
	got := must(infer.Predict(t.Context(), fit, csv("x\n2\nNA\n"), defaults))
	near(t, "y given x", values(got.Mean, "y")[0], 6, 1e-6)
	near(t, "y without x", values(got.Mean, "y")[1], 3, 1e-4)
	near(t, "its sd", values(got.SD, "y")[1], math.Sqrt(37), 1e-4)
	filled := must(infer.Impute(t.Context(), fit, csv("x,y\nNA,9\n"), defaults))
	near(t, "x given y", values(filled.Mean, "x")[0], 1+12.0/37*6, 1e-5)
	near(t, "its sd", values(filled.SD, "x")[0], math.Sqrt(4.0/37), 1e-5)
}

func TestMixtureOverRows(t *testing.T) {
	fit := learn(t, csv("a,b\n0,0\n3,10\n"), func(g *model.Graph) {
		nodes.Membership(g.Observe("x", nodes.Clusters(g.Array([]float64{0, 0, 3, 10}, 2, 2), g.SD(1), g.Const(0, 0)), "a", "b")).As("membership")
	})
	data := csv("a,b\n2,\n")
	p := 1 / (1 + math.Exp(-1.5))
	near(t, "the membership", flat(must(infer.Apply(t.Context(), fit, data, defaults))).Mean[1], p, 1e-9)
	filled := must(infer.Impute(t.Context(), fit, data, defaults))
	near(t, "the hole", values(filled.Mean, "b")[0], 10*p, 1e-9)
	near(t, "its sd", values(filled.SD, "b")[0], math.Sqrt(1+100*p*(1-p)), 1e-9)
	near(t, "the reconstruction", values(must(infer.Reconstruct(t.Context(), fit, data, defaults)).Mean, "a")[0], 3*p, 1e-9)
}

func TestClassesAndCounts(t *testing.T) {
	fit := learn(t, csv("x,colour,n\n0,red,1\n1,green,2\n2,blue,9\n"), func(g *model.Graph) {
		x := g.Columns("x")
		g.Observe("colour", nodes.Categorical(nodes.Product(x, g.Const(1, 0, -1))))
		g.Observe("n", nodes.Poisson(x))
	})
	total := math.E + 1 + 1/math.E
	got := must(infer.Predict(t.Context(), fit, csv("x\n1\n"), defaults))
	near(t, "the probability of blue", values(got.Mean, "colour[blue]")[0], math.E/total, 1e-9)
	near(t, "a count's sd", values(got.SD, "n")[0], math.Sqrt(math.E), 1e-9)
	filled := must(infer.Impute(t.Context(), fit, csv("x,colour,n\n-2,,1\n2,green,\n"), defaults))
	if colours := must(filled.Mean.Column("colour")).Text; !slices.Equal(colours, []string{"red", "green"}) {
		t.Errorf("the filled colours are %v", colours)
	}
	sample := must(infer.SampleFor(t.Context(), fit, table.FromRows([]string{"x"}, slices.Repeat([]float64{1}, 20_000)), vb.Options{}))
	blue := slices.DeleteFunc(must(sample.Column("colour")).Text, func(colour string) bool { return colour != "blue" })
	near(t, "the share of blue", float64(len(blue))/20_000, math.E/total, 0.015)
	near(t, "the mean count", stat.Mean(values(sample, "n"), nil), math.E, 0.05)
}

// A first-order state with known dynamics, whose first row has the stationary prior.
const persistence, stepSD, stateNoise = 0.8, 0.6, 0.5

func stateFit(t *testing.T) *vb.Fit {
	return learn(t, csv("y\n0.5\n1\n0.2\n-0.4\n"), func(g *model.Graph) {
		past := nodes.Delay(g.Ref("state"), 1)
		state := g.Latent("state", nodes.Gaussian(nodes.Product(past, g.Const(persistence)), g.SD(stepSD)), model.Rows())
		state.First = &model.Normal{SD: 1}
		g.Observe("y", nodes.Gaussian(state, g.SD(stateNoise)))
	})
}

// stateCovariance is that of the states, and then of the observations.
func stateCovariance(rows int) *mat.SymDense {
	c := mat.NewSymDense(2*rows, nil)
	for i := range 2 * rows {
		for j := range 2 * rows {
			c.SetSym(i, j, math.Pow(persistence, math.Abs(float64(i%rows-j%rows))))
		}
		if i >= rows {
			c.SetSym(i, i, 1+stateNoise*stateNoise)
		}
	}
	return c
}

func TestDynamicModelAgainstExactSmoothing(t *testing.T) {
	fit, ctx := stateFit(t), t.Context()
	y := []float64{1, nan, 0.3, nan, nan, -2, -1.5, nan}
	data, n := table.FromRows([]string{"y"}, y), len(y)
	means, sds, _ := conditional(stateCovariance(n), slices.Concat(slices.Repeat([]float64{nan}, n), y))
	state, filled := flat(must(infer.Apply(ctx, fit, data, defaults))), must(infer.Impute(ctx, fit, data, defaults))
	scores, before := must(infer.Score(ctx, fit, data, defaults)), 0.0
	for row := range n {
		near(t, "a state", state.Mean[row], means[row], 1e-4)
		near(t, "its sd", state.SD[row], sds[row], 1e-4)
		near(t, "a filled cell", values(filled.Mean, "y")[row], means[n+row], 1e-4)
		near(t, "its sd", values(filled.SD, "y")[row], sds[n+row], 1e-4)
		_, _, cost := conditional(stateCovariance(row+1), slices.Concat(slices.Repeat([]float64{nan}, row+1), y[:row+1]))
		near(t, "a row's cost given the earlier ones", scores.Cost[row], cost-before, 1e-4)
		before = cost
	}
	monitor := must(infer.NewMonitor(fit, defaults))
	for row := range n {
		filtered, _, _ := conditional(stateCovariance(row+1), slices.Concat(slices.Repeat([]float64{nan}, row+1), y[:row+1]))
		near(t, "a filtered state", flat(must(monitor.Apply(ctx, rowsOf(data, row, row+1)))).Mean[0], filtered[row], 1e-4)
	}
	near(t, "one row's state", flat(must(infer.Apply(ctx, fit, csv("y\n1\n"), defaults))).Mean[0], 0.8, 1e-4)
}

func TestDrawsThroughDelays(t *testing.T) {
	fit := stateFit(t)
	y := values(must(infer.Sample(t.Context(), fit, 100_000, vb.Options{})), "y")
	near(t, "the variance", stat.Variance(y, nil), 1.25, 0.04)
	near(t, "the covariance at lag 2", stat.Covariance(y[2:], y[:len(y)-2], nil), 0.64, 0.04)

	_, sds, _ := conditional(stateCovariance(4), slices.Concat(slices.Repeat([]float64{nan}, 4), values(fit.Data, "y")))
	draws := table.FromRows([]string{"1", "2", "3", "4"}, must(infer.Draws(t.Context(), fit, 20_000, vb.Options{}, "state"))[0].Draws)
	for row, c := range draws.Columns {
		near(t, "the sd of a state's draws", stat.StdDev(c.Values, nil), sds[row], 0.01)
	}
}

func TestPredictionThroughDelays(t *testing.T) {
	fit := learn(t, csv("u,y\n0,1\n1,2.4\n0,1.3\n"), func(g *model.Graph) {
		past := nodes.Product(nodes.Delay(g.Ref("y"), 1), g.Const(0.5))
		g.Observe("y", nodes.Gaussian(nodes.Sum(past, nodes.Delay(g.Columns("u"), 1)), g.SD(0.2)))
	})
	got := must(infer.Predict(t.Context(), fit, csv("u\n4\n-2\n1\n0\n"), defaults))
	mean, variance := 1.0, 0.0
	for row, u := range []float64{4, -2, 1, 0} {
		near(t, "a prediction", values(got.Mean, "y")[row], mean, 0.025)
		near(t, "its sd", values(got.SD, "y")[row], math.Sqrt(variance), 0.02)
		mean, variance = mean/2+u, variance/4+0.04
	}
}

func TestAutoregression(t *testing.T) {
	fit := learn(t, csv("y\n1\n0.4\n0.1\n"), func(g *model.Graph) {
		g.Observe("y", nodes.Gaussian(nodes.Product(nodes.Delay(g.Ref("y"), 1), g.Const(0.5)), g.SD(1)))
	})
	data := csv("y\n4\nNA\n3\n1\n")
	filled, explained := must(infer.Impute(t.Context(), fit, data, defaults)), must(infer.Reconstruct(t.Context(), fit, data, defaults))
	near(t, "the hole", values(filled.Mean, "y")[1], 3.5/1.25, 1e-4)
	near(t, "its sd", values(filled.SD, "y")[1], math.Sqrt(1/1.25), 1e-4)
	near(t, "the first row", values(explained.Mean, "y")[0], 4, 0)
	near(t, "the last row", values(explained.Mean, "y")[3], 1.5, 1e-9)
}
