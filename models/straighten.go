package models

import (
	"context"
	"math"
	"slices"
	"strings"

	"example.com/ensemble/vb"
)

// idleLogSD is the scale of the weights from a unit that is not in use, far below any noise.
const idleLogSD = -14

// linearFit returns a short fit of the first rows by the linear model with the same kind of sources.
func (op *opening) linearFit() (_ *vb.Fit, err error) {
	if op.linear == nil {
		s, o := op.settings, quiet(op.options)
		o.Sweeps = linearSweeps
		asked := unfinished{Asked: Settings{Sources: s.Sources, Components: s.Components, Sequence: s.Sequence}}
		name := "fa"
		if op.mixture {
			name = "ifa"
		}
		op.linear, err = stocks[name].(factors).opening(context.WithoutCancel(op.ctx), op.rows, asked, o).fit()
	}
	return op.linear, err
}

// straighten gives up the race's winner for a network that is all shortcut, if that is far cheaper. A network cannot
// find its own way there when some channels are almost exact sums of others, as in a plant's control loops.
func (op *opening) straighten() error {
	if asked := op.how.Asked; op.stopped || asked.Around != nil || op.options.Kernels != nil || asked.Shortcut != nil && !*asked.Shortcut {
		return nil
	}
	linear, err := op.linearFit()
	if err != nil {
		return err
	}
	trace := op.engine.Fit().Trace
	now := trace[len(trace)-1]
	if hoped := now - 2*(trace[2*len(trace)/3]-now); hoped < linear.Cost { // it may yet fall twice as far as in its last third
		return nil
	}
	op.settings.Shortcut = new(true)
	g, err := build(op.factors, op.data, op.settings)
	if err != nil {
		return err
	}
	p, rename := slices.Clone(linear.Posterior), strings.NewReplacer(firstWeights, shortcut, firstBiases, lastBiases)
	for i, b := range p {
		p[i].Nodes = []string{rename.Replace(b.Nodes[0])}
	}
	loaded, err := op.continueAs(g, op.rows, p, op.interim())
	if err != nil {
		return err
	}
	st := &starter{engine: op.engine, done: loaded}
	st.idleUnits(op.settings, op.channels)
	return st.rest(op.rng)
}

// idleUnits starts a network's hidden units at their priors, with weights too small to matter.
func (s *starter) idleUnits(settings Settings, c channels) {
	units := make([]float64, settings.Hidden)
	s.set(firstWeights, make([]float64, settings.Sources*len(units)), 1)
	s.family(firstBiases, units, nil, nil)
	s.family(lastWeights+".scales", slices.Repeat([]float64{idleLogSD}, len(units)), nil, nil)
	sds := mapped(c.scale, func(sd float64) float64 { return sd * math.Exp(idleLogSD) })
	s.set(lastWeights, make([]float64, len(units)*len(sds)), slices.Repeat(sds, len(units))...)
}
