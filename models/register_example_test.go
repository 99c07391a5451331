package models_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"example.com/ensemble/cmd/cli"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

// decay is y = size exp(-rate t) + noise. Its plan starts the size at the first value, and learns the rate before
// the noise can grow to explain the data.
var decay = models.Stock{
	Name: "decay",
	Graph: func(g *model.Graph, _ models.Settings) error {
		vague := func(name string) *model.Var { return g.Latent(name, nodes.Gaussian(g.Const(0), g.SD(10))) }
		fall := nodes.Exp(nodes.Product(vague("rate"), nodes.Product(g.Columns("t"), g.Const(-1))))
		g.Observe("y", nodes.Gaussian(nodes.Product(vague("size"), fall), vague("noise")))
		return nil
	},
	Plan: []models.Step{
		{Name: "start", Do: func(r *models.Run) error {
			y, err := r.Data.Column("y")
			if err != nil {
				return err
			}
			return r.Start(map[string][]float64{"size": y.Values[:1], "rate": {1}})
		}},
		{Name: "rate", Sweeps: 20, Hold: []string{"size", "noise"}},
	},
}

func init() {
	if err := models.Register(decay); err != nil {
		log.Fatal(err)
	}
}

// A registered model is fitted and resumed like any other, in Go and by a command built with cli.Main.
func ExampleRegister() {
	ctx, rng := context.Background(), rand.New(rand.NewPCG(1, 2))
	var values []float64
	for range 200 {
		t := math.Abs(rng.NormFloat64())
		values = append(values, t, 5*math.Exp(-2*t)+0.02*rng.NormFloat64())
	}
	data := table.FromRows([]string{"t", "y"}, values)
	begun, err := models.Fit(ctx, "decay", data, models.Settings{}, vb.Options{Sweeps: 5})
	check(err)

	folder, err := os.MkdirTemp("", "decay")
	check(err)
	defer os.RemoveAll(folder)
	csv, saved := filepath.Join(folder, "data.csv"), filepath.Join(folder, "decay.fit")
	check(table.Save(csv, data))
	check(begun.Save(saved))
	status := cli.Run(ctx, []string{"fit", "decay", csv, "--resume", saved, "--out", saved}, os.Stdout, os.Stderr)

	fit, err := vb.Open(saved)
	check(err)
	rate, err := fit.Marginals("rate")
	check(err)
	fmt.Printf("status %d, converged %v, rate %.1f\n", status, fit.Converged, rate[0].Mean[0])
	// Output: status 0, converged true, rate 2.0
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
