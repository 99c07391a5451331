package models_test

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

// A fit of any released format must open whole: its posterior gives its saved cost, and it can be learned further.
func TestFitsOfEveryFormatOpen(t *testing.T) {
	for version := 1; version <= vb.FormatVersion; version++ {
		paths, err := filepath.Glob(filepath.Join("..", "testdata", "fits", fmt.Sprintf("v%d-*.fit", version)))
		if err != nil || len(paths) == 0 {
			t.Fatalf("there is no fit of format %d (%v)", version, err)
		}
		for _, path := range paths {
			fit, err := vb.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			e, err := fits.Restore(fit, vb.Options{})
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			if cost, err := e.Evaluate(); err != nil || math.Abs(cost-fit.Cost) > 1e-6*math.Abs(fit.Cost) {
				t.Errorf("%s: its posterior costs %v (%v), and it was saved at %v", path, cost, err, fit.Cost)
			}
			if resumed, err := models.Resume(t.Context(), fit, vb.Options{Sweeps: 5}); err != nil || resumed.Cost > fit.Cost+1e-6*math.Abs(fit.Cost) {
				t.Errorf("%s does not resume: %v", path, err)
			}
		}
	}
}

func TestFormat2KeepsItsReadingTimesAndLabels(t *testing.T) {
	open := func(name string) *vb.Fit {
		fit, err := vb.Open(filepath.Join("..", "testdata", "fits", name))
		if err != nil {
			t.Fatal(err)
		}
		return fit
	}
	dated, grouped := open("v2-lds.fit"), open("v2-groups.fit")
	zone, _ := grouped.Data.Column("zone")
	timing := dated.Data.Timing
	got := fmt.Sprint(dated.Reading().Missing, dated.Reading().Labels, timing.Step, timing.FileRows[6:9], zone.AsLabels().Text[:3])
	if want := "[-200] [date] 86400 [30 -1 29] [01 02 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if old := open("v1-checkpoint.fit"); !old.Interrupted || old.Reading().Missing != nil || old.Data.Timing != nil {
		t.Error("a checkpoint of format 1 is not brought up to date")
	}
}
