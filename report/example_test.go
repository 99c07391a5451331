package report_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"example.com/ensemble/models"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/report"
	"example.com/ensemble/vb"
)

func ExampleNew() {
	ctx := context.Background()
	problem, err := simulate.Make("helix", 1, 100)
	if err != nil {
		log.Fatal(err)
	}
	fit, err := models.Fit(ctx, "fa", problem.Data, models.Settings{Sources: 1}, vb.Options{})
	if err != nil {
		log.Fatal(err)
	}
	r, err := report.New(ctx, fit, vb.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := r.WriteHTML(io.Discard); err != nil { // or r.Save("fit.html")
		log.Fatal(err)
	}
	for _, figure := range r.Figures {
		fmt.Println(figure.Title)
	}
	// Output:
	// Remaining energy
	// Sources
	// Data and reconstruction
	// Noise levels
	// Cost
	// Graph
}
