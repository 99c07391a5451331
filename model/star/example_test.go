package star_test

import (
	"context"
	"fmt"
	"log"

	"example.com/ensemble/model/star"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

func Example() {
	file, err := star.Parse("mean.star", `
mu = gaussian("mu", mean = 0, sd = param("width", 1))
observe("y", mean = mu, sd = 1)`)
	if err != nil {
		log.Fatal(err)
	}
	data := table.FromRows([]string{"y"}, []float64{4, 5, 6, 5})
	m, err := file.Model(data, star.Options{Params: map[string]string{"width": "100"}})
	if err != nil {
		log.Fatal(err)
	}
	fit, err := m.Fit(context.Background(), data, vb.Options{})
	if err != nil {
		log.Fatal(err)
	}
	mu, err := fit.Marginals("mu")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f ± %.2f\n", mu[0].Mean[0], mu[0].SD[0])
	// Output: 5.00 ± 0.50
}
