package star_test

import (
	"strings"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/star"
	"example.com/ensemble/model/table"
)

type elementwise struct{}

func (elementwise) Shape(in []model.Shape) (model.Shape, error) { return model.Common(in...) }

// ownExp is a user's exponential.
type ownExp struct{ elementwise }

func (ownExp) Kind() string         { return "own_exp" }
func (ownExp) Traits() model.Traits { return model.Traits{Positive: true} }

func (ownExp) Moments(in []model.Moments) model.Moments { return in[0].Map((*expr.Expr).Exp) }

func (ownExp) Log(in []*model.Var, _ func(*model.Var) *model.Var) *model.Var { return in[0] }

// ownCopy is a user's function that passes its input on.
type ownCopy struct{ elementwise }

func (ownCopy) Kind() string         { return "own_copy" }
func (ownCopy) Traits() model.Traits { return model.Traits{KeepsSign: true} }

func (ownCopy) Moments(in []model.Moments) model.Moments { return in[0] }

func init() {
	for _, f := range []model.Function{ownExp{}, ownCopy{}} {
		star.AddFunction(f.Kind(), func(a *star.Args) *model.Var { return a.Graph().Apply(f, a.Node("x")) })
	}
}

func TestAUsersNodesCanDeclareTheirSigns(t *testing.T) {
	const head = `w = gaussian("w", 0, 2)
observe("y", 0, sd = column("s") * `
	want := learn(t, head+`exp(w))`, sample()).Cost
	near(t, "the cost with its own logarithm", learn(t, head+`own_exp(w))`, sample()).Cost, want, 1e-9)
	near(t, "the cost with a kept sign", learn(t, head+`own_copy(exp(w)))`, sample()).Cost, want, 0.01)
	_, err := declare(head+`own_copy(w))`, sample(), star.Options{})
	if err == nil || !strings.Contains(err.Error(), "may be negative") {
		t.Errorf("a copy of a latent as an sd: %v", err)
	}
}

func TestADeclaredPurposeComesBeforeAName(t *testing.T) {
	file, err := star.Parse("m.star", `
named = gaussian("sources", 0, 1, shape = rows)
observe("y", mean = named + gaussian("state", 0, 1, shape = rows, purpose = "sources"), sd = 1)`)
	if err != nil {
		t.Fatal(err)
	}
	m, err := file.Model(table.FromRows([]string{"y"}, []float64{1, 2}), star.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := m.Graph.Serving(model.AsSources).Name; got != "state" || m.Graph.Serving(model.AsSignal) != nil {
		t.Errorf("the sources are %q", got)
	}
}
