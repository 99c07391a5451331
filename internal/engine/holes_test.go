package engine

import (
	"errors"
	"math"
	"strings"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// classGraph is k ~ Bernoulli(sigmoid(1)) and y ~ N(4 k, 1), where y reads k at the given lag, or not at all.
func classGraph(data *table.Table, lag int) *model.Graph {
	g := model.New(data)
	k := g.Observe("k", nodes.Bernoulli(g.Const(1)))
	switch {
	case lag < 0:
		k = g.Const(1)
	case lag > 0:
		k = nodes.Delay(k, lag)
	}
	g.Observe("y", nodes.Gaussian(nodes.Product(g.Const(4), k).As("signal"), g.SD(1)))
	return g
}

func TestADiscreteHoleThatIsReadIsRefusedByPlace(t *testing.T) {
	data := table.FromRows([]string{"k", "y"}, []float64{0, 0, 1, 4, math.NaN(), 4, math.NaN(), 0})
	for lag := range 2 {
		_, fitting := Learn(t.Context(), classGraph(data, lag), data, Options{})
		held := must(New(classGraph(data, lag), data, Options{HoldGlobals: true}))(t)
		_, sweeping := held.Run(t.Context(), Stage{})
		_, solving := held.NewRowSolver(1e-6)
		for _, err := range []error{fitting, sweeping, solving} {
			if !errors.Is(err, model.ErrDiscreteHole) || !strings.Contains(err.Error(), `node "k": column "k", row 3:`) {
				t.Errorf("at lag %d the error is %v", lag, err)
			}
		}
	}
	must(Learn(t.Context(), classGraph(data, -1), data, Options{}))(t)
}

func TestADiscreteHoleOnWhichNoDataDependHasItsPrior(t *testing.T) {
	data := table.FromRows([]string{"k", "y"}, []float64{1, math.NaN(), math.NaN(), math.NaN()})
	e := must(New(classGraph(data, 0), data, Options{HoldGlobals: true}))(t)
	p := 1 / (1 + math.Exp(-1))
	wantNear(t, "the cost", must(e.Evaluate())(t), -math.Log(p), 1e-9)
	signal := must(e.Marginals("signal"))(t)[0]
	wantNear(t, "the mean given k", signal.Mean[0], 4, 1e-9)
	wantNear(t, "the mean at the hole", signal.Mean[1], 4*p, 1e-6)
	wantNear(t, "the sd at the hole", signal.SD[1], 4*math.Sqrt(p*(1-p)), 1e-6)
}
