package star_test

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/star"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

// sample has y = 1 + 2x + an offset for each group + noise of sd 0.3, and other columns made from those.
func sample() *table.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	var values []float64
	var groups []string
	for i := range 120 {
		x := rng.NormFloat64()
		y := 1 + 2*x + float64(i%3-1) + 0.3*rng.NormFloat64()
		values = append(values, x, y, math.Exp(y), 0.5+rng.Float64(), float64(i%2), float64(i%3))
		groups = append(groups, string(rune('a'+i%3)))
	}
	t := table.FromRows([]string{"x", "y", "w", "s", "M[1]", "M[2]"}, values)
	t.Columns = append(t.Columns, table.Column{Name: "g", Text: groups})
	t.Extra = map[string][]float64{"K": {2}, "u": {-1, 0, 1}}
	return t
}

func declare(text string, data *table.Table, o star.Options) (star.Model, error) {
	file, err := star.Parse("m.star", text)
	if err != nil {
		return star.Model{}, err
	}
	return file.Model(data, o)
}

func learn(t *testing.T, text string, data *table.Table) *vb.Fit {
	t.Helper()
	m, err := declare(text, data, star.Options{})
	if err != nil {
		t.Fatal(err)
	}
	fit, err := m.Fit(context.Background(), data, vb.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func marginal(t *testing.T, fit *vb.Fit, name string) vb.Marginal {
	t.Helper()
	m, err := fit.Marginals(name)
	if err != nil {
		t.Fatal(err)
	}
	return m[0]
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestExpressionsHaveTheirValues(t *testing.T) {
	data := sample()
	x, s := data.Columns[0].Values[0], data.Columns[3].Values[0]
	for expression, want := range map[string][]float64{
		`1 - x`: {1 - x}, `x - 1`: {x - 1}, `-x / 4`: {-x / 4}, `2 / x`: {2 / x}, `x / s - s * x`: {x/s - s*x},
		`log(2 * s + 1) * 3`: {3 * math.Log(2*s+1)}, `sqrt(s)`: {math.Sqrt(s)}, `exp(x) + exp(0)`: {math.Exp(x) + 1},
		`v[-1]`: {3}, `v[1:]`: {2, 3}, `[1, 2, 3] - v * x`: {1 - x, 2 - 2*x, 3 - 3*x}, `total(v)`: {6}, `sum([x, s, 1])`: {x + s + 1},
		`constant([[1, 2], [3, 4]])[1, 0]`: {3}, `linear([x, 1], [[1, 2], [3, 4]])`: {x + 3, 2*x + 4},
		`dot(columns(1, "x", log(s)), v)`: {1 + 2*x + 3*math.Log(s)}, `columns("M") + data("K")`: {2, 2},
		`constant(data("u"))[index("g")]`: {-1}, `reshape(concat(v, 4), (2, 2))[1]`: {3, 4}, `len(v) + index("g").levels`: {6},
		`softmax([0, log(3)])`: {0.25, 0.75}, `relu(-s) + tanh(x)`: {math.Tanh(x)}, `column_mean("M[1]") + column_sd(["M[1]"])[0]`: {1},
	} {
		t.Run(expression, func(t *testing.T) {
			fit := learn(t, `x, s, v = column("x"), column("s"), constant([1, 2, 3])
observe("y", gaussian("mu", 0, 1), 1)
derived("out", `+expression+`)`, data)
			got := marginal(t, fit, "out").Mean
			for i := range want {
				near(t, "an element", got[i], want[i], 1e-12)
			}
		})
	}
}

func TestKnownSDsGiveTheWeightedMean(t *testing.T) {
	data := sample()
	precision, sum := 0.01, 0.0
	for i, s := range data.Columns[3].Values {
		precision, sum = precision+1/(s*s), sum+data.Columns[1].Values[i]/(s*s)
	}
	m := marginal(t, learn(t, `observe("y", mean = gaussian("mu", mean = 0, sd = 10), sd = column("s"))`, data), "mu")
	near(t, "the mean", m.Mean[0], sum/precision, 1e-7)
	near(t, "the sd", m.SD[0], 1/math.Sqrt(precision), 1e-7)
}

func TestLearnedScalesAgreeHoweverWritten(t *testing.T) {
	const head = `noise = gaussian("noise", 0, 2)
observe("y", mean = 2 * column("x"), `
	want := learn(t, head+`log_sd = noise + log(column("s")))`, sample()).Cost
	for _, scale := range []string{`exp(noise) * column("s")`, `sqrt(exp(2 * noise)) * column("s")`, `column("s") / exp(-noise)`} {
		near(t, scale, learn(t, head+"sd = "+scale+")", sample()).Cost, want, 0.01)
	}
}

func TestTransformedObservationsCarryTheirJacobian(t *testing.T) {
	data, jacobian := sample(), 0.0
	y, w := data.Columns[1].Values, data.Columns[2].Values
	y[5], w[5] = math.NaN(), math.NaN()
	for _, value := range y {
		if !math.IsNaN(value) {
			jacobian += value
		}
	}
	const tail = `, mean = gaussian("b", 0, 10) * column("x"), log_sd = gaussian("noise", 0, 2))`
	plain, logged := learn(t, `observe(2 * column("y") + 1`+tail, data), learn(t, `observe(2 * log(column("w")) + 1`+tail, data)
	near(t, "the cost", logged.Cost, plain.Cost+jacobian, 1e-5)
	var saved bytes.Buffer
	if err := logged.Write(&saved); err != nil {
		t.Fatal(err)
	}
	opened, err := vb.Read(bytes.NewReader(saved.Bytes()), int64(saved.Len()))
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the slope", marginal(t, opened, "b").Mean[0], marginal(t, plain, "b").Mean[0], 1e-4)
}

func TestEveryKindOfNodeLearns(t *testing.T) {
	for name, text := range map[string]string{
		"student_t":   `observe("y", distribution = "student_t", mean = b * x, sd = 1, df = 4)`,
		"bernoulli":   `observe("M[1]", distribution = "bernoulli", logit = b * x)`,
		"poisson":     `observe("M[2]", distribution = "poisson", rate = exp(b) * column("s"))`,
		"categorical": `observe("g", distribution = "categorical", logits = [0, b * x, -b * x])`,
		"clusters":    `derived("m", membership(observe("y", distribution = "clusters", mean = [b, 3], sd = 1, logits = [0, 0])))`,
		"mixture":     `observe("y", distribution = "gaussian_mixture", mean = [b, 3], sd = 1, logits = [0, 0])`,
		"mlp":         `observe("y", b + mlp("f", x, hidden = 2, activation = "asinh", shortcut = True), 1)`,
		"lags":        `observe("y", sum([b / k * delay("y", k) for k in (1, 2)]), 1)`,
		"state":       `observe("y", gaussian("z", b * delay("z"), 1, shape = rows, first_mean = 1, first_sd = 2), 1)`,
		"stages":      "observe(\"y\", b * gaussian(\"c\", 0, 1, start = 1) * x, 1)\nstage(5, hold = [\"c\"])",
	} {
		t.Run(name, func(t *testing.T) {
			fit := learn(t, "b, x = gaussian(\"b\", 0, 3), column(\"x\")\n"+text, sample())
			if sd := marginal(t, fit, "b").SD[0]; !fit.Converged || !(sd < 2.9) {
				t.Errorf("converged: %v, and the sd of b went from 3 to %v", fit.Converged, sd)
			}
		})
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		`gaussian("a", mean = 0)`:                     `m.star:2: node "a": give sd or log_sd`,
		`gaussian("a", mean = 0, sd = 1, log_sd = 0)`: `not both`,
		`gaussian("a", mean = 0, sigma = 1)`:          `m.star:2: node "a": it has no argument "sigma"`,
		`gaussian("a", 0, -1)`:                        `node "a": sd: it must be positive, not -1`,
		`gaussian("a", 0, 1, 3)`:                      `too many arguments`,
		`gaussian("a", 0, b)`:                         `"b" is learned and may be negative`,
		`gaussian("a", 0, 1 - exp(b))`:                `may be negative`,
		`gaussian("a", 0, 1, shape = (2, rows))`:      `shape: it is a whole number`,
		`gaussian("b", 0, 1)`:                         `m.star:2: node "b": another node has this name`,
		`observe(["x", "y"], b, 1)`:                   `m.star:2: node "data": its shape is (rows x 2), but its inputs give (3)`,
		`observe("z", 0, 1)`:                          `m.star:2: node "z": `,
		`observe("y", 0, column("x"))`:                `column "x", row`,
		`observe(b, 0, 1)`:                            `only columns can be observed`,
		`observe("y", 0, 1, distribution = "normal")`: `there is no distribution "normal"`,
		`observe("y", index("g"), 1)`:                 `alpha[g]`,
		`observe("y", delay("q"), 1)`:                 `m.star:2: node "q": no node has this name`,
		`observe("y", b[3], 1)`:                       `m.star:2: `,
		`b[column("x")]`:                              `a whole number or an index(column)`,
		`b[::2]`:                                      `cannot have a step`,
		`1 / b`:                                       `a divisor must be known or always positive`,
		`b + "x"`:                                     `m.star:2: a node, a number`,
		`stage(3, hold = "c")`:                        `m.star:2: stage: no latent "c"`,
		`param("n")`:                                  `"n" has no default`,
		`gausian("a")`:                                `m.star:2:1: undefined: gausian`,
		`load("other.star", "x")`:                     `cannot load`,
		`fa(sources = 1, hidden = 3)`:                 `"hidden" does not apply to fa`,
		`fa(sources = 1)`:                             `m.star:1: node "b": nothing uses it`,
		`for i in range(3000000): pass`:               `5000000 steps`,
	} {
		_, err := declare("b = gaussian(\"b\", 0, 1, shape = 3)\n"+text, sample(), star.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestMemoryIsLimited(t *testing.T) {
	for _, text := range []string{
		`"x" * 1000000000`, `1000000000 * [0]`, `list(range(2000000000))`, "x = [0]\nx *= 1000000000",
		"x = 'ab'\nfor i in range(60): x += x", "x = [1]\nfor i in range(60): x.extend(x)", "x = 7\nfor i in range(60): x = x * x",
		"x = [1]\nfor i in range(60): x = [x, x]\nstr(x)", "x = (1,)\nfor i in range(60): x = (x, x)\n{x: 1}",
		"x = 'a' * 100000\nx.replace('a', x)", "x = 'a' * 100000\nx.join(x.elems())", "x = 'a' * 100000\n('%(k)s' * 10000) % {'k': x}",
		"x = [0] * 100000\n[x[:] for i in range(100000)]", "x = 'a' * 100000\n[x + 'b' for i in range(100000)]",
		"x = []\nx.append(x)\nconstant(x)", "x = []\nx.append(x)\nconstant(1) + x", "x = [0] * 100000\nsorted([1] * 100000, key = lambda i: list(x))",
		`[gaussian(str(i), 0, 1, shape = 10000000) for i in range(100)]`, "x = " + strings.Repeat("-", 900) + "1",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := declare(text, sample(), star.Options{})
		runtime.ReadMemStats(&after)
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; err == nil || used > 600 {
			t.Errorf("%.60q allocated %d MB, with the error %v", text, used, err)
		}
	}
}

func TestMeteringKeepsTheLanguage(t *testing.T) {
	var printed string
	_, err := declare(`
def grow(items, by = 2, *more, **named):
    items += [by * 3 % 4] + list(more)
    return named.get("k", -1)
a, (b, c) = [1], (2, 3)
d = {"k": 5}
d["k"] *= 2
b %= 2
print(grow(a, 1, *[7], **d), a[1:], "%s-%d" % ("x", c), b or "ab" * 2, [i for i in range(4) if i not in a], (lambda: 1 << 3)())
observe("y", 0, 1)`, sample(), star.Options{Print: func(line string) { printed = line }})
	if want := "10 [3, 7] x-3 abab [0, 2] 8"; err != nil || printed != want {
		t.Errorf("printed %q with the error %v, want %q", printed, err, want)
	}
}

func TestParameters(t *testing.T) {
	const text = `print(param("n", 2), param("w", 0.5), param("on", False), repr(param("name", "a")))
observe("y", 0, 1)`
	for _, c := range []struct {
		params map[string]string
		want   string
	}{
		{nil, `2 0.5 False "a"`},
		{map[string]string{"n": "3", "w": "1e-3", "on": "true", "name": "7"}, `3 0.001 True "7"`},
		{map[string]string{"n": "many"}, `m.star:1: param: "n" is a number, not "many"`},
		{map[string]string{"m": "1"}, `m.star has no parameter "m" (it has n, name, on, w)`},
	} {
		var got string
		if _, err := declare(text, sample(), star.Options{Params: c.params, Print: func(line string) { got = line }}); err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestStockModelsAsParts(t *testing.T) {
	data := &table.Table{Columns: sample().Columns[:2]}
	stock, err := models.Fit(context.Background(), "ifa", data, models.Settings{Sources: 1}, vb.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if cost := learn(t, `ifa(sources = 1)`, data).Cost; cost != stock.Cost {
		t.Errorf("the file's cost is %v, and the stock model's %v", cost, stock.Cost)
	}
	changed := learn(t, "gaussian(\"noise\", mean = log(0.7), sd = 0.001)\nderived(\"twice\", 2 * ifa(sources = 1))", data)
	for _, sd := range marginal(t, changed, "noise_sd").Mean {
		near(t, "a noise sd", sd, 0.7, 0.005)
	}
	near(t, "a derived value", marginal(t, changed, "twice").Mean[3], 2*marginal(t, changed, "sources").Mean[3], 1e-12)
}

func TestWithoutData(t *testing.T) {
	const text = `observe(log(column("w")), dot(columns("x", "s"), gaussian("b", 0, 1, shape = 2)), 1)`
	var fingerprints []string
	for _, data := range []*table.Table{nil, sample()} {
		m, err := declare(text, data, star.Options{})
		if err != nil {
			t.Fatal(err)
		}
		fingerprint, _ := m.Graph.Fingerprint()
		fingerprints = append(fingerprints, fingerprint)
	}
	if fingerprints[0] == "" || fingerprints[0] != fingerprints[1] {
		t.Errorf("the graphs differ: %q", fingerprints)
	}
	if _, err := declare(`index("g")`, nil, star.Options{}); err == nil || !strings.Contains(err.Error(), "needs the data") {
		t.Errorf("groups without data: %v", err)
	}
}

func init() {
	star.AddFunction("scaled_square", func(a *star.Args) *model.Var {
		x := a.Node("x")
		return nodes.Product(nodes.Product(x, x), a.Graph().Const(a.Number("by")))
	})
}

func TestAddedFunction(t *testing.T) {
	fit := learn(t, `derived("out", scaled_square(gaussian("a", 3, 2), by = 2))
observe("y", 0, 1)`, sample())
	near(t, "2 E[a^2]", marginal(t, fit, "out").Mean[0], 26, 1e-4)
}

func FuzzModel(f *testing.F) {
	for _, seed := range []string{
		"g = index(\"g\")\na = gaussian(\"a\", 0, log_sd = gaussian(\"t\", 0, 1), shape = g.levels)\nobserve(\"y\", a[g] + a[-1] * column(\"x\") / 2, column(\"s\"))",
		`observe(log(column("w")), gaussian("z", delay("z", 2), 1, shape = (rows, 1), first_sd = 2, start = [1])[0], sqrt(exp(node("z")[0])))`,
		`observe(["x", "y"], mlp("f", columns("M", 1), [2, 3], 2, scale = [1, 2]), [1, 2], name = "d")`,
		`derived("m", membership(observe("y", distribution = "clusters", mean = gaussian("c", 0, 1, shape = 2)[0:2], sd = 1, logits = [0, 0])))`,
		`observe("g", distribution = "categorical", logits = linear(reshape(concat(column("x"), data("K")), 2), [[1, 2, 3], [4, 5, 6]]))`,
		"gaussian(\"noise\", 0, param(\"w\", 1))\nnifa(sources = 2, hidden = 3)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data := sample()
		m, err := declare(text, data, star.Options{})
		if err != nil || m.Graph == nil {
			return
		}
		size := 0
		for _, v := range m.Graph.Vars() {
			size += v.Shape().Size()
		}
		if size > 1000 {
			return
		}
		if fit, err := m.Fit(context.Background(), data, vb.Options{Sweeps: 2}); err == nil && math.IsNaN(fit.Cost) {
			t.Error("the cost is NaN")
		}
	})
}
