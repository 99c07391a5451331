// Command plants writes the tutorial's data: the heights of seedlings on twelve benches of a greenhouse.
package main

import (
	"log"
	"math"
	"math/rand/v2"
	"os"

	"example.com/ensemble/model/table"
)

// The truth that the tutorial recovers, in cm and hours.
const (
	baseHeight = 12.0
	perHour    = 1.5
	benchSD    = 3.0
	noiseSD    = 2.0
)

func main() {
	rng := rand.New(rand.NewPCG(1, 0))
	bench, light, height := table.Column{Name: "bench"}, table.Column{Name: "light"}, table.Column{Name: "height"}
	for i, plants := range []int{2, 14, 9, 3, 16, 11, 6, 12, 4, 15, 8, 10} {
		offset := benchSD * rng.NormFloat64()
		for range plants {
			hours := math.Round(40+80*rng.Float64()) / 10
			cm := baseHeight + offset + perHour*hours + noiseSD*rng.NormFloat64()
			bench.Text, light.Values = append(bench.Text, string(rune('A'+i))), append(light.Values, hours)
			height.Values = append(height.Values, math.Round(10*cm)/10)
		}
	}
	if err := table.Save(os.Args[1], &table.Table{Columns: []table.Column{bench, light, height}}); err != nil {
		log.Fatal(err)
	}
}
