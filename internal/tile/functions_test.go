package tile_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/internal/tile/tiletest"
	"example.com/ensemble/model/expr"
)

var special = []float64{
	0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), math.MaxFloat64, -math.MaxFloat64,
	0x1p-1022, 0.35, math.Sqrt2, math.Sqrt2 / 2, math.Nextafter(1, 0), math.Nextafter(1, 2), 700, -700, 710, -750,
}

// arguments holds every pair of special numbers, and then numbers of every magnitude.
func arguments() (x, y []float64) {
	for _, a := range special {
		for _, b := range special {
			x, y = append(x, a), append(y, b)
		}
	}
	r := rand.New(rand.NewPCG(1, 0))
	for i := range 30000 {
		scale := []float64{1, 30, math.Pow(10, 600*r.Float64()-300)}[i%3]
		x, y = append(x, r.NormFloat64()*scale), append(y, r.NormFloat64())
	}
	return x, y
}

func TestFunctionsAreAccurateEverywhere(t *testing.T) {
	xs, ys := arguments()
	var b expr.Builder
	x, y := b.Input("x", len(xs), false), b.Input("y", len(ys), false)
	values := map[*expr.Expr][]float64{x: xs, y: ys}
	outputs := []*expr.Expr{
		x.Exp(), x.Log(), x.Tanh(), x.Asinh(), x.Softplus(), x.Sqrt(), x.Neg(), x.Max(y), x.Less(y), x.Select(y, x), x.Div(y),
	}
	want := expr.Evaluate(0, values, outputs...)
	for _, path := range simd.Available() {
		for i, got := range tiletest.NewRunner(t, []*expr.Expr{x, y}, outputs, tile.Options{Path: path, Bare: true}).Run(0, values) {
			for j, w := range want[i] {
				// Softplus saturates with Exp, at 1e-304.
				tolerance := 1e-15 * min(math.Abs(w), math.MaxFloat64)
				if g := got[j]; g != w && !(math.Abs(g-w) <= tolerance+1e-304) && (!math.IsNaN(g) || !math.IsNaN(w)) {
					t.Fatalf("%v: %v(%v, %v) = %v, want %v", path, outputs[i].Op(), xs[j], ys[j], g, w)
				}
			}
		}
	}
}
