package vb_test

import (
	"context"
	"fmt"
	"log"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

func ExampleLearn() {
	data := table.FromRows([]string{"x", "y"}, []float64{0, 1.1, 1, 2.9, 2, 5.2, 3, 6.8})
	g := model.New(data)
	vague := nodes.Gaussian(g.Const(0), g.SD(100))
	line := nodes.Sum(g.Latent("intercept", vague), nodes.Product(g.Latent("slope", vague), g.Columns("x")))
	g.Observe("y", nodes.Gaussian(line, g.SD(0.2)))

	fit, err := vb.Learn(context.Background(), g, data, vb.Options{})
	if err != nil {
		log.Fatal(err)
	}
	slope, err := fit.Marginals("slope")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("slope %.2f +- %.2f\n", slope[0].Mean[0], slope[0].SD[0])
	// Output: slope 1.94 +- 0.09
}
