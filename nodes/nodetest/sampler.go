package nodetest

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// samples is the number of a distribution's draws that are compared with its other methods.
const samples = 10_000

// sampler runs a distribution's methods by themselves, with one row for each draw.
type sampler struct {
	trial
	law        model.Distribution
	dims       []int
	size       int
	shapes     []model.Shape
	means, sds [][]float64 // of the law's inputs, in the first row

	builder *expr.Builder
	rows    int
	values  map[*expr.Expr][]float64
}

func (t trial) newSampler(law model.Law, data *table.Table) *sampler {
	t.Helper()
	s := &sampler{trial: t, law: law.Distribution}
	found, err := t.engine(law.Inputs[0].Graph(), data, vb.Options{}).Query(func(v *vb.View) (asked []*expr.Expr) {
		for _, in := range law.Inputs {
			asked = append(asked, v.Moments(in).Mean, v.Moments(in).Var().Sqrt())
		}
		return asked
	})
	t.must(err)
	for i, in := range law.Inputs {
		size := in.Shape().Size()
		s.shapes, s.means, s.sds = append(s.shapes, in.Shape()), append(s.means, found[2*i][:size]), append(s.sds, found[2*i+1][:size])
	}
	shape, err := s.law.Shape(s.shapes)
	t.must(err)
	s.dims, s.size = shape.Dims, shape.Size()
	return s
}

// feed is a value for each row.
func (s *sampler) feed(size int, value func(i int) float64) *expr.Expr {
	in := s.builder.Input("feed", size, true)
	for i := range s.rows * size {
		s.values[in] = append(s.values[in], value(i%size))
	}
	return in
}

func (s *sampler) Normal(size int) *expr.Expr {
	return s.feed(size, func(int) float64 { return s.rng.NormFloat64() })
}

func (s *sampler) Uniform(size int) *expr.Expr {
	return s.feed(size, func(int) float64 { return max(s.rng.Float64(), 1e-300) })
}

// draw begins a program of n rows, each with a draw. The inputs are at their means, or drawn too.
func (s *sampler) draw(n int, uncertain bool) (value *expr.Expr, in []model.Moments) {
	s.builder, s.rows, s.values = &expr.Builder{}, n, map[*expr.Expr][]float64{}
	for i, shape := range s.shapes {
		m := model.Known(s.feed(shape.Size(), func(j int) float64 {
			if uncertain {
				return s.means[i][j] + s.sds[i][j]*s.rng.NormFloat64()
			}
			return s.means[i][j]
		}))
		m.Dims = shape.Dims
		in = append(in, m)
	}
	if value = s.law.Draw(s.dims, in, s); value.Size() != s.size {
		s.Fatalf("Draw gives %d elements for a value of %d", value.Size(), s.size)
	}
	return value.Spread(), in
}

func (s *sampler) draws(n int, uncertain bool) []float64 {
	value, _ := s.draw(n, uncertain)
	return expr.Evaluate(n, s.values, value)[0]
}

// checkPredict compares the predictive mean and variance with draws whose inputs are drawn too.
func (s *sampler) checkPredict() {
	s.Helper()
	draws := mat.NewDense(samples, s.size, s.draws(samples, true))
	var in []model.Moments
	for i, shape := range s.shapes {
		m := model.Independent(s.builder.Const(s.means[i]...), s.builder.Const(s.sds[i]...).Square())
		m.Dims = shape.Dims
		in = append(in, m)
	}
	mean, variance := s.law.Predict(s.dims, in)
	if mean.Size() != s.size || variance.Size() != s.size {
		s.Fatalf("Predict gives %d means and %d variances for a value of %d", mean.Size(), variance.Size(), s.size)
	}
	predicted := expr.Evaluate(1, nil, mean, variance)
	for j := range s.size {
		column := mat.Col(nil, j, draws)
		centre, sd := stat.MeanStdDev(column, nil)
		s.near("Predict's mean, against Draw", predicted[0][j], centre, sd*(sigmas/math.Sqrt(samples)+s.Tolerance))
		relativeError := math.Sqrt(max(stat.ExKurtosis(column, nil)+2, 0) / samples)
		s.near("Predict's variance, against Draw", predicted[1][j], sd*sd, sd*sd*(sigmas*relativeError+s.Tolerance))
	}
}

// checkScore holds Cost to Draw. If the cost is minus the log of the draws' density, with its normaliser, then its
// gradient for each input has mean zero over them.
func (s *sampler) checkScore() {
	s.Helper()
	value, in := s.draw(samples, false)
	x := model.Known(value.Frozen())
	x.Dims = s.dims
	means := make([]*expr.Expr, len(in))
	for i, m := range in {
		means[i] = m.Mean
	}
	found := expr.Evaluate(samples, s.values, append(expr.Gradient(s.law.Cost(x, in).Sum().SumRows(), means...), value)...)
	for i, mean := range means {
		scores := mat.NewDense(samples, mean.Size(), found[i])
		for j := range mean.Size() {
			centre, sd := stat.MeanStdDev(mat.Col(nil, j, scores), nil)
			s.near(fmt.Sprintf("the mean over Draw of Cost's gradient for input %d", i), centre, 0, sigmas*sd/math.Sqrt(samples)+1e-9)
		}
	}
	if discrete, ok := s.law.(model.Discrete); ok {
		for _, drawn := range found[len(means)] {
			s.must(discrete.Check(drawn, s.shapes))
		}
	}
}
