package infer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

func compared(t *testing.T, fits ...*vb.Fit) (costs []float64, remark string) {
	t.Helper()
	costs = must(infer.Compare(t.Context(), fits, vb.Options{Notify: func(text string) { remark = text }}))
	return costs, remark
}

func autoregression(order int) func(*model.Graph) {
	return func(g *model.Graph) {
		mean := g.Latent("alpha", nodes.Gaussian(g.Const(0), g.SD(1e6)))
		for lag := 1; lag <= order; lag++ {
			beta := g.Latent("beta"+strings.Repeat("'", lag), nodes.Gaussian(g.Const(0), g.SD(10)))
			mean = nodes.Sum(mean, nodes.Product(beta, nodes.Delay(g.Ref("y"), lag)))
		}
		g.Observe("y", nodes.Gaussian(mean, g.Latent("noise", nodes.Gaussian(g.SD(5000), g.SD(3)))))
	}
}

// In large units each row costs ten nats, so a longer lag would win merely by explaining fewer rows.
func TestCompareChargesForTheSameRows(t *testing.T) {
	x := 0.0
	data := generated(200, []string{"y"}, func(_ int, rng *rand.Rand) []float64 {
		x = 0.6*x + 5000*rng.NormFloat64()
		return []float64{100_000 + x}
	})
	short, long := learn(t, data, autoregression(1)), learn(t, data, autoregression(8))
	costs, remark := compared(t, short, long)
	near(t, "the shorter lag's cost", costs[0], learn(t, rowsOf(data, 7, 200), autoregression(1)).Cost, 0.3)
	near(t, "the longer lag's cost", costs[1], long.Cost, 0)
	if costs[0] > costs[1]-20 || !strings.Contains(remark, "8 of the rows") {
		t.Errorf("the costs are %v, with the remark %q", costs, remark)
	}
	if costs, remark = compared(t, long, long); costs[0] != long.Cost || remark != "" {
		t.Errorf("fits of equal reach cost %v, with the remark %q", costs, remark)
	}
	_, err := infer.Compare(t.Context(), []*vb.Fit{short, learn(t, rowsOf(data, 1, 200), autoregression(1))}, vb.Options{})
	refused(t, err, "different data")
}

func lagged(column string, lag int) func(*model.Graph) {
	return func(g *model.Graph) { g.Observe(column, nodes.Gaussian(nodes.Delay(g.Ref(column), lag), g.SD(1))) }
}

func TestCompareConditionsAStateOnTheFirstRowsOfEachSequence(t *testing.T) {
	data := csv("run,y\na,1\na,\na,0.3\na,-1\na,2\nb,-2\nb,-1.5\nb,0\nb,1\n")
	state := learn(t, data, func(g *model.Graph) {
		g.Sequence = "run"
		past := nodes.Product(nodes.Delay(g.Ref("state"), 1), g.Const(persistence))
		state := g.Latent("state", nodes.Gaussian(past, g.SD(stepSD)), model.Rows())
		state.First = &model.Normal{SD: 1}
		g.Observe("y", nodes.Gaussian(state, g.SD(stateNoise)))
	})
	third := learn(t, data, func(g *model.Graph) {
		g.Sequence = "run"
		lagged("y", 3)(g)
	})
	cost := func(y []float64) float64 {
		_, _, cost := conditional(stateCovariance(len(y)), slices.Concat(slices.Repeat([]float64{nan}, len(y)), y))
		return cost
	}
	y := values(data, "y")
	costs, _ := compared(t, state, third)
	near(t, "the cost of the later rows", costs[0], cost(y[:5])-cost(y[:3])+cost(y[5:])-cost(y[5:8]), 1e-4)
}

func TestCompareGoesByCellsAndByTheFilesRows(t *testing.T) {
	data := csv("a,b\n1,2\n3,5\n4,7\n")
	standard := func(columns ...string) func(*model.Graph) {
		return func(g *model.Graph) { g.Observe("x", nodes.Gaussian(g.Const(0), g.SD(1)), columns...) }
	}
	// The file is newest first, and lacks a step.
	inTime := csv("a,b\n4,7\n3,5\nNA,NA\n1,2\n")
	dynamic := learn(t, inTime, func(g *model.Graph) {
		lagged("a", 1)(g)
		standard("b")(g)
	})
	dynamic.Data.Timing = &frame.Timing{FileRows: []int{2, 1, frame.MissingStep, 0}, AllFileRows: 3}
	static := learn(t, data, standard("a", "b"))
	costs, _ := compared(t, static, dynamic)
	near(t, "the cost without the oldest a", costs[0], static.Cost-(16+math.Log(2*math.Pi))/2, 1e-9)
	near(t, "the other cost", costs[1], dynamic.Cost, 0)
}
