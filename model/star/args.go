package star

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"example.com/ensemble/model"
)

// Args are the arguments of a call in a model file. Each method takes one argument, by its name if the call gave
// that and otherwise the next by position. After a fault they return harmless values, and the call fails with the
// first fault. An argument that nothing takes is a fault too.
type Args struct {
	*run
	positional []starlark.Value
	keywords   map[string]starlark.Value
	known      map[string]bool
	subject    string // the name of the node that the call declares
	err        error
}

// Graph is the graph that the file is building.
func (a *Args) Graph() *model.Graph { return a.graph }

// Failf records a fault, unless there is an earlier one.
func (a *Args) Failf(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

// Has reports whether an optional argument was given by name, and is not None.
func (a *Args) Has(name string) bool {
	if a.known[name] = true; a.keywords[name] == starlark.None {
		delete(a.keywords, name)
	}
	return a.keywords[name] != nil
}

// offered is like Has, for an optional argument that may also come by position.
func (a *Args) offered(name string) bool { return a.Has(name) || len(a.positional) > 0 }

func (a *Args) value(name string) (v starlark.Value) {
	switch {
	case a.Has(name):
		v = a.keywords[name]
		delete(a.keywords, name)
	case len(a.positional) > 0:
		v, a.positional = a.positional[0], a.positional[1:]
	default:
		a.Failf("the argument %s is missing", name)
		v = starlark.None
	}
	return v
}

// rest takes the remaining positional arguments, with lists among them opened.
func (a *Args) rest() (values []starlark.Value) {
	for _, v := range a.positional {
		values = append(values, items(v)...)
	}
	if a.positional = nil; values == nil {
		a.Failf("it needs at least one value")
	}
	return values
}

// items are the entries of a list or tuple, or else the value alone.
func items(v starlark.Value) []starlark.Value {
	if list, ok := v.(starlark.Sequence); ok {
		return slices.Collect(starlark.Elements(list))
	}
	return []starlark.Value{v}
}

// take converts an argument.
func take[T any](a *Args, name string, convert func(starlark.Value) (T, error)) T {
	return converted(a, name, a.value(name), convert)
}

func converted[T any](a *Args, name string, v starlark.Value, convert func(starlark.Value) (T, error)) T {
	result, err := convert(v)
	if err != nil {
		a.Failf("%s: %w", name, err)
	}
	return result
}

// takeAll converts an argument that is a list, or one value in place of a list.
func takeAll[T any](a *Args, name string, convert func(starlark.Value) (T, error)) (list []T) {
	for _, v := range items(a.value(name)) {
		list = append(list, converted(a, name, v, convert))
	}
	return list
}

// Node takes a node. A number or a list of numbers becomes a constant.
func (a *Args) Node(name string) *model.Var { return take(a, name, a.toVar) }

// Number takes a number.
func (a *Args) Number(name string) float64 { return take(a, name, toNumber) }

// Int takes a whole number.
func (a *Args) Int(name string) int { return take(a, name, starlark.AsInt32) }

// String takes a string.
func (a *Args) String(name string) string { return take(a, name, toString) }

// Bool takes True or False.
func (a *Args) Bool(name string) bool { return take(a, name, toBool) }

// LogSD takes a scale that is given either as sd or as log_sd, and returns its logarithm.
func (a *Args) LogSD() *model.Var { return a.logOrPlain("sd") }

// logOrPlain takes a positive value that is given as name or as log_name, and returns its logarithm.
func (a *Args) logOrPlain(name string) *model.Var {
	logName := "log_" + name
	if !a.Has(logName) {
		if !a.offered(name) {
			a.Failf("give %s or %s", name, logName)
		}
		return take(a, name, a.toLog)
	}
	if a.Has(name) {
		a.Failf("give %s or %s, not both", name, logName)
	}
	return a.Node(logName)
}

// endPositional refuses further arguments without names.
func (a *Args) endPositional() {
	if len(a.positional) > 0 {
		a.Failf("it has too many arguments without names")
	}
}

// finish reports the call's fault. An unknown name comes first if it may be why an argument is missing.
func (a *Args) finish(function string) error {
	a.endPositional()
	for _, name := range slices.Sorted(maps.Keys(a.keywords)) {
		if !a.known[name] {
			a.err = fmt.Errorf("it has no argument %q (it has %s)", name, listed(a.known))
			break
		}
	}
	switch {
	case a.err == nil:
		return nil
	case a.subject != "":
		return fmt.Errorf("node %q: %w", a.subject, a.err)
	default:
		return fmt.Errorf("%s: %w", function, a.err)
	}
}

func listed[V any](names map[string]V) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}

func wrongType(v starlark.Value, wanted string) error {
	return fmt.Errorf("%s is needed, not a value of type %s", wanted, v.Type())
}

func toNumber(v starlark.Value) (float64, error) {
	if x, ok := starlark.AsFloat(v); ok {
		return x, nil
	}
	return 0, wrongType(v, "a number")
}

func toString(v starlark.Value) (string, error) {
	if text, ok := starlark.AsString(v); ok {
		return text, nil
	}
	return "", wrongType(v, "a string")
}

func toBool(v starlark.Value) (bool, error) {
	if truth, ok := v.(starlark.Bool); ok {
		return bool(truth), nil
	}
	return false, wrongType(v, "True or False")
}

// toArray reads a number, or lists of numbers nested to any depth.
func toArray(v starlark.Value) (values []float64, dims []int, err error) {
	if x, ok := starlark.AsFloat(v); ok {
		return []float64{x}, nil, nil
	}
	list, ok := v.(starlark.Sequence)
	if !ok || list.Len() == 0 {
		return nil, nil, wrongType(v, "a node, a number or a list of numbers")
	}
	for item := range starlark.Elements(list) {
		inner, innerDims, err := toArray(item)
		if err != nil {
			return nil, nil, err
		}
		if values != nil && !slices.Equal(dims, innerDims) {
			return nil, nil, errors.New("its lists differ in length")
		}
		values, dims = append(values, inner...), innerDims
	}
	return values, slices.Insert(dims, 0, list.Len()), nil
}
