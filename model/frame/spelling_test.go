package frame

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestMeasurementsNeedFewSpellings(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, format := range []string{"%v", "%.3f", "%.18e", "%09.2f", "%+.2f", "%.17g"} {
		var c Column
		for row := range 5000 {
			cell := fmt.Appendf(nil, format, 1000+100*random.NormFloat64())
			value, err := strconv.ParseFloat(string(cell), 64)
			if err != nil {
				t.Fatal(err)
			}
			c.Spell(row, value, cell)
		}
		if runs := len(c.spellings); runs > 2 {
			t.Errorf("%s needs %d runs", format, runs)
		}
	}
}
