package nodes_test

import (
	"strings"
	"testing"

	"example.com/ensemble/internal/engine"
	. "example.com/ensemble/model" //nolint:staticcheck,revive // the cases read as formulas
	"example.com/ensemble/model/table"
	. "example.com/ensemble/nodes" //nolint:staticcheck,revive
	"example.com/ensemble/nodes/nodetest"
)

type check = nodetest.Check

func on(shapes ...Shape) check { return check{Inputs: shapes} }

// roughly is for moments that are approximate.
func roughly(tolerance float64, shapes ...Shape) check {
	return check{Inputs: shapes, Tolerance: tolerance}
}

// narrow is for graphs in which the remainders of nonlinear nodes are correlated. The engine takes them as
// independent, which misjudges a variance by a share that grows with the inputs' variances.
func narrow(shapes ...Shape) check { return check{Inputs: shapes, SD: 0.1, Tolerance: 0.03} }

func independent(shapes ...Shape) check { return check{Inputs: shapes, Independent: true} }

type functionCase struct {
	check
	build func(x ...*Var) *Var
}

func one(f func(*Var) *Var) func(...*Var) *Var { return func(x ...*Var) *Var { return f(x[0]) } }

func two(f func(a, b *Var) *Var) func(...*Var) *Var {
	return func(x ...*Var) *Var { return f(x[0], x[1]) }
}

func by(x *Var, column string) *Var { return Gather(x, x.Graph().Index(column)) }

func runFunctions(t *testing.T, cases map[string]functionCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.Function(t, c.build)
		})
	}
}

func TestFunctionsConform(t *testing.T) {
	positive := check{Inputs: []Shape{Rows(2)}, Centre: 4, Tolerance: 0.05}
	runFunctions(t, map[string]functionCase{
		"tanh":       {on(Rows(3)), one(Tanh)},
		"asinh":      {on(Rows(3)), one(Asinh)},
		"softplus":   {on(Rows(3)), one(Softplus)},
		"relu":       {on(Rows(3)), one(ReLU)},
		"exp":        {on(Rows(3)), one(Exp)},
		"log":        {positive, one(Log)},
		"sqrt":       {positive, one(Sqrt)},
		"reciprocal": {positive, one(Reciprocal)},
		"softmax":    {roughly(0.1, Rows(3)), one(Softmax)},
		"total":      {on(Rows(2, 3)), one(Total)},
		"sum":        {on(Rows(2, 3), Global(3)), func(x ...*Var) *Var { return Sum(x[0], x[1]) }},
		"product":    {on(Rows(3), Global()), two(Product)},
		"dot":        {on(Rows(3), Global(3)), two(Dot)},
		"linear":     {on(Rows(3), Global(3, 2)), two(Linear)},
		"slice":      {on(Rows(4, 2)), one(func(x *Var) *Var { return Slice(x, 1, 3) })},
		"at":         {on(Global(4)), one(func(x *Var) *Var { return At(x, 2) })},
		"reshape":    {on(Rows(6)), one(func(x *Var) *Var { return Total(Reshape(x, 2, 3)) })},
		"concat":     {on(Rows(2), Global()), func(x ...*Var) *Var { return Concat(x[0], x[1], x[0]) }},
		"gather":     {on(Global(nodetest.Groups, 2)), one(func(x *Var) *Var { return by(x, "group") })},
		"delay":      {independent(Rows(2)), one(func(x *Var) *Var { return Sum(x, Delay(x, 2)) })},
	})
}

// Each of these graphs lets a latent reach a node by several paths.
func TestSeveralPathsMatchMonteCarlo(t *testing.T) {
	cases := map[string]functionCase{
		"x + x":           {on(Rows(2)), one(func(x *Var) *Var { return Sum(x, x) })},
		"x * x":           {on(Rows(2)), one(func(x *Var) *Var { return Product(x, x) })},
		"x * x * x":       {narrow(Rows(2)), one(func(x *Var) *Var { return Product(x, Product(x, x)) })},
		"a*b + a*c":       {on(Rows(), Global(), Rows()), func(x ...*Var) *Var { return Sum(Product(x[0], x[1]), Product(x[0], x[2])) }},
		"dot of two":      {on(Rows(3), Rows(3)), two(Dot)},
		"dot with itself": {on(Global(3)), one(func(x *Var) *Var { return Dot(x, x) })},
		"stacked linears": {on(Rows(2), Global(2, 3), Global(3, 2)), func(x ...*Var) *Var { return Linear(Linear(x[0], x[1]), x[2]) }},
		"tied weights":    {roughly(0.05, Rows(2), Global(2, 2)), two(func(x, w *Var) *Var { return Linear(Linear(x, w), w) })},
		"tied networks": {narrow(Rows(2), Rows(2), Global(2, 2)), func(x ...*Var) *Var {
			return Sum(Tanh(Linear(x[0], x[2])), Tanh(Linear(x[1], x[2])))
		}},
		"fan-out and rejoin": {roughly(0.05, Rows(2), Global(2, 3), Global(3, 2), Global(3, 2)), func(x ...*Var) *Var {
			hidden := Tanh(Linear(x[0], x[1]))
			return Sum(Linear(hidden, x[2]), Linear(hidden, x[3]), x[0])
		}},
		"deep network": {roughly(0.05, Rows(2), Global(2, 3), Global(3, 3), Global(3, 1)), func(x ...*Var) *Var {
			return Linear(Tanh(Linear(Tanh(Linear(x[0], x[1])), x[2])), x[3])
		}},
		"two gathers": {on(Global(nodetest.Groups)), one(func(x *Var) *Var {
			return Sum(by(x, "group"), Product(x.Graph().Const(-1), by(x, "other")))
		})},
		"product of gathers":  {on(Global(nodetest.Groups, 2)), one(func(x *Var) *Var { return Dot(by(x, "group"), by(x, "other")) })},
		"gather and total":    {on(Global(nodetest.Groups)), one(func(x *Var) *Var { return Sum(by(x, "group"), Total(x)) })},
		"gather of a product": {on(Global(nodetest.Groups), Global()), two(func(z, w *Var) *Var { return Sum(w, by(Product(z, Exp(w)), "group")) })},
		"two gathers of a product": {on(Global(nodetest.Groups), Global()), two(func(z, w *Var) *Var {
			effect := Product(z, w)
			return Sum(by(effect, "group"), by(effect, "other"))
		})},
		"two nonlinearities": {roughly(0.05, Rows(2)), one(func(x *Var) *Var { return Sum(Tanh(x), Exp(x)) })},
		"cancelling nonlinearities": {roughly(0.1, Rows(2)), one(func(x *Var) *Var {
			return Sum(Softplus(x), Product(x.Graph().Const(-1), ReLU(x)))
		})},
		"even function": {narrow(Rows(2)), one(func(x *Var) *Var { return Sum(Exp(x), Exp(Product(x, x.Graph().Const(-1)))) })},
		"gated":         {narrow(Rows(2)), one(func(x *Var) *Var { return Product(x, Tanh(x)) })},
	}
	runFunctions(t, cases)
	t.Run("diagonal", func(t *testing.T) {
		for name, c := range cases {
			c.Independent = true
			cases[name] = c
		}
		runFunctions(t, cases)
	})
}

