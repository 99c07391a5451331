// Library rewrites the built-in fused loops of package tile. Its argument is the module's folder.
package main

import (
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/ensemble/codegen/internal/emit"
	"example.com/ensemble/codegen/internal/survey"
	"example.com/ensemble/internal/simd/loop"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/vb"
)

func main() {
	files, err := generate(os.Args[1])
	if err == nil {
		err = files.Write(os.Args[1])
	}
	if err != nil {
		log.Fatal(err)
	}
}

// loopsOf lists the loops that the graphs run for every tile. Those that run once a sweep are not worth their size.
func loopsOf(graphs []*model.Graph) ([]loop.Body, error) {
	var bodies []loop.Body
	for _, g := range graphs {
		programs, err := survey.Programs(g, nil, vb.Blocks)
		if err != nil {
			return nil, err
		}
		for _, p := range programs {
			loops, err := tile.ScopedLoops(p.Outputs)
			if err != nil {
				return nil, err
			}
			for _, l := range loops {
				if l.PerRow {
					bodies = append(bodies, l.Body)
				}
			}
		}
	}
	return bodies, nil
}

func generate(root string) (emit.Files, error) {
	graphs, err := stockGraphs()
	if err != nil {
		return nil, err
	}
	examples, err := exampleGraphs(filepath.Join(root, "models"))
	if err != nil {
		return nil, err
	}
	bodies, err := loopsOf(append(graphs, examples...))
	if err != nil {
		return nil, err
	}
	known := map[string]emit.Loop{}
	for _, body := range append(bodies, chains()...) {
		known[body.Fingerprint()] = emit.Loop{Name: "loop" + body.Fingerprint(), Comment: "runs " + body.String() + ".", Body: body}
	}
	var loops []emit.Loop
	for _, fingerprint := range slices.Sorted(maps.Keys(known)) {
		loops = append(loops, known[fingerprint])
	}
	files := emit.Files{}
	return files, files.AddLoops("internal/tile/internal/fused", "fused", loops)
}
