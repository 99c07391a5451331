package vb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"

	"example.com/ensemble/internal/atomicfile"
	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model/table"
)

// Destination is the file that a run of learning is to end in. It keeps the run's unfinished states there too, unless
// that would replace an earlier fit: then they go into a file beside it, until the run has finished.
type Destination struct {
	// Path is the file of the finished fit, and Unfinished that of checkpoints and of an interrupted fit.
	Path, Unfinished string
	// Peers, if set, are the processes that share the work. All make the same calls, and the first writes.
	Peers table.Peers

	device bool // Path is a pipe or the like, which takes only one fit
}

// NewDestination refuses a path that holds anything but a fit. Resumed is the file that the run continues, or "".
// If that is an unfinished state that was meant for the same path, the run goes on renewing it.
func NewDestination(path, resumed string) (*Destination, error) {
	d := &Destination{Path: path, Unfinished: path}
	old, _ := os.Stat(path) // a path that cannot be written is reported by the first save
	switch {
	case old == nil || old.Mode().IsRegular() && old.Size() == 0:
		return d, nil
	case !old.Mode().IsRegular():
		d.device = true
		return d, nil
	case !startsAsFit(path):
		return nil, fmt.Errorf("%s is not a fit, and would be lost; write to another file, or delete it first", path)
	}
	for number := 1; !isFree(d.Unfinished, resumed); number++ {
		d.Unfinished = path + ".checkpoint"
		if number > 1 {
			d.Unfinished += strconv.Itoa(number)
		}
	}
	return d, nil
}

func isFree(path, resumed string) bool {
	if _, err := os.Stat(path); err != nil {
		return true
	}
	return atomicfile.SameFile(path, resumed) && engine.SavedInterrupted(path)
}

// startsAsFit looks for the name that the archive of a fit, or the gzip stream of a separator, has near its start. A
// fit that is damaged further on may be replaced.
func startsAsFit(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 64)
	_, _ = io.ReadFull(file, head) // a shorter file has neither name
	return bytes.HasPrefix(head, []byte("PK")) && bytes.HasPrefix(head[30:], []byte("fit.json")) ||
		bytes.HasPrefix(head, []byte("\x1f\x8b")) && bytes.HasPrefix(head[10:], []byte("separator.json"))
}

// Checkpoint saves an unfinished state. It serves as [Options.Checkpoint].
func (d *Destination) Checkpoint(f *Fit) error {
	if d.device {
		return nil
	}
	return d.Interrupt(f)
}

// Interrupt saves the state at which a run was stopped.
func (d *Destination) Interrupt(f *Fit) error {
	unfinished := *f
	unfinished.Interrupted = true
	return d.save(&unfinished, d.Unfinished)
}

// Finish saves the finished fit, and removes the checkpoint beside it.
func (d *Destination) Finish(f *Fit) error {
	finished := *f
	finished.Interrupted = false
	if err := d.save(&finished, d.Path); err != nil || d.Unfinished == d.Path || !d.writes() {
		return err
	}
	if err := os.Remove(d.Unfinished); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d *Destination) writes() bool { return d.Peers == nil || d.Peers.Rank() == 0 }

// save writes a fit once, whether the processes each hold a part of it or all hold the whole.
func (d *Destination) save(f *Fit, path string) error {
	if f.Data.Shard == nil && !d.writes() {
		return nil
	}
	return f.Save(path)
}
