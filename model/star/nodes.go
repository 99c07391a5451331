package star

import (
	"math"

	"go.starlark.net/starlark"

	"example.com/ensemble/model"
	"example.com/ensemble/nodes"
)

func init() {
	AddDistribution("gaussian", func(a *Args) model.Law { return nodes.Gaussian(a.Node("mean"), a.LogSD()) })
	AddDistribution("gaussian_mixture", func(a *Args) model.Law { return nodes.Mixture(a.Node("mean"), a.LogSD(), a.Node("logits")) })
	AddDistribution("clusters", (*Args).clusters)
	AddDistribution("student_t", func(a *Args) model.Law { return nodes.StudentT(a.Node("mean"), a.LogSD(), a.logOrPlain("df")) })
	AddDistribution("bernoulli", func(a *Args) model.Law { return nodes.Bernoulli(a.Node("logit")) })
	AddDistribution("categorical", func(a *Args) model.Law { return nodes.Categorical(a.Node("logits")) })
	AddDistribution("poisson", func(a *Args) model.Law { return nodes.Poisson(a.logOrPlain("rate")) })

	for name, f := range nodes.Activations() {
		AddFunction(name, func(a *Args) *model.Var { return f(a.Node("x")) })
	}
	add("exp", numeric(math.Exp, func(_ *Args, x *model.Var) *model.Var { return nodes.Exp(x) }))
	add("sqrt", numeric(math.Sqrt, (*Args).sqrt))
	add("log", func(a *Args) starlark.Value { return take(a, "x", a.log) })
	AddFunction("softmax", func(a *Args) *model.Var { return nodes.Softmax(a.Node("logits")) })
	AddFunction("constant", func(a *Args) *model.Var { return a.Node("values") })
	AddFunction("dot", func(a *Args) *model.Var { return nodes.Dot(a.Node("x"), a.Node("y")) })
	AddFunction("linear", func(a *Args) *model.Var { return nodes.Linear(a.Node("x"), a.Node("weights")) })
	AddFunction("total", func(a *Args) *model.Var { return nodes.Total(a.Node("x")) })
	AddFunction("sum", func(a *Args) *model.Var { return a.combined(a.rest(), nodes.Sum) })
	AddFunction("concat", func(a *Args) *model.Var { return a.combined(a.rest(), nodes.Concat) })
	AddFunction("reshape", func(a *Args) *model.Var { return nodes.Reshape(a.Node("x"), take(a, "shape", toShape).Dims...) })
	AddFunction("membership", func(a *Args) *model.Var { return nodes.Membership(a.Node("x")) })
	AddFunction("delay", (*Args).delay)
	AddFunction("mlp", (*Args).mlp)
}

func (a *Args) clusters() model.Law {
	centres, logSDs, logits := a.Node("mean"), a.LogSD(), a.Node("logits")
	if a.Has("slopes") {
		return nodes.CorrelatedClusters(centres, logSDs, logits, a.Node("slopes"))
	}
	return nodes.Clusters(centres, logSDs, logits)
}

// numeric makes a function that gives a number of a number, and otherwise a node.
func numeric(ofNumber func(float64) float64, ofNode func(*Args, *model.Var) *model.Var) builtin {
	return func(a *Args) starlark.Value {
		v := a.value("x")
		if x, number := starlark.AsFloat(v); number {
			return starlark.Float(ofNumber(x))
		}
		return a.node(ofNode(a, converted(a, "x", v, a.toVar)))
	}
}

func (a *Args) sqrt(x *model.Var) *model.Var {
	if err := a.checkPositive(x, "x"); err != nil {
		a.Failf("%w", err)
	}
	return nodes.Sqrt(x)
}

func (a *Args) combined(values []starlark.Value, join func(*model.Var, ...*model.Var) *model.Var) *model.Var {
	v, err := a.combine(values, join)
	if err != nil {
		a.Failf("%w", err)
	}
	return v
}

// alias is a new node with the value of v.
func alias(v *model.Var) *model.Var { return nodes.Sum(v, v.Graph().Const(0)) }

func (a *Args) delay() *model.Var {
	x := take(a, "x", func(v starlark.Value) (*model.Var, error) {
		if name, ok := starlark.AsString(v); ok {
			return a.graph.Ref(name), nil
		}
		return a.toVar(v)
	})
	lag := 1
	if a.offered("lag") {
		lag = a.Int("lag")
	}
	return nodes.Delay(x, lag)
}

func (a *Args) mlp() *model.Var {
	a.subject = a.String("name")
	x := a.Node("x")
	n := nodes.Network{Hidden: takeAll(a, "hidden", starlark.AsInt32), Outputs: 1}
	scalar := !a.offered("outputs")
	if !scalar {
		n.Outputs = a.Int("outputs")
	}
	a.endPositional()
	if a.Has("inputs") {
		n.Inputs = a.Int("inputs")
	}
	if a.Has("activation") {
		name := a.String("activation")
		if n.Activation = nodes.Activations()[name]; n.Activation == nil {
			a.Failf("there is no activation %q (there are %s)", name, listed(nodes.Activations()))
		}
	}
	n.Shortcut = a.Has("shortcut") && a.Bool("shortcut")
	n.Centre, n.Scale = a.perOutput("centre", n.Outputs), a.perOutput("scale", n.Outputs)
	if a.err != nil {
		return x
	}
	out := nodes.MLP(a.subject, x, n)
	if scalar {
		return nodes.At(out, 0)
	}
	return out
}

func (a *Args) perOutput(name string, outputs int) []float64 {
	if !a.Has(name) {
		return nil
	}
	values := takeAll(a, name, toNumber)
	if len(values) != 1 && len(values) != outputs {
		a.Failf("%s has %d values for %d outputs", name, len(values), outputs)
	}
	return values
}
