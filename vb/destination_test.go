package vb

import (
	"path/filepath"
	"testing"
)

func TestOnlyAResumedCheckpointIsRenewedInPlace(t *testing.T) {
	fit, _ := smallFile(t)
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
