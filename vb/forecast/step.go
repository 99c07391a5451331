package forecast

import (
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/tile"
)

// step is the program that takes a tile of sample paths one row on. It is the source of its own view: a value of the
// new row is a draw from its distribution, and every other value is an input.
type step struct {
	filter  *Filter
	builder expr.Builder
	view    *vb.View
	values  map[lagged]*expr.Expr

	inputs []*expr.Expr
	feeds  []feed
	draws  int          // of noise, for each path
	kept   []*model.Var // the random variables that later rows read
	// advance writes the kept variables. observe writes those, and the observations' mean, variance and draw.
	advance, observe *tile.Machine
}

// feed says what an input is: a variable, a run of the noise, or else the age.
type feed struct {
	lagged
	noise bool
	from  int
}

func newStep(f *Filter) (*step, error) {
	s := &step{filter: f, values: map[lagged]*expr.Expr{}}
	var outputs []*expr.Expr
	err := vb.Lower(f.fit.Graph, s, s.input(1, feed{}), func(view *vb.View) {
		s.view = view
		for _, v := range f.perRow {
			if v.Random() && f.depth(v) > 0 {
				s.kept, outputs = append(s.kept, v), append(outputs, s.Data(v, 0))
			}
		}
		var means, variances, draws []*expr.Expr
		for _, v := range f.starts.observed {
			mean, variance := v.Node.(model.Distribution).Predict(v.Shape().Dims, view.Inputs(v))
			if v.First != nil {
				mean = view.Explained(v).Select(mean, mean.Zero().Plus(v.First.Mean))
				variance = view.Explained(v).Select(variance, mean.Zero().Plus(v.First.SD*v.First.SD))
			}
			means, variances, draws = append(means, mean), append(variances, variance), append(draws, s.Data(v, 0))
		}
		outputs = append(outputs, expr.Concat(slices.Concat(means, variances, draws)...))
	})
	if err != nil {
		return nil, err
	}
	if s.advance, err = compile(s.inputs, outputs[:len(s.kept)], f.options); err != nil {
		return nil, err
	}
	if s.observe, err = compile(s.inputs, outputs, f.options); err != nil {
		return nil, err
	}
	s.advance.Before(make([][]float64, len(s.inputs)))
	s.observe.Before(make([][]float64, len(s.inputs)))
	return s, nil
}

func (s *step) input(size int, from feed) *expr.Expr {
	s.inputs, s.feeds = append(s.inputs, s.builder.Input("path", size, true)), append(s.feeds, from)
	return s.inputs[len(s.inputs)-1]
}

func (s *step) Normal(size int) *expr.Expr {
	s.draws += size
	return s.input(size, feed{noise: true, from: s.draws - size})
}

func (s *step) Uniform(size int) *expr.Expr { return s.Normal(size).NormalCDF() }

func (s *step) Data(v *model.Var, lag int) *expr.Expr {
	at := lagged{v, lag}
	switch {
	case s.values[at] != nil:
	case lag == 0 && v.Random() && v.Shape().PerRow:
		draw := v.Node.(model.Distribution).Draw(v.Shape().Dims, s.view.Inputs(v), s)
		if v.First != nil && slices.ContainsFunc(v.Inputs, looksBack) {
			draw = s.view.Explained(v).Select(draw, s.Normal(draw.Size()).Times(v.First.SD).Plus(v.First.Mean))
		}
		s.values[at] = draw
	default:
		s.values[at] = s.input(v.Shape().Size(), feed{lagged: at})
	}
	return s.values[at]
}

func (s *step) HasHoles(*model.Var) bool { return false }

func (s *step) Learns(v *model.Var) bool { return v.Role == model.Latent }

func (s *step) Unknown(v *model.Var, lag int) model.Moments { return model.Known(s.Data(v, lag)) }

// looksBack reports whether a value is derived from earlier rows.
func looksBack(v *model.Var) bool {
	seen := map[*model.Var]bool{}
	var visit func(v *model.Var) bool
	visit = func(v *model.Var) bool {
		first := !seen[v]
		seen[v] = true
		return first && v.Role == model.Derived && (v.Lag() > 0 || slices.ContainsFunc(v.Inputs, visit))
	}
	return visit(v)
}
