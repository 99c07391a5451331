package forecast_test

import (
	"context"
	"fmt"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/forecast"
)

// A level that wanders is followed row by row, and forecast two rows on from each.
func Example() {
	data := table.FromRows([]string{"y"}, []float64{10, 11, 13})
	g := model.New(data)
	level := g.Latent("level", nodes.Gaussian(nodes.Delay(g.Ref("level"), 1), g.SD(1)), model.Rows())
	g.Observe("y", nodes.Gaussian(level, g.SD(1)))
	fit := must(vb.Learn(context.Background(), g, data, vb.Options{}))

	filter := must(forecast.NewFilter(fit, vb.Options{}))
	ahead := must(filter.Forecaster(forecast.Options{Horizon: 2}))
	for row := range data.Rows() {
		if err := filter.Step(data, row); err != nil {
			panic(err)
		}
		y := must(ahead.Last(nil))
		fmt.Printf("level %.2f, forecast %.2f with sd %.2f\n",
			must(filter.Marginal("level")).Mean[0], y.Mean.Columns[0].Values[0], y.SD.Columns[0].Values[0])
	}
	// Output:
	// level 10.00, forecast 10.00 with sd 2.00
	// level 10.67, forecast 10.67 with sd 1.91
	// level 12.12, forecast 12.12 with sd 1.90
}
