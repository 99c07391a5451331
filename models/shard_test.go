package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/localpeers"
	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
	"example.com/ensemble/vb"
)

// sharedFile writes five channels of two sources, and a column of labels in ten runs. With holes, only the rows of
// one rank in three have any.
func sharedFile(t *testing.T, rows int, holes bool) string {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, uint64(rows)))
	var values []float64
	var labels []string
	for row := range rows {
		a, b := math.Sin(float64(row)/7), rng.ExpFloat64()
		for j := range 5 {
			values = append(values, 10+math.Tanh(a+0.2*float64(j-2)*b)+float64(j)*b/4+0.1*rng.NormFloat64())
		}
		if holes && row%30 == 1 {
			values[len(values)-2] = math.NaN()
		}
		labels = append(labels, fmt.Sprint("run", 10*row/rows))
	}
	data := table.FromRows([]string{"a", "b", "c", "d", "e"}, values)
	data.Columns = append(data.Columns, table.Column{Name: "run", Text: labels})
	path := filepath.Join(t.TempDir(), "data.csv")
	if err := table.Save(path, data); err != nil {
		t.Fatal(err)
	}
	return path
}

type learner func(ctx context.Context, data *table.Table, o vb.Options) (*vb.Fit, error)

func stockLearning(name string, s Settings) learner {
	return func(ctx context.Context, data *table.Table, o vb.Options) (*vb.Fit, error) {
		return Fit(ctx, name, data, s, o)
	}
}

// onRanks learns on that many ranks, checks that they end alike, and returns the fit that they save.
func onRanks(t *testing.T, ranks int, path, sequence string, learn learner, o vb.Options) *vb.Fit {
	t.Helper()
	out := filepath.Join(t.TempDir(), "shared.fit")
	o.Threads = 1
	err := localpeers.Run(ranks, func(p table.Peers) error {
		data, err := table.LoadShard(path, table.Options{}, sequence, p)
		if err != nil {
			return err
		}
		if ranks == 1 {
			data.Shard = nil
		}
		fit, err := learn(t.Context(), data, o)
		if err != nil {
			return err
		}
		state := slices.Clone(fit.Trace)
		for _, b := range fit.Posterior {
			if !b.PerRow {
				state = slices.Concat(state, b.Mean, b.Precision)
			}
		}
		if !slices.Equal(frame.Exchange(p, state)[0], state) {
			t.Errorf("rank %d has other global latents than rank 0", p.Rank())
		}
		return fit.Save(out)
	})
	if err != nil {
		t.Fatal(err)
	}
	fit, err := vb.Open(out)
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func walkLearning(ctx context.Context, data *table.Table, o vb.Options) (*vb.Fit, error) {
	g := model.New(data)
	g.Sequence = "run"
	scale := func(name string) *model.Var { return g.Latent(name, nodes.Gaussian(g.Const(0), g.SD(3))) }
	level := g.Latent("level", nodes.Gaussian(nodes.Delay(g.Ref("level"), 1), scale("step")), model.Rows())
	g.Observe("a", nodes.Gaussian(level, scale("noise")))
	return vb.Learn(ctx, g, data, o)
}

func TestRanksMatchOneProcess(t *testing.T) {
	twenty := vb.Options{Sweeps: 20, Tolerance: vb.Never}
	series := Settings{Sources: 2, Hidden: 4, Sequence: "run"}
	network := Settings{Sources: 2, Hidden: 5, Activation: "tanh"}
	for _, c := range []struct {
		name     string
		rows     int
		holes    bool
		sequence string
		learn    learner
		o        vb.Options
		within   float64 // nats for each value
	}{
		{"nifa", 4000, true, "", stockLearning("nifa", network), twenty, 1e-9},
		{"nifa to the end", 300, false, "", stockLearning("nifa", network), vb.Options{}, 1e-2},
		{"ifa by a larger sample", 26_000, false, "", stockLearning("ifa", Settings{Sources: 2}), vb.Options{Tolerance: 1e-4}, 1e-6},
		{"fa", 3500, false, "", stockLearning("fa", Settings{Sources: 2}), vb.Options{}, 1e-6},
		{"fa of any size", 3500, true, "run", stockLearning("fa", Settings{}), vb.Options{Tolerance: 1e-4}, 1e-6},
		{"mixture", 600, true, "", stockLearning("mixture", Settings{Components: 3}), twenty, 1e-9},
		{"regression", 600, true, "", stockLearning("regression", Settings{Target: "a"}), twenty, 1e-9},
		{"regression to the end", 600, false, "", stockLearning("regression", Settings{Target: "a"}), vb.Options{}, 1e-9},
		{"lds", 600, true, "run", stockLearning("lds", Settings{Sources: 2, Sequence: "run"}), twenty, 1e-9},
		{"long lds", 8100, false, "run", stockLearning("lds", Settings{Sources: 1, Sequence: "run"}), vb.Options{Tolerance: 3e-3}, 1e-6},
		{"ndfa", 300, false, "run", stockLearning("ndfa", series), vb.Options{Sweeps: 40, Tolerance: vb.Never}, 1e-9},
		{"ndfa to the end", 300, false, "run", stockLearning("ndfa", series), vb.Options{Tolerance: 1e-3}, 1e-6},
		{"random walk", 600, false, "run", walkLearning, twenty, 1e-9},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := sharedFile(t, c.rows, c.holes)
			one, three := onRanks(t, 1, path, "", c.learn, c.o), onRanks(t, 3, path, c.sequence, c.learn, c.o)
			if !(math.Abs(three.Cost-one.Cost) <= c.within*float64(5*c.rows)) || one.Converged != three.Converged {
				t.Errorf("three ranks reach %v in %d sweeps, and one %v in %d", three.Cost, three.Sweeps(), one.Cost, one.Sweeps())
			}
			if one.Response != nil && !floats.EqualApprox(one.Response.Covariance, three.Response.Covariance, 1e-3) {
				t.Error("the error bars differ")
			}
			checkWhole(t, three, one.Data)
		})
	}
}

