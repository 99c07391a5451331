// Package cases holds the graphs on which generated kernels are tested. Both the tests that generate the kernels and
// the module that they make to run them import it.
package cases

import (
	"fmt"
	"math"
	"math/rand/v2"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/nodes"
)

// Case is a graph that can be built for any number of rows.
type Case struct {
	Name  string
	Build func(rows int) (*model.Graph, *table.Table, error)
}

// hostile are names that would break or change a program if they reached its text as they are.
var hostile = []string{
	"func", "x\n}\nfunc init() { panic(1) }\n//", "*/ 9 `\"\\", "vectors", "é\u2028\x7f", "//go:build ignore", "0", "table", "i",
}

func init() { model.Register[wave]() }

// wave is a node that the library does not have.
type wave struct{}

func (wave) Kind() string                                { return "wave" }
func (wave) Shape(in []model.Shape) (model.Shape, error) { return in[0], nil }
func (wave) Moments(in []model.Moments) model.Moments {
	return in[0].Map(func(x *expr.Expr) *expr.Expr { return x.Div(x.Square().Plus(1)) })
}

// observations are smooth functions of three sources, with noise.
func observations(rows int, names []string) *table.Table {
	r := rand.New(rand.NewPCG(1, 0))
	var values []float64
	for range rows {
		a, b, c := r.NormFloat64(), r.NormFloat64(), r.NormFloat64()
		for j := range names {
			w := float64(j + 1)
			values = append(values, math.Asinh(a*math.Sin(w)+b*math.Cos(2*w)+c*math.Sin(3*w))+0.2*r.NormFloat64())
		}
	}
	return table.FromRows(names, values)
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("x", i))
	}
	return names
}

// Random is a seeded random graph whose nodes and columns have hostile names. Odd seeds have holes in their data.
func Random(seed uint64) Case {
	return Case{fmt.Sprint("random", seed), func(rows int) (*model.Graph, *table.Table, error) {
		r := rand.New(rand.NewPCG(seed, 0))
		size := 1 + r.IntN(4)
		columns := hostile[:size]
		data := observations(rows, columns)
		if seed%2 == 1 {
			data.Columns[0].Values[rows/2] = math.NaN()
		}
		groups := table.Column{Name: "group"}
		for row := range rows {
			groups.Text = append(groups.Text, hostile[row%3])
		}
		data.Columns = append(data.Columns, groups)

		g := model.New(data)
		named := 0
		name := func() string {
			named++
			return fmt.Sprint(hostile[r.IntN(len(hostile))], named)
		}
		unknown := func(shape model.Shape) *model.Var { return g.Latent(name(), nodes.Standard(g, 1)(), shape) }
		var location *model.Var
		if location = g.Const(0); seed%3 == 2 {
			location = nodes.Product(nodes.Delay(g.Ref("state"), 1), g.Const(0.5))
		}
		values := []*model.Var{g.Latent("state", nodes.Gaussian(location, g.Const(0)), model.Rows(size))}
		pick := func() *model.Var { return values[r.IntN(len(values))] }
		steps := []func(x *model.Var) *model.Var{
			nodes.Tanh, nodes.Asinh, nodes.Softplus, nodes.ReLU,
			func(x *model.Var) *model.Var { return g.Apply(wave{}, x) },
			func(x *model.Var) *model.Var { return nodes.Sum(x, pick()) },
			func(x *model.Var) *model.Var { return nodes.Product(x, unknown(model.Global(size))) },
			func(x *model.Var) *model.Var { return nodes.Linear(x, unknown(model.Global(size, size))) },
			func(x *model.Var) *model.Var {
				return nodes.Sum(x, nodes.Gather(unknown(model.Global(3, size)), g.Index("group")))
			},
			func(x *model.Var) *model.Var { return g.Latent(name(), nodes.Gaussian(x, unknown(model.Global()))) },
		}
		for range 4 {
			values = append(values, steps[r.IntN(len(steps))](values[len(values)-1]))
		}
		g.Observe(hostile[1], nodes.Gaussian(values[len(values)-1], nodes.Tanh(pick())), columns...)
		return g, data, g.Resolve()
	}}
}

// Timed lists the cases of the benchmark: each stock model, and a graph of many small nodes.
func Timed() []Case {
	cases := []Case{{"small-nodes", smallNodes}}
	for _, name := range models.Names() {
		cases = append(cases, Case{name, func(rows int) (*model.Graph, *table.Table, error) {
			data := observations(rows, numbered(20))
			g, err := models.Graph(name, data, models.Settings{Sources: 8, Hidden: 30, Target: "x0"})
			return g, data, err
		}})
	}
	return cases
}

// smallNodes gives each of twelve sensors its own curve and its own noise, of one scalar state.
func smallNodes(rows int) (*model.Graph, *table.Table, error) {
	data := observations(rows, numbered(12))
	g := model.New(data)
	state := g.Latent("state", nodes.Standard(g, 1)(), model.Rows())
	for _, sensor := range data.NumericNames() {
		affine := func(part string, x *model.Var) *model.Var {
			unknown := func(role string) *model.Var { return g.Latent(sensor+part+role, nodes.Standard(g, 1)()).Independent() }
			return nodes.Sum(nodes.Product(x, unknown(".gain")), unknown(".offset"))
		}
		g.Observe(sensor, nodes.Gaussian(affine(".out", g.Apply(wave{}, affine(".in", state))), affine(".noise", state)))
	}
	return g, data, g.Resolve()
}