func TestDistributionsConform(t *testing.T) {
	known := func(x *Var, value float64) *Var { return x.Graph().Const(value) }
	for name, c := range map[string]struct {
		check
		build func(x ...*Var) Law
	}{
		"gaussian":         {on(Rows(2), Global(2)), func(x ...*Var) Law { return Gaussian(x[0], x[1]) }},
		"student":          {on(Rows(2), Global()), func(x ...*Var) Law { return StudentT(x[0], x[1], known(x[0], 2)) }},
		"student, learned": {check{Inputs: []Shape{Rows(2), Global(), Global()}, Centre: 3}, func(x ...*Var) Law { return StudentT(x[0], Sum(x[1], known(x[0], -3)), x[2]) }},
		"bernoulli":        {on(Rows(2)), func(x ...*Var) Law { return Bernoulli(x[0]) }},
		"bernoulli, vague": {check{Inputs: []Shape{Rows(2)}, SD: 10}, func(x ...*Var) Law { return Bernoulli(x[0]) }},
		"categorical":      {on(Rows(4)), func(x ...*Var) Law { return Categorical(x[0]) }},
		"poisson":          {on(Rows(2)), func(x ...*Var) Law { return Poisson(x[0]) }},
		"poisson, large":   {check{Inputs: []Shape{Rows(4)}, Centre: 3.5, SD: 0.05}, func(x ...*Var) Law { return Poisson(x[0]) }},
		"mixture":          {check{Inputs: []Shape{Global(2, 3), Global(3), Global(3)}, SD: 0.1, Bound: true}, func(x ...*Var) Law { return Mixture(x[0], x[1], x[2]) }},
		"clusters":         {check{Inputs: []Shape{Global(3, 2), Global(3, 2), Global(3)}, SD: 0.1, Bound: true}, func(x ...*Var) Law { return Clusters(x[0], x[1], x[2]) }},
		"one cluster":      {on(Global(1, 2), Global(1, 2), Global(1)), func(x ...*Var) Law { return Clusters(x[0], x[1], x[2]) }},
		"correlated":       {check{Inputs: []Shape{Global(2, 3), Global(2, 3), Global(2), Global(2, 3)}, SD: 0.1, Bound: true}, func(x ...*Var) Law { return CorrelatedClusters(x[0], x[1], x[2], x[3]) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.Distribution(t, c.build)
		})
	}
}

func TestInputsThatShareALatentMatchMonteCarlo(t *testing.T) {
	line := func(x ...*Var) *Var { return Sum(x[0], Product(x[1], x[0].Graph().Columns("x"))) }
	for name, build := range map[string]func(x ...*Var) Law{
		"mean and scale":           func(x ...*Var) Law { return Gaussian(x[0], x[0]) },
		"mean and scale, combined": func(x ...*Var) Law { return Gaussian(line(x...), Sum(x[0], x[1])) },
		"student":                  func(x ...*Var) Law { return StudentT(line(x...), x[0], Sum(x[0], x[1])) },
		"categorical":              func(x ...*Var) Law { return Categorical(Concat(x[0], line(x...), x[1])) },
	} {
		t.Run(name, func(t *testing.T) {
			on(Rows(), Global()).Cost(t, build, 2)
			on(Global(), Global()).Cost(t, build, 0)
		})
	}
}

func TestSlopesRefuseCorrelatedCentresByName(t *testing.T) {
	data := table.FromRows([]string{"a", "b"}, []float64{1, 2, 3, 5})
	g := New(data)
	latent := func(name string, dims ...int) *Var { return g.Latent(name, Standard(g, 1)(), Global(dims...)) }
	centres := Sum(latent("offsets", 2, 2), latent("common"))
	g.Observe("pair", CorrelatedClusters(centres, g.SD(1), latent("logits", 2), latent("slopes", 2, 1)), "a", "b")
	if _, err := engine.New(g, data, engine.Options{}); err == nil || !strings.Contains(err.Error(), `node "pair"`) {
		t.Errorf("got %v, want a refusal that names the node", err)
	}
}
