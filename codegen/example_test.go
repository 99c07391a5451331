package codegen_test

import (
	"fmt"
	"log"
	"maps"
	"slices"

	"example.com/ensemble/codegen"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

func Example() {
	g := model.New(table.FromRows([]string{"flow"}, []float64{4.1, 3.9, 4.4}))
	level := g.Latent("level", nodes.Gaussian(g.Const(0), g.SD(10)))
	g.Observe("flow", nodes.Gaussian(nodes.Softplus(level), g.SD(0.2)))

	files, err := codegen.Generate(g, nil, codegen.Options{Package: "flow"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(slices.Sorted(maps.Keys(files))) // files.Write puts them in a folder
	// Output: [kernels.go loops.go loops_amd64.go loops_avx2_amd64.s loops_avx512_amd64.s]
}
