package engine

// Afresh returns the fit as a starting point: it keeps the posterior, and forgets the sweeps that led to it.
func Afresh(f *Snapshot) *Snapshot {
	start := *f
	start.Trace, start.Converged, start.progress = nil, false, state{}
	start.Response, start.ParetoK, start.Efficiency = nil, nil, 0
	return &start
}

// Recount makes the engine count its sweeps, and its allowance of them, from zero.
func (e *Engine) Recount() {
	e.learner.Trace, e.learner.limit = nil, 0
	e.changed()
}
