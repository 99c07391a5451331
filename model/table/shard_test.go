package table_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/internal/localpeers"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
)

// runs writes a file of sequences of the given lengths.
func runs(t *testing.T, lengths ...int) string {
	t.Helper()
	lines := []string{"run,x"}
	for run, length := range lengths {
		for range length {
			lines = append(lines, fmt.Sprintf("%d,%v", run, 1e6+math.Sin(float64(len(lines)))))
		}
	}
	path := filepath.Join(t.TempDir(), "runs.csv")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestShardsMakeUpTheTable(t *testing.T) {
	path, o := runs(t, 50, 7, 40, 3, 100), table.Options{Labels: []string{"run"}}
	whole, err := table.Load(path, o)
	if err != nil {
		t.Fatal(err)
	}
	sample, _ := whole.Sample(30)
	mean, sd, _ := whole.Moments(whole.Columns[1].Values)
	for sequence, lengths := range map[string][]int{"": {67, 67, 66}, "run": {57, 43, 100}} {
		err := localpeers.Run(3, func(p table.Peers) error {
			shard, err := table.LoadShard(path, o, sequence, p)
			if err != nil {
				return err
			}
			x := shard.Columns[1].Values
			own, _ := shard.Sample(30)
			if shard.Rows() != lengths[p.Rank()] || !reflect.DeepEqual(shard.Whole(), whole) || !reflect.DeepEqual(own.Whole(), sample) {
				t.Errorf("by %q, rank %d: its %d rows do not make up the table or its sample", sequence, p.Rank(), shard.Rows())
			}
			if m, s, seen := shard.Moments(x); seen != 200 || math.Abs(m-mean) > 1e-8 || math.Abs(s-sd) > 1e-8 {
				t.Errorf("moments %v, %v of %d values, want %v, %v", m, s, seen, mean, sd)
			}
			// Rows this wide arrive in several stretches.
			widen := func(values []float64) (wide []float64) {
				for _, value := range values {
					wide = append(wide, slices.Repeat([]float64{value}, 3000)...)
				}
				return wide
			}
			var got []float64
			frame.Funnel(shard, widen(x), func(values []float64) { got = append(got, values...) })
			if slices.Equal(got, widen(whole.Columns[1].Values)) != (p.Rank() == 0) {
				t.Errorf("rank %d was handed %d values", p.Rank(), len(got))
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestTablesThatCannotBeShared(t *testing.T) {
	for _, c := range []struct{ path, sequence, want string }{
		{runs(t, 5, 5), "run", "has only 2 for 3 processes"},
		{runs(t, 2), "", "3 processes cannot share 2 rows"},
		{"-", "", "standard input"},
	} {
		err := localpeers.Run(3, func(p table.Peers) error {
			_, err := table.LoadShard(c.path, table.Options{}, c.sequence, p)
			return err
		})
		if err == nil || strings.Count(err.Error(), c.want) != 3 {
			t.Errorf("got %v, want %q from each", err, c.want)
		}
	}
}

func TestContextsEndTogether(t *testing.T) {
	err := localpeers.Run(3, func(p table.Peers) error {
		own, cancel := context.WithCancel(t.Context())
		defer cancel()
		ctx, peers := frame.Together(own, p)
		sums := 0
		for ; ctx.Err() == nil; sums++ {
			if p.Rank() == 1 && sums == 4 {
				cancel()
			}
			x := []float64{1, float64(p.Rank())}
			if peers.Sum(x); !slices.Equal(x, []float64{3, 3}) {
				t.Errorf("the sum is %v", x)
			}
		}
		if sums != 5 {
			return fmt.Errorf("rank %d stopped after %d sums", p.Rank(), sums)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestWholeKeepsSpellings(t *testing.T) {
	want := []string{"1", "01", "1.10", "1.1", "12345678901234567890", "12345678901234567891", "7"}
	path := filepath.Join(t.TempDir(), "codes.csv")
	if err := os.WriteFile(path, []byte("g\n"+strings.Join(want, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	err := localpeers.Run(3, func(p table.Peers) error {
		shard, err := table.LoadShard(path, table.Options{}, "", p)
		if err != nil {
			return err
		}
		if got := shard.Whole().Columns[0].AsLabels().Text; !slices.Equal(got, want) {
			t.Error(got)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
