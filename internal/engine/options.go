package engine

import (
	"context"
	"fmt"
	"math"
	"time"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/internal/tile"
)

// Method is the rule that updates the means.
type Method string

// The methods.
const (
	LBFGS  Method = "lbfgs"  // the Newton step accelerated by L-BFGS; the default
	Newton Method = "newton" // the plain Newton step, with one damping factor for each scalar
)

// Family is the form of the posterior.
type Family string

// The families.
const (
	Blocks   Family = "block"    // joint blocks where the graph couples latents; the default
	Diagonal Family = "diagonal" // every scalar independent
)

// Never is the [Options.Tolerance] that runs exactly [Options.Sweeps] sweeps.
const Never = -1.0

// DefaultSweeps is the default of [Options.Sweeps].
const DefaultSweeps = 20_000

// Progress is the state of a fit after a sweep.
type Progress struct {
	Stage  string
	Sweeps int
	Cost   float64
}

// Options are those of package vb, which describes them, and two for the engine's other callers.
type Options struct {
	Seed             uint64
	Restarts, Sweeps int
	Tolerance        float64
	Method           Method
	Family           Family
	Threads          int
	Path             string
	Bare             bool
	Kernels          tile.Kernels
	Context          context.Context
	Report           func(Progress)
	Checkpoint       func(*Snapshot) error
	CheckpointEvery  time.Duration

	// HoldGlobals learns only the latents of the rows.
	HoldGlobals bool
	// RowWeight makes each row, with its latents, count as that many. Zero means 1. It cannot be used with delays.
	RowWeight float64
}

// withDefaults checks the options and fills in those that are not set.
func (o Options) withDefaults() (Options, error) {
	switch {
	case o.Method != "" && o.Method != LBFGS && o.Method != Newton:
		return o, fmt.Errorf("the method is %q or %q, not %q", LBFGS, Newton, o.Method)
	case o.Family != "" && o.Family != Blocks && o.Family != Diagonal:
		return o, fmt.Errorf("the posterior is %q or %q, not %q", Blocks, Diagonal, o.Family)
	case o.Sweeps < 0 || o.Threads < 0 || o.Restarts < 0:
		return o, fmt.Errorf("the numbers of sweeps, threads and restarts cannot be negative")
	case !(o.RowWeight >= 0):
		return o, fmt.Errorf("the weight of a row cannot be %v", o.RowWeight)
	case math.IsNaN(o.Tolerance) || o.Tolerance < 0 && o.Tolerance != Never:
		return o, fmt.Errorf("the tolerance cannot be %v", o.Tolerance)
	}
	if o.RowWeight == 0 {
		o.RowWeight = 1
	}
	if o.Method == "" {
		o.Method = LBFGS
	}
	if o.Family == "" {
		o.Family = Blocks
	}
	if o.Sweeps == 0 {
		o.Sweeps = DefaultSweeps
	}
	if o.Path == "" {
		o.Path = simd.Best().String()
	}
	if o.CheckpointEvery == 0 {
		o.CheckpointEvery = 10 * time.Second
	}
	o.Threads = parallel.Cores(o.Threads)
	return o, nil
}
