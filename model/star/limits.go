package star

import (
	"fmt"
	"reflect"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"example.com/ensemble/model"
)

// Limits on a model file.
const (
	MaxBytes = 1 << 20
	MaxSteps = 5_000_000
	// MaxCells is the most list entries and characters that all of a file's operations together may handle.
	MaxCells = 1 << 22
	// MaxElements is the most elements of all its nodes together, counting one row of data.
	MaxElements = 1 << 24

	maxNesting = 500
)

// Starlark counts steps but not memory, and one step can make a vast list. So each file is rewritten to pass its
// operands through these builtins, which charge for them before the operation runs. No file can spell their names.
const (
	meterValue   = "<value>"
	meterCall    = "<call>"
	meterProduct = "<product>"
	meterFormat  = "<format>"
)

// meterOf names the builtin that stands for a comparison.
func meterOf(op syntax.Token) string { return "<" + op.String() + ">" }

var errTooLarge = fmt.Errorf("the file's lists, strings or numbers are too large: it may handle %d entries in all", MaxCells)

// meter rewrites a file so that it is charged for its operations.
func meter(file *syntax.File) error {
	if !rewrite(reflect.ValueOf(file), 0) {
		return fmt.Errorf("%s: an expression or block is nested more than %d deep", file.Path, maxNesting)
	}
	return nil
}

// rewrite meters everything under a part of the syntax tree, and reports whether it is shallow enough.
func rewrite(v reflect.Value, depth int) bool {
	ok := depth <= maxNesting
	switch v.Kind() {
	case reflect.Slice:
		for i := 0; ok && i < v.Len(); i++ {
			ok = rewrite(v.Index(i), depth)
		}
	case reflect.Interface, reflect.Pointer:
		node, isNode := v.Interface().(syntax.Node)
		if !isNode || v.IsNil() {
			break
		}
		for field, value := range reflect.ValueOf(node).Elem().Fields() {
			ok = ok && (!field.IsExported() || rewrite(value, depth+1))
		}
		if replacement := metered(node); replacement != node {
			v.Set(reflect.ValueOf(replacement))
		}
	}
	return ok
}

func callOf(name string, at syntax.Position, args ...syntax.Expr) syntax.Expr {
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: name}, Lparen: at, Args: args, Rparen: at}
}

// metered returns the node that stands for one whose children are metered already.
func metered(node syntax.Node) syntax.Node {
	charge := func(e *syntax.Expr, at syntax.Position) { *e = callOf(meterValue, at, *e) }
	multiplying := map[syntax.Token]string{syntax.STAR: meterProduct, syntax.PERCENT: meterFormat, syntax.STAR_EQ: meterProduct, syntax.PERCENT_EQ: meterFormat}
	switch n := node.(type) {
	case *syntax.CallExpr:
		return callOf(meterCall, n.Lparen, slices.Insert(n.Args, 0, n.Fn)...)
	case *syntax.BinaryExpr:
		if name := multiplying[n.Op]; name != "" {
			return callOf(name, n.OpPos, n.X, n.Y)
		}
		if slices.Contains(comparisons, n.Op) {
			return callOf(meterOf(n.Op), n.OpPos, n.X, n.Y)
		}
		if n.Op != syntax.EQ && n.Op != syntax.AND && n.Op != syntax.OR { // EQ names an argument
			charge(&n.X, n.OpPos)
			charge(&n.Y, n.OpPos)
		}
	case *syntax.AssignStmt:
		if n.Op == syntax.EQ {
			break
		}
		first := nameParts(n)
		if name := multiplying[n.Op]; name != "" {
			n.Op = syntax.EQ
			n.RHS = callOf(name, n.OpPos, reread(n.LHS), n.RHS)
		} else {
			n.RHS = callOf(meterValue, n.OpPos, n.RHS, reread(n.LHS))
		}
		if first != nil { // a block is the one statement that can stand for several
			always := &syntax.Literal{Token: syntax.INT, TokenPos: n.OpPos, Raw: "1", Value: int64(1)}
			return &syntax.IfStmt{If: n.OpPos, Cond: always, True: append(first, n)}
		}
	case *syntax.UnaryExpr:
		if n.Op == syntax.MINUS || n.Op == syntax.TILDE {
			charge(&n.X, n.OpPos)
		}
	case *syntax.SliceExpr:
		charge(&n.X, n.Lbrack)
	case *syntax.IndexExpr:
		charge(&n.Y, n.Lbrack)
	case *syntax.DictEntry:
		charge(&n.Key, n.Colon)
	}
	return node
}

