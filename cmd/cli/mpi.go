//go:build mpi

package cli

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"slices"

	"example.com/ensemble/model/frame"
	"example.com/ensemble/vb/mpi"
)

// launch runs a command line as one rank of an MPI job, and exits. Only rank 0 speaks, unless another alone fails.
func launch(c *console, work func() error) {
	world := mpi.Start()
	if world.Size() > 1 {
		c.ctx, c.peers = frame.Together(c.ctx, world)
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), world.Cores()))
	}
	if world.Rank() > 0 {
		c.stdout, c.stderr = io.Discard, io.Discard
	}
	err := work()
	if err == nil && c.peers != nil && slices.Contains(c.given, "verbose") {
		c.notef("%d ranks took %d sums, of %d bytes from each", world.Size(), world.Calls, world.Bytes)
	}
	var message bytes.Buffer
	c.stderr = &message
	world.Exit(c.conclude(err), func() { _, _ = message.WriteTo(os.Stderr) })
}
