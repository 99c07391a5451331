package cli

import (
	"example.com/ensemble/model/table"
)

// sharer is a command whose work the ranks of an MPI job can share.
type sharer interface{ shares() bool }

func (*learnArguments) shares() bool { return true }
func (x *fitCommand) shares() bool   { return !isSeparator(x.Model) }

// checkShared refuses what every rank would do in full, writing over the others' results.
func (c *console) checkShared(chosen command) error {
	s, learns := chosen.(sharer)
	switch shared := learns && s.shares(); {
	case c.peers != nil && !shared:
		return usagef("several ranks share only fit and select, of a stock model with a graph or a model file; run this without mpirun")
	case c.apart > 1 && shared:
		return usagef("this build has no MPI, so each of the %d processes would learn all the rows; build with -tags mpi", c.apart)
	}
	return nil
}

// loadShare reads the rows that this process is to learn.
func (f dataFlags) loadShare(c *console, path string) (*table.Table, error) {
	if c.peers == nil {
		return f.load(c, path)
	}
	return table.LoadShard(path, f.options(c), f.Sequence, c.peers)
}