// checkWhole checks that a fit has all the rows, each with its own posterior.
func checkWhole(t *testing.T, fit *vb.Fit, data *table.Table) {
	t.Helper()
	e, err := fits.Restore(fit, vb.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if cost, err := e.Evaluate(); err != nil || math.Abs(cost-fit.Cost) > 1e-7*math.Abs(cost) || !fits.LearnedFrom(fit, data) {
		t.Errorf("the saved fit of %d rows has cost %v (%v), and says %v", fit.Data.Rows(), cost, err, fit.Cost)
	}
}

func TestRanksStopTogetherAndOthersResume(t *testing.T) {
	path, out := sharedFile(t, 3500, false), filepath.Join(t.TempDir(), "checkpoint.fit")
	settings := Settings{Sources: 2}
	err := localpeers.Run(2, func(p table.Peers) error {
		own, cancel := context.WithCancel(t.Context())
		defer cancel()
		ctx, peers := frame.Together(own, p)
		data, err := table.LoadShard(path, table.Options{}, "", peers)
		if err != nil {
			return err
		}
		// Only rank 1 is told to stop, and only its clock ever asks for a checkpoint.
		o := vb.Options{Threads: 1, CheckpointEvery: []time.Duration{time.Hour, 1}[p.Rank()], Checkpoint: func(f *vb.Fit) error {
			if p.Rank() == 1 {
				cancel()
			}
			return f.Save(out)
		}}
		if fit, err := Fit(ctx, "ifa", data, settings, o); fit == nil || !errors.Is(err, context.Canceled) {
			return fmt.Errorf("rank %d was not interrupted: %w", p.Rank(), err)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	straight := onRanks(t, 1, path, "", stockLearning("ifa", settings), vb.Options{})
	for _, ranks := range []int{1, 3} {
		fit := onRanks(t, ranks, path, "", func(ctx context.Context, data *table.Table, o vb.Options) (*vb.Fit, error) {
			saved, err := vb.OpenShare(out, data)
			if err != nil || !fits.LearnedFrom(saved, data) {
				return nil, fmt.Errorf("the checkpoint does not hold the rank's rows: %w", err)
			}
			return Resume(ctx, saved, o)
		}, vb.Options{})
		if !fit.Converged || math.Abs(fit.Cost-straight.Cost) > 2 {
			t.Errorf("%d ranks resume to %v, and one run reaches %v", ranks, fit.Cost, straight.Cost)
		}
	}
}

func TestLongTableIsSavedAsASampleUntilItsLastStage(t *testing.T) {
	data, err := table.Load(sharedFile(t, longRows+1, false), table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := vb.Options{Tolerance: 1e-4, CheckpointEvery: 1, Checkpoint: func(*vb.Fit) error { cancel(); return nil }}
	early, err := Fit(ctx, "ifa", data, Settings{Sources: 2}, o)
	if !errors.Is(err, context.Canceled) || early.Data.Rows() > longRows/4 {
		t.Fatalf("got a fit of %d rows, with %v", early.Data.Rows(), err)
	}
	o.Checkpoint = nil
	fit, errResume := Resume(t.Context(), early, o, WithData(data))
	straight, err := Fit(t.Context(), "ifa", data, Settings{Sources: 2}, o)
	if err := errors.Join(errResume, err); err != nil {
		t.Fatal(err)
	}
	if !fit.Converged || fit.Cost != straight.Cost {
		t.Errorf("the sample's fit goes on to a cost of %v, and one run reaches %v", fit.Cost, straight.Cost)
	}
	checkWhole(t, fit, data)
}

func TestDelaysNeedSequencesToBeShared(t *testing.T) {
	path := sharedFile(t, 100, false)
	err := localpeers.Run(2, func(p table.Peers) error {
		data, err := table.LoadShard(path, table.Options{}, "", p)
		if err == nil {
			g := model.New(data)
			g.Observe("a", nodes.Gaussian(nodes.Delay(g.Ref("a"), 1), g.SD(1)))
			_, err = vb.Learn(t.Context(), g, data, vb.Options{})
		}
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "name the sequence column") {
		t.Errorf("got %v", err)
	}
}
