package engine

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/model"
)

// startSD is the posterior sd with which a latent starts, as a share of its expected spread.
const startSD = 0.01

// startJitter is the scatter of the means that need a random start, as a share of their expected spread.
const startJitter = 0.5

// starter finds starting values: the priors say what each variable may be, and hints from the data what it is.
type starter struct {
	*Engine
	rng       *rand.Rand
	open      map[*model.Var]bool // the latents to start
	leads     map[*model.Var]bool // the derived values that depend on them
	priors    map[*model.Var]Marginal
	prospects map[*model.Var]model.Prospect
	hints     map[*model.Var]model.Hint
	freedom   map[*model.Var]float64
}

// Start gives each latent, other than the named ones, its declared starting value, or else one that suits the size
// and offset of the data; see [model.Suggester]. Where equal values would stay equal, the start is random.
func (e *Engine) Start(rng *rand.Rand, except ...string) error {
	if e.table.Shard != nil {
		return e.startShard(rng, except)
	}
	return e.startOwn(rng, except)
}

func (e *Engine) startOwn(rng *rand.Rand, except []string) error {
	s := starter{Engine: e, rng: rng, open: map[*model.Var]bool{}, leads: map[*model.Var]bool{}}
	s.hints, s.freedom = map[*model.Var]model.Hint{}, map[*model.Var]float64{}
	for _, v := range e.random {
		if slices.Contains(except, v.Name) {
			continue
		}
		if v.Role == model.Latent {
			s.open[v] = true
		} else if err := s.fromData(v); err != nil {
			return err
		}
	}
	if len(s.open) == 0 {
		return nil
	}
	if err := s.survey(); err != nil {
		return err
	}
	for _, v := range slices.Backward(e.graph.Vars()) {
		s.passOn(v)
	}
	for _, v := range e.random {
		if s.open[v] {
			if err := s.place(v); err != nil {
				return err
			}
		}
	}
	return nil
}

// fromData makes an observation's hint, and starts its holes if they are learned.
func (s *starter) fromData(v *model.Var) error {
	size := v.Shape().Size()
	h := model.HintOf(v.Shape().Dims, s.data.columns[v].get())
	if s.hints[v] = h; s.blockOf[v] == nil {
		return nil
	}
	means, sds := make([]float64, len(h.Rows)), slices.Repeat([]float64{1}, len(h.Rows))
	for i, x := range h.Rows {
		if math.IsNaN(x) {
			means[i], sds[i] = or(h.Centre[i%size], 0, isFinite), startSD*h.Spread[i%size]
		}
	}
	return s.Set(v.Name, means, sds)
}

func positive(x float64) bool { return x > 0 && isFinite(x) }

// or is x if it passes the test, and otherwise the fallback.
func or(x, fallback float64, test func(float64) bool) float64 {
	if test(x) {
		return x
	}
	return fallback
}

// place sets a latent's starting means and sds.
func (s *starter) place(v *model.Var) error {
	shape, prior := v.Shape(), s.priors[v]
	h, hinted := s.hints[v]
	if !hinted {
		h = h.Shrink(shape.Dims)
	}
	size, rows := shape.Size(), 1
	if shape.PerRow {
		rows = s.data.rows
	}
	means, sds := make([]float64, rows*size), make([]float64, size)
	for i := range sds {
		// A prior bounds the spread only if it is fixed: a learned one has been told about the spread itself.
		if sds[i] = or(h.Spread[i], 1, positive); !slices.ContainsFunc(v.Inputs, s.leadsToOpen) {
			sds[i] = min(sds[i], or(prior.SD[i], sds[i], positive))
		}
	}
	for i := range means {
		switch mean, centre := or(prior.Mean[i%len(prior.Mean)], 0, isFinite), h.Centre[i%size]; {
		case v.Start != nil:
			means[i] = mean
		case h.Rows != nil:
			means[i] = or(h.Rows[i], or(centre, mean, isFinite), isFinite)
		case isFinite(centre):
			means[i] = centre
		case h.Scatter:
			means[i] = mean + startJitter*sds[i%size]*s.rng.NormFloat64()
		default:
			means[i] = mean
		}
	}
	for i := range sds { // rows may share one precision, so all processes need the same
		sds[i] = startSD * s.table.Total(sds[i]) / float64(s.table.Peers().Size())
	}
	return s.Set(v.Name, means, sds)
}

// warmSweeps is the longest warm-up.
const warmSweeps = 30

// warmUp is a first stage in which the latents that only set scales stay at their starting values. Otherwise the
// noise would grow to explain the data before the means had a chance to.
func warmUp(g *model.Graph) []Stage {
	scales, others := map[instance]bool{}, map[instance]bool{}
	for _, v := range g.Vars() {
		_, discrete := v.Node.(model.Discrete)
		for n := range v.Inputs {
			if seen := others; v.Random() {
				if n == 1 && !discrete {
					seen = scales
				}
				upstream(instance{v, 0}.input(n), seen, func(instance, bool) {})
			}
		}
	}
	stage := Stage{Name: "warm-up", Sweeps: warmSweeps, Tolerance: 1e-4}
	for _, v := range g.Vars() {
		if i := (instance{v, 0}); v.Role == model.Latent && scales[i] && !others[i] {
			stage.Hold = append(stage.Hold, v.Name)
		}
	}
	if stage.Hold == nil {
		return nil
	}
	return []Stage{stage}
}
