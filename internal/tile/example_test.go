package tile_test

import (
	"fmt"
	"log"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model/expr"
)

func Example() {
	var b expr.Builder
	x, scale := b.Input("x", 1, true), b.Input("scale", 1, false)
	scaled := x.Mul(scale)
	program, err := tile.Compile([]*expr.Expr{x, scale}, []*expr.Expr{scaled, scaled.SumRows()}, tile.Options{Path: simd.Best()})
	if err != nil {
		log.Fatal(err)
	}

	in := [][]float64{make([]float64, tile.Lanes), {10}}
	out := [][]float64{make([]float64, tile.Lanes), {0}}
	copy(in[0], []float64{1, 2, 3})
	sums := make([]float64, program.Sums())
	machine := program.NewMachine()
	worker := machine.NewWorker()

	machine.Before(in)
	worker.Run(in, out)
	worker.Flush(sums)
	machine.After(sums, out)
	fmt.Println(out[0][:3], out[1])
	// Output: [10 20 30] [60]
}
