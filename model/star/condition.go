package star

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A file runs once, and a node then has no one value: it differs from row to row, or is not learned yet. Starlark
// would take any node for true, and for unequal to every number.
var errCondition = errors.New("a node has no one value, so it cannot be tested, compared or used as a key; " +
	`to choose row by row, write b + (a - b) * column("x") for a column of 0 and 1, or concat(b, a)[index("x")] ` +
	"for labels; to see whether an argument was given, compare it with None")

var comparisons = []syntax.Token{
	syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE, syntax.IN, syntax.NOT_IN,
}

// Truth cannot return an error, so it stops the file.
func (n *node) Truth() starlark.Bool {
	n.run.stop(errCondition)
	return true
}

// Hash stops the file too, because some lookups take its error to mean that the key is absent.
func (n *node) Hash() (uint32, error) {
	n.run.stop(errCondition)
	return 0, errCondition
}

// compare is the operator op, unless its result would depend on a node's value.
func (r *run) compare(op syntax.Token) starlarkFunc {
	return func(args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		if err := r.spend(cells(args...), 1); err != nil {
			return nil, err
		}
		x, y := args[0], args[1]
		membership := op == syntax.IN || op == syntax.NOT_IN
		others := y
		if dict, ok := y.(*starlark.Dict); ok && membership {
			others = starlark.Tuple(dict.Keys())
		}
		testsNode := holds(x, isNode) && holds(others, isValue) || holds(x, isValue) && holds(others, isNode)
		if testsNode || membership && isNode(y) {
			return nil, errCondition
		}
		if membership {
			return starlark.Binary(op, x, y)
		}
		result, err := starlark.Compare(op, x, y)
		return starlark.Bool(result), err
	}
}

// call calls a function, unless it is one of Starlark's own and would test, order or look up nodes.
func (r *run) call(function starlark.Value, args starlark.Tuple, keywords []starlark.Tuple) (starlark.Value, error) {
	if b, ok := function.(*starlark.Builtin); ok && len(args) > 0 {
		var compared starlark.Value = starlark.None
		switch name := b.Name(); {
		case slices.Contains([]string{"min", "max", "sorted", "any", "all"}, name):
			isKey := func(pair starlark.Tuple) bool { return pair[0] == starlark.String("key") }
			at := slices.IndexFunc(keywords, isKey)
			if at < 0 {
				compared = args
				break
			}
			keywords = slices.Clone(keywords)
			keywords[at] = starlark.Tuple{keywords[at][0], r.checkedKey(keywords[at][1])}
		case b.Receiver() != nil && slices.Contains([]string{"get", "pop", "index"}, name):
			compared = args[0]
		}
		if holds(compared, isNode) {
			return nil, errCondition
		}
	}
	return starlark.Call(r.thread, function, args, keywords)
}

// checkedKey is the key function of a sort, which may not give nodes.
func (r *run) checkedKey(key starlark.Value) starlark.Value {
	return starlarkFunc(func(args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		value, err := r.meteredCall(slices.Concat(starlark.Tuple{key}, args), nil)
		if err == nil && holds(value, isNode) {
			err = errCondition
		}
		return value, err
	}).named("key")
}

func isNode(v starlark.Value) bool {
	_, ok := v.(*node)
	return ok
}

func isValue(v starlark.Value) bool { return v != starlark.None }

// holds reports whether v, or any entry at any depth if it is a collection, passes the test. It must have been
// charged for, which bounds its size and depth.
func holds(v starlark.Value, test func(starlark.Value) bool) bool {
	switch v := v.(type) {
	case *starlark.Dict:
		return slices.ContainsFunc(v.Items(), func(item starlark.Tuple) bool { return holds(item, test) })
	case starlark.Iterable:
		for element := range starlark.Elements(v) {
			if holds(element, test) {
				return true
			}
		}
		return false
	default:
		return test(v)
	}
}
