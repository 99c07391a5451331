package engine

import (
	"slices"

	"example.com/ensemble/model"
)

// suggestions are a variable's hints for its inputs.
func (s *starter) suggestions(v *model.Var, h model.Hint) []model.Hint {
	node, ok := v.Node.(model.Suggester)
	if !ok {
		spread := []float64{1}
		hints := make([]model.Hint, len(v.Inputs))
		for i, in := range v.Inputs {
			dims := in.Shape().Dims
			hints[i] = model.Hint{Dims: dims, Spread: model.Stretch(spread, nil, dims), Scatter: v.Role == model.Derived}
		}
		return hints
	}
	in := make([]model.Prospect, len(v.Inputs))
	for i, input := range v.Inputs {
		in[i] = s.prospects[input]
	}
	return node.Suggest(h, in, s.rng)
}

// passOn hands a variable's hint to its inputs. An element keeps the first hint that it gets.
func (s *starter) passOn(v *model.Var) {
	h, hinted := s.hints[v]
	if !v.Random() && !hinted || !slices.ContainsFunc(v.Inputs, s.leadsToOpen) {
		return
	}
	if !hinted {
		h = h.Shrink(v.Shape().Dims)
	}
	hints, carrier := s.suggestions(v, h), -1
	if v.Role == model.Derived {
		carrier, _ = s.freest(v, hints)
	}
	for i, hint := range hints {
		in := v.Inputs[i]
		if !s.leadsToOpen(in) {
			continue
		}
		if v.Role == model.Derived && i != carrier {
			hint.Centre, hint.Rows = nil, nil
		}
		if hint = hint.Shrink(in.Shape().Dims); !in.Shape().PerRow {
			hint.Rows = nil
		}
		if old, ok := s.hints[in]; ok {
			for j := range old.Centre {
				old.Centre[j], old.Spread[j] = or(old.Centre[j], hint.Centre[j], isFinite), or(old.Spread[j], hint.Spread[j], positive)
			}
			old.Scatter = old.Scatter || hint.Scatter
			hint = old
		}
		s.hints[in] = hint
	}
}

// freest finds, among the inputs that are offered a centre, the one that can move furthest from its prior.
func (s *starter) freest(v *model.Var, hints []model.Hint) (input int, freedom float64) {
	input, freedom = -1, -1
	for i, hint := range hints {
		if hint.Centre != nil {
			if own := s.freedomOf(v.Inputs[i]); own > freedom {
				input, freedom = i, own
			}
		}
	}
	return input, freedom
}

// freedomOf is how far all of a variable's elements can move together, or -1 if a centre would reach no latent.
func (s *starter) freedomOf(v *model.Var) float64 {
	freedom, known := s.freedom[v]
	if known {
		return freedom
	}
	s.freedom[v] = -1
	switch {
	case !s.leadsToOpen(v) || v.Start != nil:
		return -1
	case v.Role == model.Derived:
		dims := v.Shape().Dims
		_, freedom = s.freest(v, s.suggestions(v, model.Hint{}.Shrink(dims)))
	case slices.ContainsFunc(v.Inputs, s.leadsToOpen):
		freedom = max(s.freedomOf(v.Inputs[0]), 0)
	default:
		freedom = s.priors[v].SD[0]
	}
	s.freedom[v] = freedom
	return freedom
}
