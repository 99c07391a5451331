package vb

import (
	"path/filepath"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

func TestOnlyAResumedCheckpointIsRenewedInPlace(t *testing.T) {
	data := table.FromRows([]string{"y"}, []float64{1, 2})
	g := model.New(data)
	g.Observe("y", nodes.Gaussian(g.Latent("mean", nodes.Gaussian(g.Const(0), g.SD(3))), g.SD(1)))
	fit, err := Learn(t.Context(), g, data, Options{})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "a.fit")
	expect := func(resumed, unfinished string) *Destination {
		t.Helper()
		d, err := NewDestination(path, resumed)
		if err != nil || d.Unfinished != unfinished {
			t.Fatalf("resuming %q gives %+v, %v; want checkpoints in %s", resumed, d, err, unfinished)
		}
		return d
	}
	if err := expect("", path).Checkpoint(fit); err != nil {
		t.Fatal(err)
	}
	expect("", path+".checkpoint")
	if err := expect(path, path).Finish(fit); err != nil {
		t.Fatal(err)
	}
	expect(path, path+".checkpoint")
}
