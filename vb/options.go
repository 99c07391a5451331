package vb

import (
	"context"
	"fmt"
	"time"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/vb/tile"
)

// Method is the rule that updates the means.
type Method = engine.Method

// The methods.
const (
	LBFGS  = engine.LBFGS  // the Newton step accelerated by L-BFGS; the default
	Newton = engine.Newton // the plain Newton step, with one damping factor for each scalar
)

// Family is the form of the posterior.
type Family = engine.Family

// The families.
const (
	Blocks   = engine.Blocks   // joint blocks where the graph couples latents; the default
	Diagonal = engine.Diagonal // every scalar independent
)

// Never is the [Options.Tolerance] that runs exactly [Options.Sweeps] sweeps.
const Never = engine.Never

// Progress is the state of a fit after a sweep: the name of its Stage, its number of Sweeps and its Cost.
type Progress = engine.Progress

// Options control learning. The zero value is the default.
type Options struct {
	Seed uint64
	// Restarts is the number of starts, of which the cheapest is kept.
	Restarts int
	// Sweeps is the most sweeps that one start, or one resumption, may take; 20,000 by default.
	Sweeps int
	// Tolerance ends a stage when the cost falls by less than this many nats a sweep for each observed value.
	// Zero leaves it to the model; see also [Never].
	Tolerance float64
	Method    Method
	Family    Family

	// Threads is the number of cores to use; zero means all. It does not change the result.
	Threads int
	// Path names the vector instructions: "avx512", "avx2" or "go". The default is the best that the CPU has.
	Path string
	// Bare runs the interpreter's primitives without any fused loop.
	Bare bool
	// Kernels are loops generated for this graph.
	Kernels tile.Kernels

	// Context, if set, also ends the work that takes no context of its own, such as building an engine.
	Context context.Context
	// Notify, if set, receives one-line remarks, such as which rows fell in groups that the fit has not seen.
	Notify func(string)
	// Report is called after each sweep.
	Report func(Progress)
	// Checkpoint is given a fit that can be resumed, soon after the start and then at intervals. The interval is
	// CheckpointEvery (10 s by default), or longer if saving would take more than a twentieth of the time.
	Checkpoint      func(*Fit) error
	CheckpointEvery time.Duration
}

// ForEngine returns the options as the engine takes them.
func (o Options) ForEngine() engine.Options {
	converted := engine.Options{
		Seed: o.Seed, Restarts: o.Restarts, Sweeps: o.Sweeps, Tolerance: o.Tolerance, Method: o.Method, Family: o.Family,
		Threads: o.Threads, Path: o.Path, Bare: o.Bare, Kernels: o.Kernels,
		Context: o.Context, Report: o.Report, CheckpointEvery: o.CheckpointEvery,
	}
	if o.Checkpoint != nil {
		converted.Checkpoint = func(s *engine.Snapshot) error { return o.Checkpoint(&Fit{Snapshot: *s}) }
	}
	return converted
}

// Notef passes a remark to [Options.Notify], if that is set.
func (o Options) Notef(format string, args ...any) {
	if o.Notify != nil {
		o.Notify(fmt.Sprintf(format, args...))
	}
}
