package vb

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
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
// If the data are a [table.Shard], the engine holds those rows, and all its peers must make the same calls.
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
	e.tidy()
	e.mean, e.precision = e.means.vector(), e.precisions.vector()
	for _, b := range e.blocks {
		row := make([]float64, b.width())
		for i := range b.size {
			row[b.diagonalAt(i)] = 1 / (startSD * startSD)
		}
		e.precisionField(&e.precision, b).set(row)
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
	longest = slices.Max(table.Exchange(e.table.Peers(), longest))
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
func (e *Engine) unknowns() float64 {
	return float64(e.means.global) + float64(e.means.perTile/lanes)*e.data.allRows
}

// largePosterior is the size, in bytes, from which dead copies of a posterior are worth a collection of their own.
const largePosterior = 16 << 20

// tidy returns the memory of dead engines and copies to the system. The collector alone would let the heap double first.
func (e *Engine) tidy() {
	if 8*(e.means.len()+e.precisions.len()) > largePosterior {
		debug.FreeOSMemory()
	}
}

// arrange gives each block its place in the vectors of means and precisions.
func (e *Engine) arrange() {
	e.means, e.precisions = layout{rowGrid: e.data.rowGrid}, layout{rowGrid: e.data.rowGrid}
	for _, b := range e.blocks {
		b.mean = e.means.reserve(b.size, b.perRow)
		b.precision = e.precisions.reserve(b.width(), b.perRow && !b.shared)
		if b.lag > 0 {
			b.chain = newChain(b, e.data)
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
	return tile.Options{Path: e.path, Bare: e.options.Bare, Kernels: e.options.Kernels, Context: e.context(), Threads: e.options.Threads}
}

// Graph is the engine's graph.
func (e *Engine) Graph() *model.Graph { return e.graph }

// Programs returns the computations of a sweep, for which kernels can be generated.
func (e *Engine) Programs() []Program {
	return append([]Program{e.learner.sweep.Program, e.lowerNewton().Program}, e.chainPrograms()...)
}

// unknown finds a variable that has a part in the posterior.
func (e *Engine) unknown(name string) (*model.Var, *block, error) {
	v := e.graph.Var(name)
	if b := e.blockOf[v]; b != nil {
		return v, b, nil
	}
	return nil, nil, fmt.Errorf("the model has no latent node %q", name)
}
