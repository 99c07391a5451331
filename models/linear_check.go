package models

import (
	"math"
	"slices"
	"strings"
)

// idleLogSD is the scale of the weights from a unit that is not in use, far below any noise.
const idleLogSD = -14

// preferLinear gives up the race's winner for a network that is all shortcut, if that is far cheaper. A network cannot
// find its own way there when some channels are almost exact sums of others, as in a plant's control loops.
func preferLinear(r *Run) error {
	if r.Settings.Around != nil || r.asked.Shortcut != nil && !*r.asked.Shortcut {
		return nil
	}
	linear, err := r.linearFit()
	if err != nil || !running(r) {
		return err
	}
	trace := r.current().Trace
	now := trace[len(trace)-1]
	if hoped := now - 2*(trace[2*len(trace)/3]-now); hoped < linear.Cost { // twice the fall of its last third
		return nil
	}
	r.Settings.Shortcut = new(true)
	g, err := build(r.stock, r.Data, r.Settings)
	if err != nil {
		return err
	}
	c, err := channelsOf(r.Data, r.Settings.Sequence)
	if err != nil {
		return err
	}
	rename := strings.NewReplacer(firstWeights, shortcut, firstBiases, lastBiases)
	p := slices.Clone(linear.Posterior)
	for i, b := range p {
		p[i].Nodes = []string{rename.Replace(b.Nodes[0])}
	}
	st, err := r.use(g, r.rows, p)
	if err != nil {
		return err
	}
	st.idleUnits(r.Settings, c)
	return st.rest(r.Rand)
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
