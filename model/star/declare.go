package star

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"

	"example.com/ensemble/model"
)

func init() {
	add("observe", (*Args).observe)
	add("derived", (*Args).derived)
	add("stage", (*Args).stage)
	AddFunction("node", func(a *Args) *model.Var { return a.graph.Ref(a.String("name")) })
}

func (a *Args) latent(prior func(*Args) model.Law) starlark.Value {
	a.subject = a.String("name")
	law := prior(a)
	a.endPositional()
	var shape []model.Shape
	if a.Has("shape") {
		shape = append(shape, take(a, "shape", toShape))
	}
	v := a.graph.Latent(a.subject, law, shape...)
	if a.Has("start") {
		v.Start = take(a, "start", func(v starlark.Value) ([]float64, error) {
			values, _, err := toArray(v)
			return values, err
		})
	}
	v.Diagonal = a.Has("independent") && a.Bool("independent")
	a.first(v)
	a.label(v)
	return a.node(v)
}

// first reads the prior of the first rows of a sequence.
func (a *Args) first(v *model.Var) {
	mean, sd := a.Has("first_mean"), a.Has("first_sd")
	if mean && !sd {
		a.Failf("first_mean needs first_sd too")
	}
	if sd {
		v.First = &model.Normal{SD: a.Number("first_sd")}
	}
	if mean && sd {
		v.First.Mean = a.Number("first_mean")
	}
}

// label reads what results are to say of a node.
func (a *Args) label(v *model.Var) {
	if a.Has("labels") {
		v.Labels = takeAll(a, "labels", toString)
	}
	if a.Has("purpose") {
		v.Purpose = model.Purpose(a.String("purpose"))
		if !slices.Contains(model.Purposes(), v.Purpose) {
			a.Failf("purpose is one of %q, not %q", model.Purposes(), v.Purpose)
		}
	}
}

// toShape reads a number, rows, or a tuple of numbers that may start with rows.
func toShape(v starlark.Value) (shape model.Shape, err error) {
	for i, item := range items(v) {
		if item.Type() == rows.Type() && i == 0 {
			shape.PerRow = true
			continue
		}
		size, err := starlark.AsInt32(item)
		if err != nil || size < 1 {
			return model.Shape{}, errors.New("it is a whole number from 1, rows, or a tuple such as (rows, 3)")
		}
		shape.Dims = append(shape.Dims, size)
	}
	return shape, nil
}

func (a *Args) observe() starlark.Value {
	data := a.value("data")
	var steps []model.Step
	var columns []string
	if n, ok := data.(*node); ok && n.columns == nil {
		a.Failf("only columns can be observed: as they are, or after log and arithmetic with numbers")
	} else if ok {
		columns, steps = n.columns, n.steps
	} else {
		columns = a.columnNames(items(data))
	}
	switch name, named := starlark.AsString(data); {
	case a.Has("name"):
		a.subject = a.String("name")
	case named:
		a.subject = name
	case len(columns) == 1:
		a.subject = columns[0]
	default:
		a.subject = "data"
	}
	family := "gaussian"
	if a.Has("distribution") {
		family = a.String("distribution")
	}
	if distributions[family] == nil {
		a.Failf("there is no distribution %q (there are %s)", family, listed(distributions))
		a.keywords = nil
		return starlark.None
	}
	v := a.graph.Observe(a.subject, model.Transformed(distributions[family](a), steps...), columns...)
	a.endPositional()
	a.first(v)
	return a.node(v)
}

func (a *Args) derived() starlark.Value {
	a.subject = a.String("name")
	v := a.Node("value")
	if v.Role != model.Derived || v.Named { // a name of its own needs a node of its own
		v = alias(v)
	}
	a.endPositional()
	a.label(v.As(a.subject))
	return a.node(v)
}

func (a *Args) stage() starlark.Value {
	s := model.Stage{Sweeps: a.Int("sweeps")}
	if a.offered("hold") {
		s.Hold = takeAll(a, "hold", toName)
	}
	if s.Sweeps < 1 {
		a.Failf("sweeps must be at least 1")
	}
	if i := slices.IndexFunc(s.Hold, func(name string) bool { return a.graph.Var(name) == nil || a.graph.Var(name).Role != model.Latent }); i >= 0 {
		a.Failf("no latent %q has been declared", s.Hold[i])
	}
	a.graph.Stages = append(a.graph.Stages, s)
	return starlark.None
}

// toName reads a node or the name of one.
func toName(v starlark.Value) (string, error) {
	if n, ok := v.(*node); ok {
		return n.variable().Name, nil
	}
	return toString(v)
}
