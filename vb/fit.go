package vb

import (
	"context"
	"errors"
	"io"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/newrows"
	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models/separate"
)

// FormatVersion is the version of the files that [Fit.Save] writes.
const FormatVersion = engine.FormatVersion

// Fit is a learned model. Its snapshot has these fields, among others:
//
//	Graph      the resolved graph
//	Data       the columns that it models, and the labels
//	Cost       C in nats; Costs has each random node's share, and Trace the cost after each sweep
//	Converged  whether learning ended because the cost had settled
//	Response   the corrected error bars, or nil
//	ParetoK    how well the reported Gaussian covers the exact posterior, or nil
type Fit struct {
	engine.Snapshot
	// Separator is set, and the snapshot is empty, if this is the fit of a method that has no variational cost.
	Separator *separate.Separator
}

// Learn fits a graph to data: it starts the latents, runs the graph's stages, learns everything together and
// corrects the error bars, once for each restart. If the graph has delays and the rows have times, it takes the rows
// in time order, with holes for the missing steps.
//
// If the context ends it returns the best fit so far with the context's error. The function Resume of package models
// continues any fit.
func Learn(ctx context.Context, g *model.Graph, data *table.Table, o Options) (*Fit, error) {
	data, err := arranged(g, data, o)
	if err != nil {
		return nil, err
	}
	return fitOf(engine.Learn(ctx, g, data, o.ForEngine()))
}

func arranged(g *model.Graph, data *table.Table, o Options) (*table.Table, error) {
	if err := g.AdoptSequence(data); err != nil {
		return nil, err
	}
	return timeaxis.Arrange(g, data, nil, o.Notify)
}

// Outline is a graph with the blocks of its posterior. Its methods WriteText and WriteDOT show them.
type Outline = engine.Outline

// Check finds the faults for which [Learn] would refuse a graph and its data, without learning anything.
func Check(g *model.Graph, data *table.Table, o Options) (Outline, error) {
	data, err := arranged(g, data, o)
	if err != nil {
		return Outline{}, err
	}
	e, err := engine.New(g, data, o.ForEngine())
	if err != nil {
		return Outline{}, err
	}
	return Outline{Graph: g, Blocks: e.Structure()}, nil
}

func fitOf(s *engine.Snapshot, err error) (*Fit, error) {
	if s == nil {
		return nil, err
	}
	return &Fit{Snapshot: *s}, err
}

// Open reads a saved fit of any kind, from this release or an earlier one.
func Open(path string) (*Fit, error) {
	separator, err := separate.Open(path)
	switch {
	case errors.Is(err, separate.ErrOtherFile):
		return fitOf(engine.Open(path, nil))
	case err != nil:
		return nil, err
	}
	return &Fit{Separator: separator}, nil
}

// OpenShare is [Open] for one of several processes. If the fit has as many rows as the data that they share, it keeps
// only those of this process.
func OpenShare(path string, data *table.Table) (*Fit, error) {
	if s, err := engine.Open(path, data.Shard); err == nil {
		return fitOf(s, nil)
	}
	return Open(path) // which knows best what the file is
}

// Read reads a variational fit of the given number of bytes.
func Read(r io.ReaderAt, size int64) (*Fit, error) { return fitOf(engine.Read(r, size)) }

// Save writes the fit to a file. An earlier file of that name is replaced only by a complete new one. If several
// processes share the fit, all must call Save, and the first writes the whole.
func (f *Fit) Save(path string) error {
	if f.Separator != nil {
		return f.Separator.Save(path)
	}
	return f.Snapshot.Save(path)
}

// Write writes a variational fit as [Fit.Save] does.
func (f *Fit) Write(w io.Writer) error {
	if f.Separator != nil {
		return engine.ErrNoPosterior
	}
	return f.Snapshot.Write(w)
}

// Reading says how the fit's data were read: the spellings of a hole, the labels and any time axis that was named.
// As [table.Options.Like] it reads a later file in the same way.
func (f *Fit) Reading() table.Reading {
	if f.Separator != nil {
		return f.Separator.Reading()
	}
	return newrows.Reader{Graph: f.Graph, Training: f.Data}.Reading()
}

// Marginal is a node's posterior Mean and SD, element by element and row after row.
type Marginal = engine.Marginal

// Marginals returns the posteriors of the named nodes, with any correction of their error bars. A node with a value
// for each row has the rows of the fit's Data.
func (f *Fit) Marginals(names ...string) ([]Marginal, error) { return f.Snapshot.Marginals(names...) }

// Conflict is an Element of a Node whose prior and data plainly disagree, with a Message for the user.
type Conflict = engine.Conflict

// Conflicts finds the global latents whose priors disagree with the data. It takes about one sweep.
func (f *Fit) Conflicts(o Options) ([]Conflict, error) { return f.Snapshot.Conflicts(o.ForEngine()) }

// Engine holds a graph, rows and their posterior, as Attach of package infer returns it. Its method Query computes
// expressions of them, which are built from a [View].
type Engine = engine.Engine

// View gives the moments and the costs of a graph's nodes as expressions.
type View = engine.View
