package star

import (
	"fmt"

	"go.starlark.net/starlark"

	"example.com/ensemble/model"
	"example.com/ensemble/models"
)

// builtin is a function of model files.
type builtin func(*Args) starlark.Value

// The init functions of this package, and of those that add node types, fill these.
var (
	builtins      = map[string]builtin{}
	distributions = map[string]func(*Args) model.Law{}
)

func add(name string, b builtin) {
	if builtins[name] != nil {
		panic(fmt.Sprintf("star: model files already have a function %q", name))
	}
	builtins[name] = b
}

// AddFunction lets model files call a function that makes a derived node. Call it from an init function.
func AddFunction(name string, make func(*Args) *model.Var) {
	add(name, func(a *Args) starlark.Value { return a.node(make(a)) })
}

// AddDistribution lets model files use a distribution, both to declare a latent, as name("x", ...), and in
// observe("y", distribution = "name", ...). Call it from an init function.
func AddDistribution(name string, law func(*Args) model.Law) {
	add(name, func(a *Args) starlark.Value { return a.latent(law) })
	distributions[name] = law
}

// marker is a value that stands for itself.
type marker string

// rows is the dimension that runs over the rows of data.
const rows marker = "rows"

func (m marker) String() string        { return string(m) }
func (m marker) Type() string          { return string(m) }
func (marker) Freeze()                 {}
func (marker) Truth() starlark.Bool    { return true }
func (m marker) Hash() (uint32, error) { return starlark.String(m).Hash() }

type starlarkFunc func(args starlark.Tuple, keywords []starlark.Tuple) (starlark.Value, error)

func (f starlarkFunc) named(name string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(
		_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, keywords []starlark.Tuple,
	) (starlark.Value, error) {
		return f(args, keywords)
	})
}

// predeclared holds the names that a file starts with.
func (r *run) predeclared() starlark.StringDict {
	functions := r.meters()
	for _, name := range models.Names() {
		functions[name] = r.bind(name, func(a *Args) starlark.Value { return a.stockModel(name) })
	}
	for name, b := range builtins {
		functions[name] = r.bind(name, b)
	}
	names := starlark.StringDict{string(rows): rows}
	for name, f := range functions {
		names[name] = f.named(name)
	}
	return names
}

func (r *run) bind(name string, b builtin) starlarkFunc {
	return func(positional starlark.Tuple, keywords []starlark.Tuple) (starlark.Value, error) {
		r.locate()
		a := &Args{run: r, positional: positional, keywords: map[string]starlark.Value{}, known: map[string]bool{}}
		for _, pair := range keywords {
			key, _ := starlark.AsString(pair[0])
			a.keywords[key] = pair[1]
		}
		result := b(a)
		if err := a.finish(name); err != nil {
			return nil, callError{err}
		}
		return result, r.graph.Err()
	}
}

// callError is a fault in a call's arguments. It explains whatever the graph then made of their stand-ins.
type callError struct{ error }

func (e callError) Unwrap() error { return e.error }
