package forecast

import (
	"fmt"

	"example.com/ensemble/internal/posterior"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// rowSource shows one of an update's programs the latest rows, their unknowns, and the fit's global latents.
type rowSource struct {
	*update
	program *program
	joint   model.Moments
	globals map[*block]model.Moments
	inputs  map[lagged]*expr.Expr
	// points, unless it is nil, makes the global latents known. It gains the memory of each one that is read.
	points map[*model.Var][]float64
}

func (u *update) source(p *program) *rowSource {
	return &rowSource{update: u, program: p, globals: map[*block]model.Moments{}, inputs: map[lagged]*expr.Expr{}}
}

func beyondReach(lag int) expr.SizeError {
	return expr.SizeError(fmt.Sprintf("no distribution reads it at lag %d, so the filter does not keep that", lag))
}

func (s *rowSource) Data(v *model.Var, lag int) *expr.Expr {
	at := lagged{v, lag}
	if lag > s.depth(v) {
		panic(beyondReach(lag))
	}
	if s.columns[at] == nil {
		s.columns[at] = newVectors(len(v.Columns))
	}
	if s.inputs[at] == nil {
		s.inputs[at] = s.program.input(v.Name, s.columns[at])
	}
	return s.inputs[at]
}

func (s *rowSource) HasHoles(v *model.Var) bool { return s.holes || s.lags[v] == nil }

func (s *rowSource) Learns(v *model.Var) bool { return s.learns(v) }

func (s *rowSource) Unknown(v *model.Var, lag int) model.Moments {
	if v.Shape().PerRow {
		from, read := s.offsets[lagged{v, lag}]
		if !read {
			panic(beyondReach(lag))
		}
		return s.joint.Slice(from, from+v.Shape().Size())
	}
	p := s.parts[v]
	if s.points != nil {
		s.points[v] = make([]float64, p.size)
		return model.Known(s.program.global(v.Name, s.points[v]))
	}
	m, made := s.globals[p.block]
	if !made {
		mean, precision := s.program.global(v.Name+" mean", p.Mean), s.program.global(v.Name+" precision", p.Precision)
		m = posterior.Read(p.form.(posterior.Local), mean, precision).Moments[0]
		s.globals[p.block] = m
	}
	if p.size == p.Size {
		return m
	}
	return m.Slice(p.from, p.from+p.size)
}
