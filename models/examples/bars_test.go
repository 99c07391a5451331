package examples

import (
	"bytes"
	"flag"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

// onGrid gives the exact means and sds of two parameters, from their log density on a grid around a guess.
func onGrid(guess vb.Marginal, logDensity func(a, b float64) float64) (exact vb.Marginal) {
	const n = 61
	var logs []float64
	var points [2][]float64
	for i := range n * n {
		a, b := guess.Mean[0]+guess.SD[0]*float64(i/n-n/2)/4, guess.Mean[1]+guess.SD[1]*float64(i%n-n/2)/4
		logs, points[0], points[1] = append(logs, logDensity(a, b)), append(points[0], a), append(points[1], b)
	}
	top := floats.Max(logs)
	for i := range logs {
		logs[i] = math.Exp(logs[i] - top)
	}
	for _, values := range points {
		mean, sd := stat.PopMeanStdDev(values, logs)
		exact.Mean, exact.SD = append(exact.Mean, mean), append(exact.SD, sd)
	}
	return exact
}

func matches(t *testing.T, got, exact vb.Marginal, meanError, sdError float64) {
	t.Helper()
	t.Logf("got %.4g, exact %.4g", got, exact)
	for i, sd := range exact.SD {
		within(t, "a mean", got.Mean[i], exact.Mean[i], meanError*sd)
		within(t, "an sd", got.SD[i], sd, sdError*sd)
	}
}

func TestRegressionsOfOtherLawsMatchQuadrature(t *testing.T) {
	logistic := func(eta float64) distuv.Bernoulli { return distuv.Bernoulli{P: 1 / (1 + math.Exp(-eta))} }
	bernoulli := func(eta, y float64) float64 { return logistic(eta).LogProb(y) }
	binary := func(eta float64, rng *rand.Rand) float64 { return logistic(eta).Quantile(rng.Float64()) }
	const line = `per_x = 10 / column_sd("x")
beta = gaussian("beta", mean = 0, sd = [10 + per_x * abs(column_mean("x")), per_x])
eta = beta[0] + beta[1] * column("x")
`
	for name, c := range map[string]struct {
		model   string
		draw    func(eta float64, rng *rand.Rand) float64
		logProb func(eta, y float64) float64
	}{
		"logistic":    {"logistic.star", binary, bernoulli},
		"categorical": {line + `observe("y", distribution = "categorical", logits = concat(0, eta))`, binary, bernoulli},
		"poisson": {
			"counts.star",
			func(eta float64, rng *rand.Rand) float64 {
				return distuv.Poisson{Lambda: math.Exp(eta), Src: rng}.Rand()
			},
			func(eta, y float64) float64 { return y*eta - math.Exp(eta) },
		},
		"student": {
			line + `observe("y", distribution = "student_t", mean = eta, sd = 1, df = 2)`,
			func(eta float64, rng *rand.Rand) float64 {
				return distuv.StudentsT{Mu: eta, Sigma: 1, Nu: 2, Src: rng}.Rand()
			},
			func(eta, y float64) float64 { return -1.5 * math.Log1p((y-eta)*(y-eta)/2) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			data := simulate(1, 60, "x y", func(_ int, rng *rand.Rand) []float64 {
				x := 2 + rng.NormFloat64()
				return []float64{x, c.draw(1.5*x-3, rng)}
			})
			beta := marginal(t, learn(t, c.model, data), "beta")
			mean, sd, _ := data.Moments(data.Columns[0].Values)
			matches(t, beta, onGrid(beta, func(a, b float64) float64 {
				total := distuv.Normal{Sigma: 10 + 10*mean/sd}.LogProb(a) + distuv.Normal{Sigma: 10 / sd}.LogProb(b)
				for i, x := range data.Columns[0].Values {
					total += c.logProb(a+b*x, data.Columns[1].Values[i])
				}
				return total
			}), 0.05, 0.03)
		})
	}
}

func TestRobustLineLearnsItsTails(t *testing.T) {
	f := learn(t, "robust.star", simulate(1, 2000, "x y", func(_ int, rng *rand.Rand) []float64 {
		x := rng.NormFloat64()
		return []float64{x, distuv.StudentsT{Mu: 1 + 2*x, Sigma: 0.5, Nu: 3, Src: rng}.Rand()}
	}))
	for name, truth := range map[string]float64{"beta": 1, "noise": math.Log(0.5), "tails": math.Log(3)} {
		m := marginal(t, f, name)
		within(t, name, m.Mean[0], truth, 3*min(m.SD[0], 0.1))
	}
}

func TestHeteroscedasticLineFindsItsSlopes(t *testing.T) {
	f := learn(t, "heteroscedastic.star", simulate(1, 2000, "x y", func(_ int, rng *rand.Rand) []float64 {
		x := rng.NormFloat64()
		return []float64{x, 1 + 2*x + math.Exp(0.5*x-1)*rng.NormFloat64()}
	}))
	within(t, "the slope", marginal(t, f, "beta").Mean[1], 2, 0.03)
	within(t, "the noise's slope", marginal(t, f, "gamma").Mean[1], 0.5, 0.05)
}

func TestDiagonalPosteriorGetsTheExactCovariance(t *testing.T) {
	data := shared(t, "pdb_kidiq/kidiq.json", table.Options{})
	diagonal := must(declare(t, "kidiq.star", data).Fit(t.Context(), data, vb.Options{Family: vb.Diagonal}))(t)
	matches(t, marginal(t, diagonal, "beta"), marginal(t, learn(t, "kidiq.star", data), "beta"), 1e-3, 5e-3)
}

func TestLocalLevelScalesMatchTheKalmanLikelihood(t *testing.T) {
	data := shared(t, "nile/Nile.dat", table.Options{Skip: 1})
	flow := data.Columns[len(data.Columns)-1].Values
	f := learn(t, `
step, noise = gaussian("step", mean = 4, sd = 2), gaussian("noise", mean = 4, sd = 2)
derived("scales", concat(step, noise))
level = gaussian("level", mean = delay("level"), log_sd = step, shape = rows, first_sd = 1e4)
observe("y", mean = level, log_sd = noise)`, table.FromRows([]string{"y"}, flow))
	scales := marginal(t, f, "scales")
	matches(t, scales, onGrid(scales, func(step, noise float64) float64 {
		total, mean, variance := -((step-4)*(step-4)+(noise-4)*(noise-4))/8, 0.0, 1e8
		for _, y := range flow {
			spread := variance + math.Exp(2*noise)
			total -= (math.Log(spread) + (y-mean)*(y-mean)/spread) / 2
			mean, variance = mean+variance/spread*(y-mean), variance-variance*variance/spread+math.Exp(2*step)
		}
		return total
	}), 0.3, 0.15)
}

const hierarchy = `
g      = index("g")
mu     = gaussian("mu", mean = 0, sd = 3)
spread = gaussian("spread", mean = 0, sd = 0.5)
alpha  = gaussian("alpha", mean = mu, log_sd = spread, shape = g.levels)
beta   = gaussian("beta", mean = 0, sd = 3)
noise  = gaussian("noise", mean = 0, sd = 0.5)
observe("y", mean = alpha[g] + beta * column("x"), log_sd = noise)`

// fromHierarchy draws the model's parameters from its prior, and data whose input varies mostly between groups.
func fromHierarchy(seed uint64, groups, each int) (*table.Table, map[string][]float64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	mu, beta, spread, noise := 3*rng.NormFloat64(), 3*rng.NormFloat64(), 0.5*rng.NormFloat64(), 0.5*rng.NormFloat64()
	alpha := make([]float64, groups)
	for g := range alpha {
		alpha[g] = mu + math.Exp(spread)*rng.NormFloat64()
	}
	return simulate(seed, groups*each, "g x y", func(i int, rng *rand.Rand) []float64 {
		g := i % groups
		x := 1 + math.Sin(float64(g)) + 0.3*rng.NormFloat64()
		return []float64{float64(g), x, alpha[g] + beta*x + math.Exp(noise)*rng.NormFloat64()}
	}), map[string][]float64{"mu": {mu}, "beta": {beta}, "alpha": alpha, "spread": {spread}}
}

var coverageSets = flag.Uint64("sets", 200, "the number of data sets on which coverage is measured")

func TestIntervalsCoverDrawsFromThePrior(t *testing.T) {
	t.Parallel()
	names, z := []string{"mu", "beta", "alpha"}, distuv.UnitNormal.Quantile(0.95)
	sets := float64(*coverageSets)
	covered := make([]float64, len(names))
	for seed := range *coverageSets {
		data, truth := fromHierarchy(seed, 12, 4)
		for i, m := range must(learn(t, hierarchy, data).Marginals(names...))(t) {
			for j, value := range truth[names[i]] {
				if math.Abs(value-m.Mean[j]) < z*m.SD[j] {
					covered[i] += 1 / (sets * float64(len(m.Mean)))
				}
			}
		}
	}
	t.Logf("coverage of %v: %.3f", names, covered)
	for i, name := range names {
		within(t, "the coverage of "+name, covered[i], 0.9, 3*math.Sqrt(0.9*0.1/sets))
	}
	within(t, "the coverage of all", stat.Mean(covered, nil), 0.9, 0.05)
}

func TestManyGroupsAreWidenedWithoutADenseMatrix(t *testing.T) {
	t.Parallel()
	const groups = 100_000
	data, truth := fromHierarchy(1, groups, 2)
	f := learn(t, hierarchy, data)
	if f.Response == nil || len(f.Response.Nodes) != 4 || !slices.Equal(f.Response.Others, []string{"alpha"}) {
		t.Fatal("the four scalars should be solved for, and alpha widened")
	}
	// mu is no better known than the mean of that many groups' averages, however well each alpha is.
	mu, spread, noise := marginal(t, f, "mu"), marginal(t, f, "spread"), marginal(t, f, "noise")
	least := math.Sqrt((math.Exp(2*spread.Mean[0]) + math.Exp(2*noise.Mean[0])/2) / groups)
	if t.Log(f.Sweeps(), mu, least); mu.SD[0] < least {
		t.Errorf("mu has the sd %v, less than %v", mu.SD[0], least)
	}
	within(t, "mu", mu.Mean[0], truth["mu"][0], 3*mu.SD[0])
	within(t, "spread", spread.Mean[0], truth["spread"][0], 3*spread.SD[0])
}

func reopened(t *testing.T, f *vb.Fit) *vb.Fit {
	var file bytes.Buffer
	if err := f.Write(&file); err != nil {
		t.Fatal(err)
	}
	return must(vb.Read(bytes.NewReader(file.Bytes()), int64(file.Len())))(t)
}

func TestAStoppedFitResumesToTheSameErrorBars(t *testing.T) {
	data, _ := fromHierarchy(1, 70, 3)
	whole := learn(t, hierarchy, data)
	for _, sweeps := range []int{1, 7, whole.Sweeps() - 1} {
		stopped := must(declare(t, hierarchy, data).Fit(t.Context(), data, vb.Options{Sweeps: sweeps}))(t)
		resumed := reopened(t, must(models.Resume(t.Context(), reopened(t, stopped), vb.Options{}))(t))
		if stopped.Converged || stopped.Response != nil {
			t.Errorf("after %d sweeps the fit claims to be finished", sweeps)
		}
		if resumed.Cost != whole.Cost || !reflect.DeepEqual(resumed.Response, whole.Response) || *resumed.ParetoK != *whole.ParetoK {
			t.Errorf("stopped after %d sweeps, the fit ends at %v, and unbroken at %v", sweeps, resumed.Cost, whole.Cost)
		}
	}
}

func TestDrawsHaveTheCorrectedSpread(t *testing.T) {
	data, _ := fromHierarchy(1, 70, 3)
	f := learn(t, hierarchy, data)
	rng := rand.New(rand.NewPCG(1, 2))
	draws := must(engine.Draw(t.Context(), &f.Snapshot, 80_000, rng, f.Graph.Var("beta"), f.Graph.Var("alpha")))(t)
	beta := table.FromRows(f.Graph.Var("beta").ElementNames(), draws["beta"]).Columns[0].Values
	first := table.FromRows(f.Graph.Var("alpha").ElementNames(), draws["alpha"]).Columns[0].Values
	var shift []float64
	for intercepts := range slices.Chunk(draws["alpha"], f.Graph.Var("alpha").Shape().Size()) {
		shift = append(shift, stat.Mean(intercepts, nil))
	}
	within(t, "beta's sd", stat.StdDev(beta, nil)/marginal(t, f, "beta").SD[0], 1, 0.04)
	within(t, "alpha's sd", stat.StdDev(first, nil)/marginal(t, f, "alpha").SD[0], 1, 0.01)
	if correlation := stat.Correlation(beta, shift, nil); correlation > -0.5 {
		t.Errorf("a larger slope should lower the intercepts, but the correlation is %v", correlation)
	}
}

func TestParetoKFindsKnownTails(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, k := range []float64{-0.3, 0.2, 0.5, 1} {
		mean := 0.0
		for range 40 {
			logWeights := make([]float64, 4000)
			for i := range logWeights {
				logWeights[i] = math.Log(1 + (math.Pow(rng.Float64(), -k)-1)/k)
			}
			mean += engine.ParetoK(logWeights) / 40
		}
		within(t, "the mean estimate of k", mean, k, 0.06)
	}
}

func TestParetoKTellsExactFromPoor(t *testing.T) {
	data := simulate(1, 3, "y", func(_ int, rng *rand.Rand) []float64 { return []float64{rng.NormFloat64()} })
	if f := learn(t, `observe("y", mean = gaussian("mu", mean = 0, sd = 1), sd = 1)`, data); *f.ParetoK != 0 || f.Efficiency < 0.9999 {
		t.Errorf("an exact posterior has k = %v and the efficiency %v", *f.ParetoK, f.Efficiency)
	}
	// With three values and an unknown noise, the mean has a Student-t posterior with two degrees of freedom.
	if f := learn(t, `observe("y", mean = gaussian("mu", mean = 0, sd = 1e3), log_sd = gaussian("w", mean = 0, sd = 30))`, data); *f.ParetoK < 0.5 {
		t.Errorf("a heavy-tailed posterior has k = %v", *f.ParetoK)
	}
}
