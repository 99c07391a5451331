package forecast

import (
	"fmt"
	"slices"

	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb/tile"
)

// step is the program that takes a tile of sample paths one row on. A value of the new row is a draw from its
// distribution, and every other value is an input.
type step struct {
	builder expr.Builder
	point   *sampling.Point
	age     *expr.Expr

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
	s := &step{}
	s.point = sampling.NewPoint(&s.builder, s.value)
	s.age = s.input(1, feed{})
	outputs, err := s.lower(f)
	if err != nil {
		return nil, err
	}
	if s.advance, err = s.compile(f, outputs[:len(s.kept)]); err != nil {
		return nil, err
	}
	s.observe, err = s.compile(f, outputs)
	return s, err
}

func (s *step) lower(f *Filter) (outputs []*expr.Expr, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case expr.SizeError:
			err = fmt.Errorf("the model cannot be followed on sample paths: %w", fault)
		default:
			panic(fault)
		}
	}()
	for _, v := range f.perRow {
		if v.Random() && f.depth(v) > 0 {
			s.kept = append(s.kept, v)
			outputs = append(outputs, s.point.Value(sampling.Lagged{Var: v}))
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
	return append(outputs, expr.Concat(slices.Concat(means, variances, draws)...)), nil
}

func (s *step) compile(f *Filter, outputs []*expr.Expr) (*tile.Machine, error) {
	program, err := f.sampling().Compile(s.inputs, outputs)
	if err != nil {
		return nil, err
	}
	machine := program.NewMachine()
	machine.Before(make([][]float64, len(s.inputs)))
	return machine, nil
}

// explained is 1 once a variable's delayed inputs exist. It is nil for a variable that has none.
func (s *step) explained(v *model.Var) *expr.Expr {
	reach := sampling.Reach(v)
	if reach == 0 {
		return nil
	}
	return s.builder.Const(float64(reach) - 0.5).Less(s.age)
}

func (s *step) input(size int, from feed) *expr.Expr {
	s.inputs = append(s.inputs, s.builder.Input("path", size, true))
	s.feeds = append(s.feeds, from)
	return s.inputs[len(s.inputs)-1]
}

func (s *step) Normal(size int) *expr.Expr {
	s.draws += size
	return s.input(size, feed{noise: true, from: s.draws - size})
}

func (s *step) Uniform(size int) *expr.Expr { return s.Normal(size).NormalCDF() }

// value supplies the step's point.
func (s *step) value(v sampling.Lagged) *expr.Expr {
	switch {
	case v.Role == model.Derived:
		return s.gathered(v)
	case v.Lag > 0 || !v.Random() || !v.Shape().PerRow:
		return s.input(v.Shape().Size(), feed{lagged: lagged{v.Var, v.Lag}})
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
	chosen := s.builder.Const(numbers...).Equal(in[1].Mean).Repeat(width)
	return chosen.Select(in[0].Mean, in[0].Mean.Zero()).SumDown(width)
}
