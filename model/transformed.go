package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/model/expr"
)

func init() { Register[transformed]() }

// Step is one step of a transformation of data: the logarithm if Log is set, and otherwise Scale x + Shift.
type Step struct {
	Log          bool
	Scale, Shift float64
}

// Apply takes one number through the step.
func (s Step) Apply(x float64) float64 {
	if s.Log {
		return math.Log(x)
	}
	return s.Scale*x + s.Shift
}

// Transformed is the law of data that follow the given law once the steps have been applied to them. The cost
// includes the Jacobian and predictions are turned back, so both refer to the data as they are.
func Transformed(law Law, steps ...Step) Law {
	if len(steps) > 0 {
		law.Distribution = transformed{law.Distribution, steps}
	}
	return law
}

type transformed struct {
	inner Distribution
	steps []Step
}

func (transformed) Kind() string { return "transformed" }

// String names the inner distribution and the steps, as in gaussian[log(x)].
func (t transformed) String() string {
	formula := "x"
	for _, s := range t.steps {
		if s.Log {
			formula = "log(" + formula + ")"
		} else {
			formula = fmt.Sprintf("%.4g*(%s)%+.4g", s.Scale, formula, s.Shift)
		}
	}
	return t.inner.Kind() + "[" + formula + "]"
}

func (t transformed) Shape(in []Shape) (Shape, error) {
	if _, discrete := t.inner.(Discrete); discrete {
		return Shape{}, fmt.Errorf("a %s observation cannot be transformed", t.inner.Kind())
	}
	for _, s := range t.steps {
		if !s.Log && s.Scale == 0 {
			return Shape{}, errors.New("its data are multiplied by zero")
		}
	}
	return t.inner.Shape(in)
}

// Cost is the inner cost of y = f(x), less log |f'(x)|.
func (t transformed) Cost(x Moments, in []Moments) *expr.Expr {
	seen, zero := x.Seen, x.Mean.Zero()
	logSlope := zero
	for _, s := range t.steps {
		if !s.Log {
			x, logSlope = x.Linearised(x.Mean.Times(s.Scale).Plus(s.Shift), zero.Plus(s.Scale), zero), logSlope.Plus(math.Log(math.Abs(s.Scale)))
			continue
		}
		value := x.Mean
		if seen != nil {
			value = seen.Select(value, zero.Plus(1))
		}
		x, logSlope = x.Linearised(value.Log(), value.Reciprocal(), zero), logSlope.Sub(value.Log())
	}
	if x.Seen = seen; seen != nil {
		logSlope = logSlope.Mul(seen)
	}
	cost := t.inner.Cost(x, in)
	return cost.Sub(logSlope.SumAcross(logSlope.Size() / cost.Size()))
}

// Predict takes a logarithm to be Gaussian.
func (t transformed) Predict(dims []int, in []Moments) (mean, variance *expr.Expr) {
	return t.undo(t.inner.Predict(dims, in))
}

func (t transformed) Draw(dims []int, in []Moments, noise Noise) *expr.Expr {
	return t.restore(t.inner.Draw(dims, in, noise))
}

// Traits has the range to which the steps confine the data.
func (t transformed) Traits() Traits {
	low, high := math.Inf(-1), math.Inf(1)
	for _, s := range slices.Backward(t.steps) {
		low, high = s.undo(low), s.undo(high)
	}
	traits := Traits{LogSD: TraitsOf(t.inner).LogSD}
	if !math.IsInf(low, 0) || !math.IsInf(high, 0) {
		traits.Range = &Range{Low: min(low, high), High: max(low, high)}
	}
	return traits
}

func (s Step) undo(y float64) float64 {
	if s.Log {
		return math.Exp(y)
	}
	return (y - s.Shift) / s.Scale
}

// Untransformed returns the distribution inside a [Transformed] one, and the monotone function that takes its values
// back to the data's. Any other distribution is returned as it is.
func Untransformed(d Distribution) (inner Distribution, restore func(*expr.Expr) *expr.Expr) {
	t, ok := d.(transformed)
	if !ok {
		t.inner = d
	}
	return t.inner, t.restore
}

func (t transformed) restore(value *expr.Expr) *expr.Expr {
	value, _ = t.undo(value, value.Zero())
	return value
}

func (t transformed) undo(mean, variance *expr.Expr) (_, _ *expr.Expr) {
	for _, s := range slices.Backward(t.steps) {
		if s.Log {
			mean = mean.Add(variance.Times(0.5)).Exp()
			variance = mean.Square().Mul(variance.Exp().Plus(-1))
		} else {
			mean, variance = mean.Plus(-s.Shift).Times(1/s.Scale), variance.Times(1/(s.Scale*s.Scale))
		}
	}
	return mean, variance
}

type savedTransformed struct {
	Kind     string
	Settings json.RawMessage
	Steps    []Step
}

func (t transformed) MarshalJSON() ([]byte, error) {
	settings, err := json.Marshal(t.inner)
	if err != nil {
		return nil, err
	}
	return json.Marshal(savedTransformed{t.inner.Kind(), settings, t.steps})
}

func (t *transformed) UnmarshalJSON(text []byte) error {
	var saved savedTransformed
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	node, err := decodeNode(saved.Kind, saved.Settings)
	inner, ok := node.(Distribution)
	if err == nil && !ok {
		err = fmt.Errorf("a %s node is no distribution", saved.Kind)
	}
	*t = transformed{inner, saved.Steps}
	return err
}
