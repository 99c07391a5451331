package band_test

import (
	"fmt"

	"example.com/ensemble/internal/band"
)

// A random walk adds up its steps. Here it is tied down at its end, so it adds them from there.
func ExampleDraw() {
	precision := []float64{1, 0, 2, -1, 2, -1} // each row's own, then its tie to the row before
	draw, err := band.Draw(precision, 1, 1)
	if err != nil {
		panic(err)
	}
	steps := []float64{1, 2, 3}
	draw(steps)
	fmt.Println(steps)
	// Output: [6 5 3]
}
