package forecast

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// step is the program that takes a tile of sample paths one row on. A value of the new row is a draw from its
// distribution, and every other value is an input.
type step struct {
	point *sampling.Point
	age   *expr.Expr
	paths *paths       // those that are being run
	read  []*model.Var // the variables that are inputs
	draws int          // of noise, for each path
	// advance writes the random variables that later rows read. observe writes those, and the observations' mean,
	// variance and draw.
	advance, observe tile.Runner
}

func newStep(f *Filter) (*step, error) {
	s := &step{}
	s.point = sampling.NewPoint(&s.observe.Builder, s.value)
	o := f.sampling()
	o.Threads = parallel.Cores(f.options.Threads)
	ages := tile.Scratch(o.Threads, 1)
	s.age = s.observe.Input("age", 1, true, func(thread, t int) []float64 {
		vectors(ages(thread, t)).spread(float64(f.age + s.paths.ahead[t]))
		return ages(thread, t)
	})
	if err := s.observe.Try(context.Background(), func() { s.lower(f) }); err != nil {
		return nil, fmt.Errorf("the model cannot be followed on sample paths: %w", err)
	}
	s.advance = s.observe
	s.advance.Outputs = s.observe.Outputs[:len(s.observe.Outputs)-1]
	return s, cmp.Or(o.Prepare(&s.advance), o.Prepare(&s.observe))
}

// port is a variable as it was lag rows before the one that a tile is drawing.
func (s *step) port(v *model.Var, lag int) tile.Port {
	return func(_, t int) []float64 { return s.paths.at(t, v, s.paths.ahead[t]-lag) }
}

func (s *step) lower(f *Filter) {
	for _, v := range f.perRow {
		if v.Random() && f.depth(v) > 0 {
			s.observe.Output(s.point.Value(sampling.Lagged{Var: v}).Spread(), s.port(v, 0))
		}
	}
	var means, variances, draws []*expr.Expr
	for _, v := range f.starts.observed {
		now := sampling.Lagged{Var: v}
		mean, variance := v.Node.(model.Distribution).Predict(v.Shape().Dims, s.point.Inputs(now))
		if explained := s.explained(v); explained != nil {
			mean = explained.Select(mean, mean.Zero().Plus(v.First.Mean))
			variance = explained.Select(variance, mean.Zero().Plus(v.First.SD*v.First.SD))
		}
		means = append(means, mean)
		variances = append(variances, variance)
		draws = append(draws, s.point.Value(now))
	}
	results := expr.Concat(slices.Concat(means, variances, draws)...)
	s.observe.Output(results.Spread(), func(_, t int) []float64 {
		a := s.paths
		return a.results[t][(a.ahead[t]-1-a.options.Horizon+a.reported)*results.Size()*lanes:]
	})
}

// explained is 1 once a variable's delayed inputs exist. It is nil for a variable that has none.
func (s *step) explained(v *model.Var) *expr.Expr {
	reach := sampling.Reach(v)
	if reach == 0 {
		return nil
	}
	return s.observe.Const(float64(reach) - 0.5).Less(s.age)
}

func (s *step) Normal(size int) *expr.Expr {
	from := s.draws
	s.draws += size
	return s.observe.Input("noise", size, true, func(_, t int) []float64 {
		return s.paths.draws[t][((s.paths.ahead[t]-1)*s.draws+from)*lanes:]
	})
}

func (s *step) Uniform(size int) *expr.Expr { return s.Normal(size).NormalCDF() }

// value supplies the step's point.
func (s *step) value(v sampling.Lagged) *expr.Expr {
	switch {
	case v.Role == model.Derived:
		return s.gathered(v)
	case v.Lag > 0 || !v.Random() || !v.Shape().PerRow:
		s.read = append(s.read, v.Var)
		return s.observe.Input(v.Name, v.Shape().Size(), true, s.port(v.Var, v.Lag))
	}
	draw := s.point.Draw(v, s)
	if explained := s.explained(v.Var); explained != nil {
		draw = explained.Select(draw, s.Normal(draw.Size()).Times(v.First.SD).Plus(v.First.Mean))
	}
	return draw
}

// gathered is the entry of a row's group, or nil for a derived value of any other sort. A gather looks its entry up in
// one array for all lanes, but here each path has an array of its own, so the other groups are masked out instead.
func (s *step) gathered(v sampling.Lagged) *expr.Expr {
	if _, grouped := v.Node.(model.Grouped); !grouped || !model.TraitsOf(v.Node).Rearranges {
		return nil
	}
	in := s.point.Inputs(v)
	if !in[0].Mean.PerRow() {
		return nil
	}
	numbers := make([]float64, in[0].Dims[0])
	for group := range numbers {
		numbers[group] = float64(group)
	}
	width := v.Shape().Size()
	chosen := s.observe.Const(numbers...).Equal(in[1].Mean).Repeat(width)
	return chosen.Select(in[0].Mean, in[0].Mean.Zero()).SumDown(width)
}
