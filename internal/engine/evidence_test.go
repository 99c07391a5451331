package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// minusLogEvidence is -log N(y | 0, priorSD^2 X X' + noiseSD^2 I), over the values of y that are not holes.
func minusLogEvidence(y []float64, x *mat.Dense, priorSD, noiseSD float64) float64 {
	var seen []int
	var values []float64
	for i, value := range y {
		if !math.IsNaN(value) {
			seen, values = append(seen, i), append(values, value)
		}
	}
	if seen == nil {
		return 0
	}
	covariance := mat.NewSymDense(len(seen), nil)
	for a, i := range seen {
		for b, j := range seen {
			covariance.SetSym(a, b, priorSD*priorSD*mat.Dot(x.RowView(i), x.RowView(j)))
		}
		covariance.SetSym(a, a, covariance.At(a, a)+noiseSD*noiseSD)
	}
	normal, _ := distmv.NewNormal(make([]float64, len(seen)), covariance, nil)
	return -normal.LogProb(values)
}

func TestCostIsMinusTheLogEvidenceOfARegression(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	data := curvedTable(rng, 45, 4, 0)
	x := mat.NewDense(45, 3, nil)
	for j := range 3 {
		x.SetCol(j, data.Columns[j].Values)
	}
	for _, method := range []Method{LBFGS, Newton} {
		g := model.New(data)
		beta := g.Latent("beta", nodes.Gaussian(g.Const(0), g.SD(2)), model.Global(3))
		g.Observe("x3", nodes.Gaussian(nodes.Dot(g.Columns("x0", "x1", "x2"), beta), g.SD(0.3)))
		fit := must(Learn(t.Context(), g, data, Options{Method: method}))(t)
		wantNear(t, string(method)+" cost", fit.Cost, minusLogEvidence(data.Columns[3].Values, x, 2, 0.3), 1e-8)
		wantNear(t, "the sum of the nodes' costs", fit.Costs["beta"]+fit.Costs["x3"], fit.Cost, 1e-9)
		if !fit.Converged || fit.Sweeps() > 30 {
			t.Errorf("%s took %d sweeps on a quadratic cost; converged: %v", method, fit.Sweeps(), fit.Converged)
		}
	}
}

func TestCostIsMinusTheLogEvidenceOfKnownFactors(t *testing.T) {
	for _, holes := range []float64{0, 0.3} {
		rng := rand.New(rand.NewPCG(2, 0))
		data, loadings := curvedTable(rng, 70, 4, holes), make([]float64, 2*4)
		for i := range loadings {
			loadings[i] = rng.NormFloat64()
		}
		g := model.New(data)
		sources := g.Latent("sources", nodes.Gaussian(g.Const(0), g.SD(1)), model.Rows(2))
		g.Observe("data", nodes.Gaussian(nodes.Linear(sources, g.Array(loadings, 2, 4)), g.SD(0.5)), data.NumericNames()...)
		fit, want := must(Learn(t.Context(), g, data, Options{}))(t), 0.0
		for row := range data.Rows() {
			var y []float64
			for _, c := range data.Columns {
				y = append(y, c.Values[row])
			}
			want += minusLogEvidence(y, mat.DenseCopyOf(mat.NewDense(2, 4, loadings).T()), 1, 0.5)
		}
		wantNear(t, "the cost", fit.Cost, want, 1e-7)
		if shared := fit.Posterior[0].Shared; shared != (holes == 0) {
			t.Errorf("with a share of %v holes, the rows share a covariance: %v", holes, shared)
		}
		if diagonal := must(Learn(t.Context(), g, data, Options{Family: Diagonal}))(t); diagonal.Cost <= fit.Cost {
			t.Errorf("a diagonal posterior costs %v, and the exact one %v", diagonal.Cost, fit.Cost)
		}
	}
}

func TestCostIsMinusTheLogEvidenceOfAHierarchy(t *testing.T) {
	y := []float64{0.3, 1.9, 1.1, -0.4}
	data := columnY(y...)
	g := model.New(data)
	level := g.Const(0)
	for _, name := range []string{"top", "middle", "bottom"} {
		level = g.Latent(name, nodes.Gaussian(level, g.SD(1)))
	}
	g.Observe("y", nodes.Gaussian(level, g.SD(0.7)))
	ones := mat.NewDense(4, 1, slices.Repeat([]float64{1}, 4))
	wantNear(t, "the cost", must(Learn(t.Context(), g, data, Options{}))(t).Cost, minusLogEvidence(y, ones, math.Sqrt(3), 0.7), 1e-8)
}

func TestAHoleCostsNothing(t *testing.T) {
	cost := func(data *table.Table) float64 {
		return must(Learn(t.Context(), meanGraph(data), data, Options{}))(t).Cost
	}
	wantNear(t, "the cost with a hole", cost(columnY(1, math.NaN(), 2.5)), cost(columnY(1, 2.5)), 1e-10)
}

func TestAWeightedRowCountsAsSeveral(t *testing.T) {
	data := curvedTable(rand.New(rand.NewPCG(3, 0)), 20, 3, 0.2)
	var thrice []int
	for row := range 60 {
		thrice = append(thrice, row/3)
	}
	cost := func(data *table.Table, weight float64) float64 {
		g := model.New(data)
		sources := g.Latent("sources", nodes.Gaussian(g.Latent("mu", nodes.Gaussian(g.Const(0), g.SD(1))), g.SD(1)), model.Rows(3))
		g.Observe("data", nodes.Gaussian(sources, g.SD(0.5)), data.NumericNames()...)
		e := must(New(g, data, Options{RowWeight: weight}))(t)
		return must(e.Complete(t.Context(), Stage{Name: "all"}))(t).Cost
	}
	wantNear(t, "the weighted cost", cost(data, 3), cost(data.Take(thrice), 1), 1e-6)
}

func TestDegenerateGraphsFit(t *testing.T) {
	data := columnY(1.2, 0.8, 1.1)
	g := model.New(data)
	g.Latent("idle", nodes.Gaussian(g.Const(5), g.SD(100)), model.Global(2))
	wantNear(t, "the cost of a latent with no children", must(Learn(t.Context(), g, data, Options{}))(t).Cost, 0, 1e-8)

	g = model.New(data)
	g.Observe("y", nodes.Gaussian(g.Const(0), g.SD(2)))
	want := minusLogEvidence(data.Columns[0].Values, mat.NewDense(3, 1, nil), 0, 2)
	wantNear(t, "the cost without latents", must(Learn(t.Context(), g, data, Options{}))(t).Cost, want, 1e-10)

	g = model.New(data)
	vague := nodes.Gaussian(g.Const(0), g.SD(10))
	g.Observe("y", nodes.Gaussian(nodes.Product(g.Latent("a", vague), g.Latent("b", vague)).As("product"), g.SD(0.1)))
	product := must(must(Learn(t.Context(), g, data, Options{}))(t).Marginals("product"))(t)[0]
	wantNear(t, "the product of two vague latents", product.Mean[0], 3.1/3, 0.02)
}
