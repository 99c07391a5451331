package models

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ensemble/vb"
)

func TestRanksPutDatedSequencesInOneOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	var rows []string
	level := 0.0
	for hour := range 240 {
		level = 0.9*level + rng.NormFloat64()
		at := time.Date(2025, 6, 1, hour, 0, 0, 0, time.UTC).Format(time.DateTime)
		if hour%9 != 4 {
			rows = append(rows, fmt.Sprintf("%d,%s,r%d,%.3f,%.3f", hour, at, hour/60, level+0.2*rng.NormFloat64(), -level))
		}
	}
	slices.Reverse(rows)
	path := filepath.Join(t.TempDir(), "dated.csv")
	if err := os.WriteFile(path, []byte("n,when,run,a,b\n"+strings.Join(rows, "\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	learn := stockLearning("lds", Settings{Sources: 1, Sequence: "run"})
	o := vb.Options{Sweeps: 20, Tolerance: vb.Never}
	one, three := onRanks(t, 1, path, "run", learn, o), onRanks(t, 3, path, "run", learn, o)
	if math.Abs(one.Cost-three.Cost) > 1e-6*math.Abs(one.Cost) {
		t.Errorf("one process reaches %v, and three %v", one.Cost, three.Cost)
	}
	if one.Data.Rows() <= len(rows) || !slices.Equal(one.Data.Timing.FileRows, three.Data.Timing.FileRows) {
		t.Errorf("one process takes the rows %v, and three %v", one.Data.Timing.FileRows, three.Data.Timing.FileRows)
	}
}
