package tile

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/ensemble/internal/memory"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/model/expr"
	generated "example.com/ensemble/vb/tile"
)

// Lanes is the number of rows in a tile.
const Lanes = simd.Lanes

const (
	maxElements = 1 << 27 // in all of a program's expressions together
	maxArena    = 1 << 28 // numbers in one arena: 2 GiB
	// A program of at most briefElements compiles in a fraction of a second, and is finished even if the context has
	// ended. Each expression counts as elementsPerNode more.
	briefElements, elementsPerNode = 1 << 22, 64
	// bytesPerElement is what the compiler's tables of addresses take, with their garbage.
	bytesPerElement = 96
)

// Kernels are the loops that package codegen has written for one graph.
type Kernels = generated.Kernels

// Options choose the kernels that run a program.
type Options struct {
	Path simd.Path
	// Bare runs one primitive for each operation, with no fused loops.
	Bare bool
	// Kernels may be nil. A program that they were not written for runs on the built-in loops.
	Kernels Kernels
	// Context, if set, ends the compiling of a program that is not small.
	Context context.Context
	// Threads is the number of workers that will run the program at once. Zero means one.
	Threads int
}

// Compile makes the program that computes the outputs from the inputs. Each output is written once for each tile
// if it is per-row, and by [Machine.After] if it is not.
func Compile(inputs, outputs []*expr.Expr, o Options) (*Program, error) {
	if err := o.Path.Check(); err != nil {
		return nil, err
	}
	g, err := newGraph(cmp.Or(o.Context, context.Background()), outputs)
	if err != nil {
		return nil, err
	}
	indices := map[*expr.Expr]int{}
	for index, in := range inputs {
		indices[in] = index
	}
	l := newLowering(o.Path)
	for _, n := range g.nodes {
		if n.Op() != expr.OpInput {
			continue
		}
		index, given := indices[n.Expr]
		if !given {
			return nil, fmt.Errorf("the program needs the input %q, which it is not given", n.Name())
		}
		l.input(n, index)
	}
	tasks, generated := g.plan(o)
	for _, t := range tasks {
		if g.ctx.Err() == nil {
			l.task(t)
		}
	}
	if err := g.ctx.Err(); err != nil {
		return nil, err
	}
	for index, n := range g.outputs {
		l.output(n, index)
	}
	p, err := l.link()
	if err != nil {
		return nil, err
	}
	if err := memory.Check(8 * float64(p.machineSize+max(o.Threads, 1)*p.workerSize)); err != nil {
		return nil, fmt.Errorf("the model's program %w; use fewer threads, or smaller nodes", err)
	}
	p.generated = generated
	return p, nil
}

var errTooLarge = errors.New("the model is too large: its program needs more than 2 GiB of working memory")
