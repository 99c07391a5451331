package cli

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/vb"
)

const redrawEvery = 100 * time.Millisecond

// showProgress makes learning draw a bar if standard error is a terminal, and name each stage if verbose is set.
// The result takes the bar away.
func showProgress(c *console, o *vb.Options, verbose bool) (done func()) {
	if verbose {
		c.notef("%s on %s, with %s loops", plural(parallel.Cores(o.Threads), "thread"),
			cmp.Or(o.Path, simd.Best().String()), loopsOf(*o))
	}
	var bar *progressbar.ProgressBar
	if file, ok := c.stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		sweeps := -1 // unknown
		if o.Tolerance == vb.Never && o.Sweeps > 0 {
			sweeps = o.Sweeps * max(o.Restarts, 1)
		}
		bar = progressbar.NewOptions(sweeps, progressbar.OptionSetWriter(file), progressbar.OptionThrottle(redrawEvery),
			progressbar.OptionClearOnFinish(), progressbar.OptionSetWidth(20), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	clearBar := func() {
		if bar != nil {
			_ = bar.Clear() // a bar that cannot be drawn is no reason to stop
		}
	}
	named, described := map[string]bool{}, time.Time{}
	o.Report = func(p vb.Progress) {
		if verbose && !named[p.Stage] {
			clearBar()
			c.notef("sweep %d: %s, cost %.2f", p.Sweeps, p.Stage, p.Cost)
			named[p.Stage] = true
		}
		if bar == nil {
			return
		}
		if time.Since(described) > redrawEvery {
			bar.Describe(fmt.Sprintf("%s, sweep %d, cost %.2f", p.Stage, p.Sweeps, p.Cost))
			described = time.Now()
		}
		_ = bar.Add(1)
	}
	return clearBar
}

func loopsOf(o vb.Options) string {
	switch {
	case o.Bare:
		return "bare"
	case o.Kernels != nil:
		return "generated"
	default:
		return "built-in"
	}
}
