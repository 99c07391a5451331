package main

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/star"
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

// exampleGraphs builds the model files under a folder. It leaves out those that need particular data.
func exampleGraphs(dir string) ([]*model.Graph, error) {
	var graphs []*model.Graph
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".star" {
			return err
		}
		file, err := star.Open(path)
		if err != nil {
			return err
		}
		for _, data := range []*table.Table{nil, noise(7)} {
			if m, err := file.Model(data, star.Options{Print: func(string) {}}); err == nil {
				if g, err := m.FinalGraph(data); err == nil {
					graphs = append(graphs, g)
					break
				}
			}
		}
		return nil
	})
	return graphs, err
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
