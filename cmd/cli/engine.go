package cli

import (
	"runtime"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/vb"
)

// engineFlags choose how the arithmetic runs.
type engineFlags struct {
	Threads int    `group:"Running:" placeholder:"N" help:"Cores to use; all by default. The result does not depend on it."`
	SIMD    string `group:"Running:" name:"simd" placeholder:"SET" help:"The instruction set: avx512, avx2 or go. The best that the processor has by default."`
	Bare    bool   `group:"Running:" help:"Run the bare interpreter, without fused or generated loops."`
}

// options are the flags as the engine takes them. The limit on threads is also put on the whole process.
func (f engineFlags) options(c *console) vb.Options {
	o := vb.Options{Threads: f.Threads, Path: f.SIMD, Bare: f.Bare, Context: c.ctx, Notify: c.remark}
	if f.Threads > 0 {
		runtime.GOMAXPROCS(parallel.Cores(o.Threads))
	}
	return o
}

// learnFlags steer learning.
type learnFlags struct {
	Seed      uint64   `group:"Learning:" placeholder:"N" help:"Seed of the random starts."`
	Restarts  int      `group:"Learning:" placeholder:"N" help:"Number of starts; the cheapest is kept."`
	Sweeps    *int     `group:"Learning:" placeholder:"N" help:"The most sweeps to take (20000 by default)."`
	Tolerance *float64 `group:"Learning:" placeholder:"T" help:"Stop when the cost falls by less than this a sweep for each value. With 0, take exactly --sweeps sweeps of one structure."`
	Method    string   `group:"Learning:" placeholder:"NAME" help:"The update of the means: lbfgs (the default) or newton."`
	Posterior string   `group:"Learning:" placeholder:"NAME" help:"The form of the posterior: block (the default) or diagonal."`
	engineFlags
}

func (f learnFlags) options(c *console) (vb.Options, error) {
	o := f.engineFlags.options(c)
	o.Seed, o.Restarts, o.Method, o.Family = f.Seed, f.Restarts, vb.Method(f.Method), vb.Family(f.Posterior)
	if f.Sweeps != nil {
		if o.Sweeps = *f.Sweeps; o.Sweeps < 1 {
			return o, usagef("--sweeps must be at least 1, not %d", o.Sweeps)
		}
	}
	switch {
	case f.Tolerance == nil:
	case *f.Tolerance < 0:
		return o, usagef("--tolerance cannot be negative")
	case *f.Tolerance == 0:
		o.Tolerance = vb.Never
	default:
		o.Tolerance = *f.Tolerance
	}
	return o, nil
}
