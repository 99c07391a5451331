//go:build !mpi

package cli

import (
	"cmp"
	"os"
	"strconv"
)

// launch runs a command line, and exits.
func launch(c *console, work func() error) {
	c.apart, _ = strconv.Atoi(cmp.Or(os.Getenv("PMI_SIZE"), os.Getenv("OMPI_COMM_WORLD_SIZE"))) // MPICH's and Open MPI's
	os.Exit(c.conclude(work()))
}
