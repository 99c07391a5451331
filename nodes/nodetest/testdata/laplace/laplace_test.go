package laplace

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/nodes/nodetest"
	"example.com/ensemble/vb"
)

func TestConformance(t *testing.T) {
	nodetest.Check{Inputs: []model.Shape{model.Rows(2), model.Global()}}.
		Distribution(t, func(in ...*model.Var) model.Law { return Law(in[0], in[1]) })
}

func TestLearnsSavesAndLoads(t *testing.T) {
	rng, values := rand.New(rand.NewPCG(1, 2)), make([]float64, 2000)
	for i := range values {
		values[i] = 3 + 2*(rng.ExpFloat64()-rng.ExpFloat64())
	}
	data := table.FromRows([]string{"y"}, values)
	g := model.New(data)
	vague := nodes.Gaussian(g.Const(0), g.SD(10))
	g.Observe("y", Law(g.Latent("centre", vague), g.Latent("width", vague)))
	f, err := vb.Learn(t.Context(), g, data, vb.Options{})
	path := filepath.Join(t.TempDir(), "laplace.fit")
	if err == nil {
		err = f.Save(path)
	}
	if err == nil {
		f, err = vb.Open(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	found, err := f.Marginals("centre", "width")
	if err != nil || !f.Converged {
		t.Fatal(err, f.Converged)
	}
	for i, truth := range []float64{3, math.Ln2} {
		if m := found[i]; math.Abs(m.Mean[0]-truth) > 3*min(m.SD[0], 0.06) {
			t.Errorf("got %v, want %v", m, truth)
		}
	}
}
