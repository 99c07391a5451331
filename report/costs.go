package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/ensemble/report/internal/chart"
	"example.com/ensemble/vb"
)

// costBars is the most nodes whose costs are shown apart.
const costBars = 12

func (r *Report) addCosts(f *vb.Fit) {
	trace, excess := &chart.Panel{Title: "Cost by sweep", XLabel: "sweep"}, &chart.Panel{Title: "Above the lowest", XLabel: "sweep", LogY: true}
	trace.Series(f.Trace, chart.Blue, 1.2)
	if len(f.Trace) > 0 {
		lowest, above := slices.Min(f.Trace), make([]float64, len(f.Trace))
		for i, cost := range f.Trace {
			above[i] = max(cost-lowest, 0.01)
		}
		excess.Series(above, chart.Blue, 1.2)
	}
	names := slices.Sorted(maps.Keys(f.Costs))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(math.Abs(f.Costs[b]), math.Abs(f.Costs[a])) })
	costs := make([]float64, min(len(names), costBars))
	for i, name := range names {
		costs[min(i, costBars-1)] += f.Costs[name]
	}
	if len(names) > costBars {
		names = append(names[:costBars-1], fmt.Sprint(len(names)-costBars+1, " others"))
	}
	for i, cost := range costs {
		names[i] += fmt.Sprintf(" (%.0f)", cost)
	}
	nodes := &chart.Panel{Title: "Cost by node", XLabel: "nats"}
	nodes.Rows(names)
	nodes.Bars(costs, chart.Blue)
	r.add("cost", "Cost", chart.Grid([]*chart.Panel{trace, excess, nodes}, 210, 240, 240, 360),
		"The cost, in nats, bounds -log p(data) from above; on the same data, the model with the lower cost is the better. "+
			"It can jump where a new stage of learning changes the model. A latent's share is what it takes to describe it, and an observation's is its misfit.")
}