// nameParts makes the target of x[key] op= y safe to read again. It returns statements that evaluate x and key once,
// into variables that no file can spell, and puts those in the target.
func nameParts(assignment *syntax.AssignStmt) (first []syntax.Stmt) {
	name := func(part *syntax.Expr, name string) {
		variable := &syntax.Ident{NamePos: assignment.OpPos, Name: name}
		first = append(first, &syntax.AssignStmt{OpPos: assignment.OpPos, Op: syntax.EQ, LHS: variable, RHS: *part})
		*part = reread(variable)
	}
	switch target := assignment.LHS.(type) {
	case *syntax.ParenExpr:
		assignment.LHS = target.X
		return nameParts(assignment)
	case *syntax.IndexExpr:
		name(&target.X, "<target>")
		name(&target.Y, "<key>")
	}
	return first
}

// reread is the target of an assignment as a value.
func reread(target syntax.Expr) syntax.Expr {
	switch target := target.(type) {
	case *syntax.Ident:
		return &syntax.Ident{NamePos: target.NamePos, Name: target.Name}
	case *syntax.IndexExpr:
		return &syntax.IndexExpr{X: reread(target.X), Lbrack: target.Lbrack, Y: reread(target.Y), Rbrack: target.Rbrack}
	default:
		return target
	}
}

// cells is the size of values with all that they hold. It stops counting beyond MaxCells.
func cells(values ...starlark.Value) (total int) {
	var add func(v starlark.Value, depth int)
	add = func(v starlark.Value, depth int) {
		if total++; depth > maxNesting {
			total += MaxCells
		}
		switch v := v.(type) {
		case starlark.String, starlark.Bytes:
			total += starlark.Len(v)
		case starlark.Int:
			if _, small := v.Int64(); !small {
				total += v.BigInt().BitLen()
			}
		case starlark.Iterable:
			for element := range starlark.Elements(v) {
				if total > MaxCells {
					return
				}
				if dict, ok := v.(*starlark.Dict); ok {
					value, _, _ := dict.Get(element)
					add(value, depth+1)
				}
				add(element, depth+1)
			}
		}
	}
	for _, v := range values {
		add(v, 0)
	}
	return total
}

// spend charges for the product of the sizes.
func (r *run) spend(a, b int) error {
	if b > 0 && a > (MaxCells-r.spent)/b {
		return errTooLarge
	}
	r.spent += a * b
	return nil
}

func (r *run) meters() map[string]starlarkFunc {
	meters := map[string]starlarkFunc{
		meterValue: func(args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			if _, inPlace := args[len(args)-1].(*starlark.List); inPlace { // += does not copy a list
				args = args[:1]
			}
			return args[0], r.spend(cells(args...), 1)
		},
		meterCall:    r.meteredCall,
		meterProduct: r.meteredOperator(syntax.STAR),
		meterFormat:  r.meteredOperator(syntax.PERCENT),
	}
	for _, op := range comparisons {
		meters[meterOf(op)] = r.compare(op)
	}
	return meters
}

func (r *run) meteredOperator(op syntax.Token) starlarkFunc {
	return func(args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		sizes := []int{cells(args[0]), cells(args[1])}
		for i, arg := range args {
			if count, err := starlark.AsInt32(arg); err == nil && op == syntax.STAR && repeatable(args[1-i]) {
				sizes[i] = max(count, 1)
			}
		}
		if err := r.spend(sizes[0], sizes[1]); err != nil {
			return nil, err
		}
		return starlark.Binary(op, args[0], args[1])
	}
}

func repeatable(v starlark.Value) bool {
	switch v.(type) {
	case starlark.String, starlark.Bytes, *starlark.List, starlark.Tuple:
		return true
	}
	return false
}

// meteredCall charges for a call's arguments and its result. A string's method, such as join, may multiply their
// size by the string's.
func (r *run) meteredCall(args starlark.Tuple, keywords []starlark.Tuple) (starlark.Value, error) {
	all, factor := slices.Concat(args, slices.Concat(keywords...)), 1
	for _, v := range all {
		if method, ok := v.(*starlark.Builtin); ok {
			if text, ok := method.Receiver().(starlark.String); ok {
				factor += len(text)
			}
		}
	}
	if err := r.spend(cells(all...), factor); err != nil {
		return nil, err
	}
	result, err := r.call(args[0], args[1:], keywords)
	if err != nil {
		return nil, err
	}
	return result, r.spend(cells(result), 1)
}

func checkElements(g *model.Graph) error {
	total := 0
	for _, v := range g.Vars() {
		if total += v.Shape().Size(); total > MaxElements {
			return v.Errorf("with it the model has more than %d elements", MaxElements)
		}
	}
	return nil
}
