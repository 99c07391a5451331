package engine

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
)

// Engine holds a graph, its data and the posterior. It is not safe for concurrent use.
type Engine struct {
	graph   *model.Graph
	table   *table.Table
	data    *dataset
	options Options
	path    simd.Path

	paths   paths
	random  []*model.Var
	blocks  []*block
	blockOf map[*model.Var]*block
	// foreseen holds the discrete observations whose holes are described by their prior, and discreteHole is the fault
	// that keeps the engine from learning; see [Engine.sortHoles].
	foreseen     map[*model.Var]bool
	discreteHole error
	loaded       bool // the posterior was learned by another engine

	means, precisions layout
	mean, precision   []float64
	learner           *learner
	layers            layers
}

// New prepares to learn a graph on data. Every latent starts at zero with a small variance; see [Engine.Start].
// If the data are a [frame.Shard], the engine holds those rows, and all its peers must make the same calls.
func New(g *model.Graph, data *table.Table, o Options) (*Engine, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := g.Resolve(); err != nil {
		return nil, err
	}
	e := &Engine{graph: g, table: data, options: o, blockOf: map[*model.Var]*block{}, paths: tracePaths(g, false)}
	if e.path, err = simd.ParsePath(o.Path); err != nil {
		return nil, err
	}
	if err := e.checkKernels(); err != nil {
		return nil, err
	}
	if err := dataFootprint(g, data).check(g); err != nil {
		return nil, err
	}
	if e.data, err = bind(g, data); err != nil {
		return nil, err
	}
	if err := e.checkPeers(); err != nil {
		return nil, err
	}
	if err := e.checkLags(); err != nil {
		return nil, err
	}
	e.weighRows()
	e.random = slices.DeleteFunc(slices.Clone(g.Vars()), func(v *model.Var) bool { return !v.Random() })
	e.blocks = chooseBlocks(g, e.paths, e.sortHoles(), o.Family)
	if !o.HoldGlobals && e.discreteHole != nil {
		return nil, e.discreteHole
	}
	if err := e.checkMemory(lowering); err != nil {
		return nil, err
	}
	e.learner = newLearner(e)
	for again := true; again; {
		e.arrange()
		if e.learner.sweep, again, err = e.lowerSweep(); err != nil {
			return nil, err
		}
	}
	if err := tile.CheckSize(e.learner.sweep.Outputs); err != nil {
		return nil, err
	}
	if err := e.findLayers(); err != nil {
		return nil, err
	}
	if err := e.checkMemory(holding); err != nil {
		return nil, err
	}
	e.mean, e.precision = e.means.vector(), e.precisions.vector()
	for _, b := range e.blocks {
		e.precisionField(&e.precision, b).set(posterior.OnDiagonal(b.form, b.size, 1/(startSD*startSD), 0))
	}
	return e, nil
}

func (e *Engine) checkKernels() error {
	if e.options.Kernels == nil {
		return nil
	}
	fingerprint, err := e.graph.Fingerprint()
	if err == nil && fingerprint != e.options.Kernels.Graph() {
		err = errors.New("the kernels were generated for another graph; generate them again for this one")
	}
	return err
}

func (e *Engine) checkLags() error {
	longest := 0
	for _, age := range *e.data.age.vector {
		longest = max(longest, int(age)+1)
	}
	longest = slices.Max(frame.Exchange(e.table.Peers(), longest))
	for _, v := range e.graph.Vars() {
		if v.Lag() > 0 && e.table.Shard != nil && e.graph.Sequence == "" {
			return v.Errorf("processes share rows that are tied by a delay only by whole sequences; name the sequence column")
		}
		if v.Lag() > 0 && e.options.RowWeight != 1 {
			return v.Errorf("rows that are tied by a delay cannot be weighted")
		}
		if reach := e.paths.reach[v]; reach >= longest && !e.options.HoldGlobals {
			return v.Errorf("it looks back %d rows, but the longest sequence has only %d", reach, longest)
		}
	}
	return nil
}

func (e *Engine) weighRows() {
	if weight := e.options.RowWeight; weight != 1 {
		floats.Scale(weight, *e.data.weight.vector)
		e.data.allRows, e.data.allValues = weight*e.data.allRows, weight*e.data.allValues
	}
}

// unknowns is the number of means over all processes.
func (e *Engine) unknowns() float64 { return e.means.count(e.data.allRows) }

// arrange gives each block its place in the vectors of means and precisions.
func (e *Engine) arrange() {
	e.means, e.precisions = layout{rowGrid: e.data.rowGrid}, layout{rowGrid: e.data.rowGrid}
	for _, b := range e.blocks {
		b.mean = e.means.reserve(b.size, b.perRow)
		b.precision = e.precisions.reserve(b.width(), b.perRow && !b.shared)
		b.local, _ = b.form.(posterior.Local)
		if tied, ok := b.form.(posterior.Tied); ok {
			b.chain = &chain{engine: e, block: b, form: tied, covariance: newField(e.data.rowGrid, b.width())}
		}
		for _, v := range b.vars {
			e.blockOf[v] = b
		}
	}
}

func (e *Engine) meanField(vector *[]float64, b *block) field { return field{&e.means, vector, b.mean} }

func (e *Engine) precisionField(vector *[]float64, b *block) field {
	return field{&e.precisions, vector, b.precision}
}

// learned lists the blocks that sweeps update.
func (e *Engine) learned() []*block {
	return slices.DeleteFunc(slices.Clone(e.blocks), func(b *block) bool { return e.options.HoldGlobals && !b.perRow })
}

func (e *Engine) tileOptions() tile.Options {
	o := e.options
	return tile.Options{Path: e.path, Bare: o.Bare, Kernels: o.Kernels, Context: e.context(), Threads: o.Threads}
}

// Graph is the engine's graph.
func (e *Engine) Graph() *model.Graph { return e.graph }

// Program is a computation as expressions; see [Engine.Programs].
type Program struct {
	Name            string
	Inputs, Outputs []*expr.Expr
}

// Programs returns the computations of a sweep, for which kernels can be generated.
func (e *Engine) Programs() (programs []Program) {
	add := func(prefix string, runners ...*tile.Runner) {
		for _, r := range runners {
			programs = append(programs, Program{prefix + r.Name, r.Inputs, r.Outputs})
		}
	}
	add("", e.learner.sweep, e.lowerNewton())
	for _, c := range e.tied() {
		add(c.block.vars[0].Name+" ", c.form.Programs()...)
	}
	return programs
}

// tied lists the chains of the blocks.
func (e *Engine) tied() (chains []*chain) {
	for _, b := range e.blocks {
		if b.chain != nil {
			chains = append(chains, b.chain)
		}
	}
	return chains
}

// newPasses cuts the tiles into chunks by the size of the problem alone. With many sums, as for many groups, adding the
// chunks must not cost more than the rows do.
func (e *Engine) newPasses(mostSums int) *tile.Passes {
	const tilesPerChunk, maxChunks = 4, 256
	chunks := min((e.data.tiles+tilesPerChunk-1)/tilesPerChunk, maxChunks, max(2, (1<<18+8*e.data.rows)/(mostSums+1)))
	passes := tile.NewPasses(e.path, e.data.tiles, chunks)
	passes.Reduce = e.table.Peers().Sum
	return passes
}

// unknown finds a variable that has a part in the posterior.
func (e *Engine) unknown(name string) (*model.Var, *block, error) {
	v := e.graph.Var(name)
	if b := e.blockOf[v]; b != nil {
		return v, b, nil
	}
	return nil, nil, fmt.Errorf("the model has no latent node %q", name)
}
