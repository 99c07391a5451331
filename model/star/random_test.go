package star_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/ensemble/model/star"
	"example.com/ensemble/vb"
)

const randomHead = `g, x, s = index("g"), column("x"), column("s")
a, v, w = gaussian("a", 0, 1), gaussian("v", 0, 1, shape = 3), gaussian("w", 0, 1, shape = (3, 2))
z = gaussian("z", 0, 1, shape = rows)
`

// randomExpression is valid Starlark that pays no heed to shapes. Each @ of a form is a further expression.
func randomExpression(rng *rand.Rand, depth int) string {
	forms := []string{"a", "v", "w", "z", "x", "s", "2", "0", "[1, 2]", `columns("M")`, "v[g]", "w[g]", `delay("y")`}
	if depth > 0 && rng.IntN(5) > 0 {
		forms = []string{
			"(@ + @)", "(@ - @)", "(@ * @)", "(@ / exp(@))", "constant(@)[0]", "constant(@)[1:]", "constant(@)[g]", "dot(@, @)", "linear(@, w)",
			"total(@)", "concat(@, @)", "reshape(@, (1, 2))", "tanh(@)", "relu(@)", "log(softplus(@))", "sqrt(s + exp(@))", "softmax(@)",
			"delay(@, 2)", "membership(@)", fmt.Sprintf(`mlp("f%d", @, 2)`, rng.Int()), fmt.Sprintf(`gaussian("h%d", @, log_sd = @)`, rng.Int()),
		}
	}
	text := forms[rng.IntN(len(forms))]
	for strings.Contains(text, "@") {
		text = strings.Replace(text, "@", randomExpression(rng, depth-1), 1)
	}
	return text
}

func TestRandomModelsLearnOrAreRefusedByPlace(t *testing.T) {
	learned := 0
	const models = 300
	for seed := range uint64(models) {
		rng := rand.New(rand.NewPCG(seed, 0))
		text := fmt.Sprintf(`observe("y", mean = %s, log_sd = %s)`, randomExpression(rng, 3), randomExpression(rng, 1))
		data := sample()
		if seed%2 == 1 {
			data.Columns[1].Values[7] = math.NaN()
		}
		m, err := declare(randomHead+text, data, star.Options{})
		if err == nil {
			var fit *vb.Fit
			if fit, err = m.Fit(context.Background(), data, vb.Options{Sweeps: 3, Threads: 1}); err == nil && !math.IsNaN(fit.Cost) {
				learned++
				continue
			}
		}
		if err == nil || !strings.HasPrefix(err.Error(), "m.star:") {
			t.Errorf("%s: %v", text, err)
		}
	}
	if learned < models/10 {
		t.Errorf("only %d of %d models learned", learned, models)
	}
}
