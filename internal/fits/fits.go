// Package fits holds what the packages beside vb do with its fits and estimates, and users need not see.
package fits

import (
	"example.com/ensemble/internal/engine"
	"example.com/ensemble/vb"
)

// Of returns an engine's present state as a fit.
func Of(e *engine.Engine) *vb.Fit { return &vb.Fit{Snapshot: *e.Snapshot()} }

// From turns what the engine has returned into a fit. An interrupted run returns both a snapshot and an error.
func From(s *engine.Snapshot, err error) (*vb.Fit, error) {
	if s == nil {
		return nil, err
	}
	return &vb.Fit{Snapshot: *s}, err
}

// Restore returns an engine in the state of a fit.
func Restore(f *vb.Fit, o vb.Options) (*engine.Engine, error) {
	return engine.Restore(&f.Snapshot, o.ForEngine())
}

// Afresh returns the fit as a starting point: it keeps the posterior, and forgets the sweeps that led to it.
func Afresh(f *vb.Fit) *vb.Fit { return &vb.Fit{Snapshot: *engine.Afresh(&f.Snapshot)} }

// Variational is an error for the fit of a separator.
func Variational(f *vb.Fit) error {
	if f.Separator != nil {
		return engine.ErrNoPosterior
	}
	return nil
}
