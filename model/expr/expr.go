package expr

import (
	"fmt"
	"math"
	"slices"
)

// Expr is a vector-valued expression. It never changes once made.
type Expr struct {
	builder *Builder
	id      int
	op      Op
	args    []*Expr
	size    int
	perRow  bool
	index   []int
	values  []float64
	dims    Dims
	name    string
	scope   string
	// quadratic is set if e is a [Quadratic] whose sum over rows has a cheaper form.
	quadratic *layer
}

// Dims are the sizes of Batch matrix products, each of an I x K matrix with a K x J one.
type Dims struct{ Batch, I, K, J int }

// Builder returns the builder that made e.
func (e *Expr) Builder() *Builder { return e.builder }

// ID numbers the expressions of one builder in the order in which they were made.
func (e *Expr) ID() int { return e.id }

// Op is the operation that makes e.
func (e *Expr) Op() Op { return e.op }

// Size is the number of elements, in each row if e is per-row.
func (e *Expr) Size() int { return e.size }

// PerRow reports whether e has a value for each row of data.
func (e *Expr) PerRow() bool { return e.perRow }

// Index is the table of an [OpTake] or [OpScatter].
func (e *Expr) Index() []int { return e.index }

// Values holds an [OpConst]'s elements, or a single value if they are all the same.
func (e *Expr) Values() []float64 { return e.values }

// Dims are the sizes of an [OpMatMul] or [OpMatMulRows].
func (e *Expr) Dims() Dims { return e.dims }

// Name is an input's name.
func (e *Expr) Name() string { return e.name }

// Scope names the part of the model that first asked for e, or for the expression of which e is a derivative.
func (e *Expr) Scope() string { return e.scope }

// Args returns the expressions from which e is computed; see [Expr.Value].
func (e *Expr) Args() []*Expr {
	args := make([]*Expr, len(e.args))
	for i, a := range e.args {
		args[i] = a.Value()
	}
	return args
}

// Value returns the expression that computes e: e itself, unless e only gives another a different derivative.
func (e *Expr) Value() *Expr {
	for e.op == opProxy {
		e = e.args[0]
	}
	return e
}

// Uniform returns the value of a constant whose elements are all the same.
func (e *Expr) Uniform() (float64, bool) {
	if e.op == OpConst && len(e.values) == 1 {
		return e.values[0], true
	}
	return 0, false
}

// IsZero reports whether e is the constant zero.
func (e *Expr) IsZero() bool { return e.is(0) }

func (e *Expr) is(value float64) bool {
	v, ok := e.Uniform()
	return ok && v == value
}

// SizeError is the panic of an operation whose operands do not fit.
type SizeError string

func (e SizeError) Error() string { return string(e) }

func require(ok bool, op Op, sizes ...int) {
	if !ok {
		panic(SizeError(fmt.Sprintf("the sizes %v do not fit the operation %v", sizes, op)))
	}
}

// Builder makes expressions. Its zero value is ready to use; it is not safe for concurrent use.
type Builder struct {
	// Scope labels the expressions made from now on.
	Scope  string
	count  int
	known  map[uint64][]*Expr
	budget budget
}

// Input declares a value that is given when the program runs.
func (b *Builder) Input(name string, size int, perRow bool) *Expr {
	b.count++
	return &Expr{builder: b, id: b.count, op: OpInput, size: size, perRow: perRow, name: name, scope: b.Scope}
}

// Const is a vector of the given values.
func (b *Builder) Const(values ...float64) *Expr {
	if !slices.ContainsFunc(values, func(v float64) bool { return v != values[0] }) {
		return b.Fill(values[0], len(values))
	}
	return b.intern(Expr{op: OpConst, size: len(values), values: slices.Clone(values)})
}

// Fill is a vector of one repeated value.
func (b *Builder) Fill(value float64, size int) *Expr {
	return b.intern(Expr{op: OpConst, size: size, values: []float64{value}})
}

// intern returns the one expression equal to e.
func (b *Builder) intern(e Expr) *Expr {
	b.budget.spend(len(e.index) + len(e.values))
	hash := e.hash()
	for _, old := range b.known[hash] {
		if old.op == e.op && old.size == e.size && old.dims == e.dims && slices.Equal(old.args, e.args) &&
			slices.Equal(old.index, e.index) && slices.Equal(old.values, e.values) {
			return old
		}
	}
	if b.known == nil {
		b.known = map[uint64][]*Expr{}
	}
	b.count++
	b.budget.keep(len(e.index) + len(e.values))
	made := e
	made.builder, made.id, made.scope = b, b.count, b.Scope
	b.known[hash] = append(b.known[hash], &made)
	return &made
}

func (e *Expr) hash() uint64 {
	const prime = 0x100000001b3
	h := uint64(e.op)<<40 ^ uint64(e.size)
	for _, a := range e.args {
		h = (h ^ uint64(a.id)) * prime
	}
	for _, i := range e.index {
		h = (h ^ uint64(i)) * prime
	}
	for _, v := range e.values {
		h = (h ^ math.Float64bits(v) ^ h>>32) * prime
	}
	return h
}

// Order lists everything that computing the outputs needs, each expression after its arguments.
func Order(outputs ...*Expr) []*Expr {
	values := make([]*Expr, len(outputs))
	for i, e := range outputs {
		values[i] = e.Value()
	}
	return reach(values, (*Expr).Args)
}

// reach lists what the roots lead to, in the order of making.
func reach(roots []*Expr, next func(*Expr) []*Expr) []*Expr {
	seen := map[*Expr]bool{}
	var found []*Expr
	for stack := slices.Clone(roots); len(stack) > 0; {
		e := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[e] {
			seen[e] = true
			found = append(found, e)
			stack = append(stack, next(e)...)
		}
	}
	slices.SortFunc(found, func(a, b *Expr) int { return a.id - b.id })
	return found
}
