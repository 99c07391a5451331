package nodetest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

// Groups is the number of groups in the columns "group" and "other", which a node under test may read with
// [model.Graph.Index]. The column "x" holds numbers.
const Groups = 3

const rows = 6

// Check describes the latent inputs on which a node is checked.
type Check struct {
	// Inputs are their shapes.
	Inputs []model.Shape
	// Centre is added to their means, which are otherwise between -1 and 1.
	Centre float64
	// SD is about the size of their posterior sds; it is 0.3 by default.
	SD float64
	// Tolerance is the error allowed, beyond Monte Carlo's own, as a share of what uncertainty adds to the cost or
	// to a variance. It is 0.02 by default; a node whose moments are approximate may need more.
	Tolerance float64
	// Bound says that the cost is an upper bound, as a mixture's is. It must then be no lower than Monte Carlo's.
	Bound bool
	// Independent keeps to a diagonal posterior, for a node that refuses correlated inputs or reads earlier rows.
	Independent bool
}

// trial is one run of a check.
type trial struct {
	Check
	testing.TB
	rng *rand.Rand
}

func (c Check) start(t testing.TB) trial {
	c.SD, c.Tolerance = cmp.Or(c.SD, 0.3), cmp.Or(c.Tolerance, 0.02)
	return trial{c, t, rand.New(rand.NewPCG(1, 2))}
}

func (t trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// near fails the test unless two numbers agree.
func (t trial) near(what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s: got %.8g, want %.8g within %.2g", what, got, want, tolerance)
	}
}

// graph declares the inputs on a table that has row-major values in the columns y0, y1, ..., which it names too.
func (t trial) graph(values []float64) (in []*model.Var, data *table.Table, columns []string) {
	data = table.FromRows([]string{"group", "other", "x"}, []float64{0, 0, 0.5, 1, 2, -1, 2, 2, 1.5, 0, 1, 0.2, 1, 1, -0.7, 2, 0, 1})
	for j := range len(values) / rows {
		columns = append(columns, fmt.Sprint("y", j))
	}
	if columns != nil {
		data.Columns = append(data.Columns, table.FromRows(columns, values).Columns...)
	}
	g := model.New(data)
	for i, shape := range t.Inputs {
		v := g.Latent(fmt.Sprint("input", i), nodes.Gaussian(g.Const(0), g.SD(1e3)), shape)
		v.Diagonal = t.Independent
		in = append(in, v)
	}
	return in, data, columns
}

// engine has a random posterior whose means depend on the inputs' shapes alone.
func (t trial) engine(g *model.Graph, data *table.Table, o vb.Options) *vb.Engine {
	t.Helper()
	o.Threads = 1
	e, err := engine.New(g, data, o.ForEngine())
	t.must(err)
	rng, blocks := rand.New(rand.NewPCG(3, 4)), e.Posterior()
	for _, b := range blocks {
		randomPrecision(b, t.SD, rng)
	}
	e.Load(blocks)
	rng = rand.New(rand.NewPCG(5, 6))
	for _, v := range g.Vars() {
		if v.Role == model.Latent {
			means := make([]float64, elements(v))
			for i := range means {
				means[i] = t.Centre + 2*rng.Float64() - 1
			}
			t.must(e.Set(v.Name, means, nil))
		}
	}
	return e
}

// elements is the number of a variable's values in all rows.
func elements(v *model.Var) int {
	if v.Shape().PerRow {
		return rows * v.Shape().Size()
	}
	return v.Shape().Size()
}

// Function checks the derived value that build makes of the inputs.
func (c Check) Function(tb testing.TB, build func(in ...*model.Var) *model.Var) {
	tb.Helper()
	t := c.start(tb)
	in, data, _ := t.graph(nil)
	value := nodes.Sum(build(in...)).As("value")
	value.Graph().Latent("reader", nodes.Gaussian(value, value.Graph().SD(1))).Independent()
	marginals, err := t.engine(value.Graph(), data, vb.Options{}).Marginals("value")
	t.must(err)
	// An observation one sd from the mean has a cost that shows errors of both the mean and the variance.
	m, size := marginals[0], value.Shape().Size()
	values := make([]float64, rows*size)
	for i := range values {
		values[i] = m.Mean[i%len(m.Mean)] + m.SD[i%len(m.SD)]
	}
	in, data, columns := t.graph(values)
	g, flat := in[0].Graph(), []int{size}
	if size == 1 {
		flat = nil
	}
	g.Observe("y", nodes.Gaussian(nodes.Reshape(build(in...), flat...), g.SD(cmp.Or(slices.Max(m.SD), 1))), columns...)
	t.whole(g, data)
}

// Distribution checks the law that build makes of the inputs. Its value must be a scalar or a vector.
func (c Check) Distribution(tb testing.TB, build func(in ...*model.Var) model.Law) {
	tb.Helper()
	t := c.start(tb)
	in, data, _ := t.graph(nil)
	s := t.newSampler(build(in...), data)
	s.checkPredict()
	s.checkScore()
	values := s.draws(rows, false)
	for i := range values { // the first row has one hole, and the last nothing else
		if i == 0 || i >= len(values)-s.size {
			values[i] = math.NaN()
		}
	}
	in, data, columns := t.graph(values)
	y := in[0].Graph().Observe("y", build(in...), columns...)
	t.whole(y.Graph(), data)
	t.checkEmptyRow(y, data)
}

// Cost checks a law whose inputs share latents. Only its cost is checked, at the values given for each row.
func (c Check) Cost(tb testing.TB, build func(in ...*model.Var) model.Law, value ...float64) {
	tb.Helper()
	t := c.start(tb)
	in, data, columns := t.graph(slices.Repeat(value, rows))
	t.whole(in[0].Graph().Observe("y", build(in...), columns...).Graph(), data)
}

// whole runs the checks that serve any graph.
func (t trial) whole(g *model.Graph, data *table.Table) {
	t.Helper()
	t.checkMonteCarlo(t.engine(g, data, vb.Options{}))
	t.checkGradients(t.engine(g, data, vb.Options{Family: vb.Diagonal}))
	t.checkPaths(g, data)
	t.checkSaving(t.engine(g, data, vb.Options{}))
}
