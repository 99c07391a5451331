package infer_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

// Two sensors read one level. When the second fails, the first stands in for it.
func Example() {
	ctx, sensors := context.Background(), []string{"a", "b"}
	data := table.FromRows(sensors, []float64{1, 3.1, -1, 0.9, 0.5, 2.4, -0.5, 1.6})
	g := model.New(data)
	level := g.Latent("level", nodes.Gaussian(g.Const(0), g.SD(10)), model.Rows())
	offset := g.Latent("offset", nodes.Gaussian(g.Const(0), g.SD(10)))
	g.Observe("a", nodes.Gaussian(level, g.SD(0.1)))
	g.Observe("b", nodes.Gaussian(nodes.Sum(level, offset), g.SD(0.1)))
	fit, err := vb.Learn(ctx, g, data, vb.Options{})
	if err != nil {
		log.Fatal(err)
	}

	filled, err := infer.Impute(ctx, fit, table.FromRows(sensors, []float64{3, math.NaN()}), infer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("b = %.2f, sd %.2f\n", filled.Mean.Columns[1].Values[0], filled.SD.Columns[1].Values[0])
	// Output: b = 5.00, sd 0.15
}
