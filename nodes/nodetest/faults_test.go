package nodetest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/nodes"
	"example.com/ensemble/nodes/nodetest"
)

func init() {
	model.Register[square]()
	model.Register[normal]()
}

// square is x^2, with a fault if one is named.
type square struct {
	Fault string
	extra float64
}

func (square) Kind() string                                { return "square" }
func (square) Shape(in []model.Shape) (model.Shape, error) { return in[0], nil }

func (s square) Moments(in []model.Moments) model.Moments {
	x := in[0].Shared()
	m := x.Mul(x)
	switch s.Fault {
	case "moments":
		return x.Linearised(x.Mean.Square(), x.Mean, x.Mean.Zero())
	case "gradient":
		m.Mean = m.Mean.Frozen()
	case "shape":
		return m.Slice(0, 1)
	}
	m.Mean = m.Mean.Plus(s.extra)
	return m
}

// normal is a Gaussian whose draws are too wide.
type normal struct{}

func (normal) Kind() string                                { return "normal" }
func (normal) Shape(in []model.Shape) (model.Shape, error) { return in[0], nil }

func (normal) Cost(x model.Moments, in []model.Moments) *expr.Expr {
	return nodes.Gaussian(nil, nil).Distribution.Cost(x, in)
}

func (normal) Predict(dims []int, in []model.Moments) (mean, variance *expr.Expr) {
	return nodes.Gaussian(nil, nil).Distribution.Predict(dims, in)
}

func (normal) Draw(_ []int, in []model.Moments, noise model.Noise) *expr.Expr {
	return in[0].Mean.Add(in[1].Mean.Exp().Mul(noise.Normal(in[0].Size())).Times(1.2))
}

// recorder collects a check's complaints.
type recorder struct {
	testing.TB
	complaints string
}

func (r *recorder) Errorf(format string, args ...any) { r.complaints += fmt.Sprintf(format, args...) }

func (r *recorder) Fatal(args ...any) {
	r.complaints += fmt.Sprint(args...)
	runtime.Goexit()
}

func complaints(t *testing.T, check func(testing.TB)) string {
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		check(r)
	}()
	<-done
	return r.complaints
}

func TestFaultsAreFound(t *testing.T) {
	check := nodetest.Check{Inputs: []model.Shape{model.Rows(2), model.Rows(2)}}
	for want, node := range map[string]square{
		"": {}, "Monte Carlo": {Fault: "moments"}, "finite differences": {Fault: "gradient"}, "size of its shape": {Fault: "shape"}, "reopened": {extra: 1},
	} {
		got := complaints(t, func(tb testing.TB) {
			check.Function(tb, func(in ...*model.Var) *model.Var { return in[0].Graph().Apply(node, in[0]) })
		})
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("for %+v got %q, want a complaint with %q", node, got, want)
		}
	}
	got := complaints(t, func(tb testing.TB) {
		check.Distribution(tb, func(in ...*model.Var) model.Law { return model.Law{Distribution: normal{}, Inputs: in} })
	})
	if !strings.Contains(got, "Predict's variance") || !strings.Contains(got, "Cost's gradient for input 1") {
		t.Errorf("draws that are too wide gave %q", got)
	}
}
