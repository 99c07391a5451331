package engine

import (
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// survey finds each open latent's prior, given that the ones before it are at their means, and then the prospects
// of all variables.
func (s *starter) survey() error {
	vars := s.graph.Vars()
	s.priors, s.prospects = map[*model.Var]Marginal{}, map[*model.Var]model.Prospect{}
	needed := map[*model.Var]bool{}
	for _, v := range vars {
		for _, in := range v.Inputs {
			needed[in] = needed[in] || v.Random() || s.leadsToOpen(v)
		}
	}
	values, err := s.Query(func(view *View) (asked []*expr.Expr) {
		asked = s.assumePriors(view, 0)
		s.assumePriors(view, model.VagueSize*model.VagueSize)
		for _, v := range vars {
			if !needed[v] {
				continue
			}
			m := view.Moments(v)
			s.prospects[v] = model.Prospect{Shape: v.Shape(), Exact: m.Exact()}
			for _, value := range []*expr.Expr{m.Mean, m.Mean.Square().Add(m.Var())} {
				if value.PerRow() {
					value = view.Total(value).Times(1 / s.data.allRows)
				}
				asked = append(asked, value)
			}
		}
		return asked
	})
	if err != nil {
		return err
	}
	for _, v := range s.random {
		if s.open[v] {
			s.priors[v], values = Marginal{values[0], values[1]}, values[2:]
		}
	}
	for _, v := range vars {
		if p, ok := s.prospects[v]; ok {
			p.Mean, p.Size, values = values[0], values[1], values[2:]
			for i, square := range p.Size {
				p.Size[i] = math.Sqrt(square)
			}
			s.prospects[v] = p
		}
	}
	return nil
}

// leadsToOpen reports whether v is derived from a latent that is to be started.
func (s *starter) leadsToOpen(v *model.Var) bool {
	if v.Role != model.Derived {
		return s.open[v]
	}
	leads, known := s.leads[v]
	if !known {
		leads = slices.ContainsFunc(v.Inputs, s.leadsToOpen)
		s.leads[v] = leads
	}
	return leads
}

// assumePriors makes the view see each open latent as its prior, with no more than the given variance. It returns
// the priors' means and sds.
func (s *starter) assumePriors(view *View, mostVariance float64) (priors []*expr.Expr) {
	clear(view.known)
	b := view.Builder()
	assume := func(i instance, mean, variance *expr.Expr) {
		m := model.Independent(mean, variance.Min(b.Const(mostVariance)))
		m.Dims = i.v.Shape().Dims
		view.known[i] = m
	}
	for _, v := range s.random {
		for lag := 1; s.open[v] && lag <= view.paths.lags[v]; lag++ {
			if _, read := view.paths.several[instance{v, lag}]; read {
				assume(instance{v, lag}, b.Fill(v.First.Mean, v.Shape().Size()), b.Fill(mostVariance, v.Shape().Size()))
			}
		}
	}
	for _, v := range s.random {
		if !s.open[v] {
			continue
		}
		mean, variance := v.Node.(model.Distribution).Predict(v.Shape().Dims, view.Inputs(v))
		if v.Start != nil {
			mean = b.Const(v.Start...).Tile(mean.Size() / len(v.Start))
		}
		assume(instance{v, 0}, mean, variance)
		priors = append(priors, mean, variance.Sqrt())
	}
	return priors
}
