package vb

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"

	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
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

// Options control learning. The zero value is the default.
type Options struct {
	Seed uint64
	// Restarts is the number of starts, of which the cheapest is kept.
	Restarts int
	// Sweeps is the most sweeps that one start, or one resumption, may take.
	Sweeps int
	// Tolerance ends a stage when the cost falls by less than this many nats a sweep for each observed value.
	// Zero leaves it to the model; see also [Never].
	Tolerance float64
	Method    Method
	Family    Family
	// HoldGlobals learns only the latents of the rows.
	HoldGlobals bool
	// RowWeight makes each row, with its latents, count as that many. Zero means 1. It cannot be used with delays.
	RowWeight float64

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
	o.Threads = o.Cores()
	return o, nil
}

// Cores is the number of threads that will run.
func (o Options) Cores() int {
	if all := runtime.GOMAXPROCS(0); o.Threads <= 0 || o.Threads > all {
		return all
	}
	return o.Threads
}

func (o Options) remark(text string) { o.Notef("%s", text) }

// Notef passes a remark to [Options.Notify], if that is set.
func (o Options) Notef(format string, args ...any) {
	if o.Notify != nil {
		o.Notify(fmt.Sprintf(format, args...))
	}
}
