package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/nodes"
)

// stockGraphs builds every stock model in every structure, once narrow and once wide, since a wide layer's
// variance is summed in another way.
func stockGraphs() ([]*model.Graph, error) {
	var graphs []*model.Graph
	seen := map[string]bool{}
	for _, channels := range []int{7, 60} {
		data := noise(channels)
		for _, name := range models.Names() {
			for _, activation := range slices.Sorted(maps.Keys(nodes.Activations())) {
				for _, shortcut := range []bool{false, true} {
					g, err := models.Graph(name, data, models.Settings{
						Sources: 4, Hidden: 9, Activation: activation, Shortcut: &shortcut, Target: data.Columns[0].Name,
					})
					if err != nil {
						return nil, fmt.Errorf("%s: %w", name, err)
					}
					fingerprint, err := g.Fingerprint()
					if err != nil {
						return nil, err
					}
					if !seen[fingerprint] {
						seen[fingerprint], graphs = true, append(graphs, g)
					}
				}
			}
		}
	}
	return graphs, nil
}

func noise(channels int) *table.Table {
	const rows = 100
	r := rand.New(rand.NewPCG(1, 0))
	names, values := make([]string, channels), make([]float64, rows*channels)
	for i := range names {
		names[i] = fmt.Sprint("x", i)
	}
	for i := range values {
		values[i] = r.Float64()
	}
	return table.FromRows(names, values)
}
