package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// View turns an engine's graph, data and posterior into expressions; see [Engine.Query].
type View struct {
	engine  *Engine // nil in a view of another source
	graph   *model.Graph
	source  Source
	builder *expr.Builder
	program *tile.Runner // nil in a view of another source
	paths   paths
	// trial selects the posterior that is being tried, not the accepted one.
	trial bool

	known   map[instance]model.Moments
	beliefs map[*block]*posterior.Belief
	weight  *expr.Expr
	age     *expr.Expr
	current *model.Var // the node whose maths is running, for messages
}

func (e *Engine) newView(name string, p paths, trial bool) *View {
	v := &View{engine: e, graph: e.graph, program: &tile.Runner{Name: name}, paths: p, trial: trial}
	v.builder = &v.program.Builder
	v.source = tiles{v}
	v.known = map[instance]model.Moments{}
	v.beliefs = map[*block]*posterior.Belief{}
	v.weight = e.data.weight.read(v.program, "weight")
	v.age = e.data.age.read(v.program, "age")
	return v
}

// build runs code that calls nodes' maths, and reports a fault in that as an error that names the node.
func (v *View) build(code func()) error {
	ctx := context.Background()
	if v.engine != nil {
		ctx = v.engine.context()
	}
	err := v.Builder().Try(ctx, code)
	if err == nil || v.current == nil || errors.Is(err, ctx.Err()) {
		return err
	}
	return v.current.Errorf("%w", err)
}

// enter makes the expressions that follow belong to a node.
func (v *View) enter(node *model.Var) {
	v.current = node
	v.builder.Scope = node.Name
}

// Builder makes constants for the view's expressions.
func (v *View) Builder() *expr.Builder { return v.builder }

// Moments are those of a variable under the posterior.
func (v *View) Moments(node *model.Var) model.Moments { return v.moments(instance{node, 0}) }

// Inputs are the moments of a variable's inputs.
func (v *View) Inputs(node *model.Var) []model.Moments { return v.inputs(instance{node, 0}) }

func (v *View) inputs(i instance) []model.Moments {
	in := make([]model.Moments, len(i.v.Inputs))
	for n := range in {
		in[n] = v.moments(i.input(n))
	}
	v.enter(i.v)
	return in
}

func (v *View) moments(i instance) model.Moments {
	if m, ok := v.known[i]; ok {
		return m
	}
	var m model.Moments
	v.enter(i.v)
	switch i.v.Role {
	case model.Constant:
		m = model.Known(v.Builder().Const(i.v.Values...))
	case model.Input:
		m = model.Known(v.column(i))
	case model.Observed:
		m = v.observed(i)
	case model.Latent:
		m = v.unknown(i)
	default:
		m = v.withNewGroups(i, i.v.Node.(model.Function).Moments(v.inputs(i)))
		if lag := i.v.Lag(); lag > 0 && v.hasSequences() {
			m.Mean = m.Mean.Mul(v.hasPast(i.lag + lag))
		}
	}
	shape := i.v.Shape()
	if m.Mean == nil || m.Size() != shape.Size() {
		panic(expr.SizeError(fmt.Sprintf("its moments do not have the size of its shape (%v)", shape)))
	}
	m.Dims = shape.Dims
	if v.paths.several[i] {
		m = m.Shared()
	}
	v.known[i] = m
	return m
}

// hasPast is 1 in the rows that have at least lag earlier ones in their sequence.
func (v *View) hasPast(lag int) *expr.Expr { return v.Builder().Const(float64(lag) - 0.5).Less(v.age) }

func (v *View) readLagged(name string, f field, lag int) *expr.Expr {
	if lag == 0 {
		return f.read(v.program, name)
	}
	name = fmt.Sprintf("%s lag %d", name, lag)
	return v.program.Input(name, f.size, true, f.laggedPort(lag, v.engine.options.Threads))
}

func (v *View) column(i instance) *expr.Expr {
	return v.source.Data(i.v, i.lag)
}

// observed is the data, with the unknowns of the holes where they are learned, and otherwise zero there.
func (v *View) observed(i instance) model.Moments {
	data := v.column(i)
	if !v.source.HasHoles(i.v) {
		return model.Known(data)
	}
	seen := data.Less(v.Builder().Const(math.Inf(1))) // false of NaN
	m := model.Known(seen.Select(data, data.Zero()))
	if !v.source.Learns(i.v) {
		if v.engine != nil && v.engine.foreseen[i.v] {
			m = m.Add(priorMoments(i.v, v.inputs(i)).Scale(seen.Neg().Plus(1)))
		}
		m.Seen = seen
		return m
	}
	return m.Add(v.unknown(i).Scale(seen.Neg().Plus(1)))
}

func (v *View) unknown(i instance) model.Moments { return v.source.Unknown(i.v, i.lag) }

// tiles is the source of an engine's own views.
type tiles struct{ *View }

func (v tiles) Data(node *model.Var, lag int) *expr.Expr {
	return v.readLagged(node.Name+" data", v.engine.data.columns[node], lag)
}

func (v tiles) HasHoles(node *model.Var) bool { return v.engine.data.holes[node] }

func (v tiles) Learns(node *model.Var) bool { return v.engine.blockOf[node] != nil }

// Unknown is a variable's part of its block.
func (v tiles) Unknown(node *model.Var, lag int) model.Moments {
	b := v.engine.blockOf[node]
	q := v.belief(b)
	v.enter(node)
	n := slices.Index(q.Lags, lag)
	if n < 0 {
		panic(expr.SizeError(fmt.Sprintf("no cost reads it at lag %d, so the posterior does not reach that far", lag)))
	}
	if len(b.vars) == 1 {
		return q.Moments[n]
	}
	return q.Moments[n].Slice(b.offset(node), b.offset(node)+node.Shape().Size())
}

func (v *View) belief(b *block) *posterior.Belief {
	if q := v.beliefs[b]; q != nil {
		return q
	}
	e, name := v.engine, b.vars[0].Name
	v.Builder().Scope = name + " posterior"
	mean, precision := e.meanField(&e.mean, b), e.precisionField(&e.precision, b).port()
	if v.trial {
		mean, precision = e.meanField(&e.learner.trialMean, b), e.learner.trialPrecisionPort(b)
	}
	if b.chain != nil {
		v.beliefs[b] = b.chain.read(v, mean)
	} else {
		stored := v.program.Input(name+" precision", b.width(), b.precision.perRow, precision)
		v.beliefs[b] = posterior.Read(b.local, mean.read(v.program, name+" mean"), stored)
	}
	return v.beliefs[b]
}

// hasSequences reports whether a row may follow one that is not its past.
func (v *View) hasSequences() bool {
	return v.graph.Sequence != "" || v.engine != nil && v.graph.SequenceIn(v.engine.table) != ""
}
