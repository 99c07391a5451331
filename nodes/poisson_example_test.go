package nodes_test

import (
	"context"
	"fmt"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

func ExamplePoisson() {
	data := table.FromRows([]string{"faults"}, []float64{3, 5, 4, 2, 6, 4, 3, 5})
	g := model.New(data)
	logRate := g.Latent("log_rate", nodes.Gaussian(g.Const(0), g.SD(10)))
	nodes.Exp(logRate).As("rate")
	g.Observe("faults", nodes.Poisson(logRate))

	fit, err := vb.Learn(context.Background(), g, data, vb.Options{})
	if err != nil {
		panic(err)
	}
	rate, err := fit.Marginals("rate")
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.1f +- %.1f\n", rate[0].Mean[0], rate[0].SD[0])
	// Output: 4.0 +- 0.7
}
