package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/simd"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/vb"
)

// sweeps times a whole sweep of nfa against JAX's cost and gradient alone.
func (b bench) sweeps(seed uint64) error {
	header("Sources-hidden-channels", "Rows", "Path", "Sweep, ms", "JAX, ms", "Ratio")
	for _, shape := range []struct{ sources, hidden, channels, rows int }{
		{8, 30, 20, 1000}, {8, 30, 20, 20_000}, {2, 10, 5, 1000}, {7, 23, 13, 3001}, {20, 60, 64, 1000}, {5, 20, 500, 1000},
	} {
		mixing := simulate.Mixture{Sources: shape.sources, Hidden: shape.hidden, Channels: shape.channels, WeightSD: 1, BiasSD: 1, NoiseSD: 0.1}
		p, err := mixing.Make(seed, shape.rows)
		if err != nil {
			return err
		}
		theirs, err := b.peer(b.python, "jax_nifa.py", p.Data, "sweep", "DATA", strconv.Itoa(shape.sources), strconv.Itoa(shape.hidden))
		if err != nil {
			return err
		}
		paths := []simd.Path{simd.Best()}
		if shape.sources == 8 {
			paths = simd.Available()
		}
		for _, path := range paths {
			ours, err := sweepMilliseconds(p, models.Settings{Sources: shape.sources, Hidden: shape.hidden, Activation: "tanh"}, path)
			if err != nil {
				return err
			}
			fmt.Printf("| %d-%d-%d | %d | %v | %.3g | %s |\n", shape.sources, shape.hidden, shape.channels, shape.rows, path, ours, beside(theirs, ours))
		}
	}
	return nil
}

// sweepMilliseconds is the median, over runs of 20 sweeps with a full history, of the mean time of one.
func sweepMilliseconds(p simulate.Problem, s models.Settings, path simd.Path) (float64, error) {
	const run, runs, warmUp = 20, 5, 40
	ctx := context.Background()
	fit, err := models.Fit(ctx, "nfa", p.Data, s, vb.Options{Sweeps: warmUp, Tolerance: vb.Never})
	if err != nil {
		return 0, err
	}
	var times []float64
	last := time.Now()
	e, err := fits.Restore(fits.Afresh(fit), vb.Options{Sweeps: warmUp + run*runs, Tolerance: vb.Never,
		Path: path.String(), Report: func(at vb.Progress) {
			if at.Sweeps%run == 0 {
				times, last = append(times, time.Since(last).Seconds()*1000/run), time.Now()
			}
		}})
	if err != nil {
		return 0, err
	}
	if _, err := e.Run(ctx, engine.Stage{Name: "timed"}); err != nil {
		return 0, err
	}
	return median(times[len(times)-runs:]), nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// fit times the default nifa against NumPyro.
func (b bench) fit(first uint64) error {
	header("mild, seed", "SNR, dB", "NumPyro, dB", "Fit, s", "NumPyro, s", "Ratio")
	return errors.Join(b.separate(first), b.separate(first+1), b.separate(first+2))
}

// separate prints how well, and how quickly, nifa and NumPyro find the sources of one problem.
func (b bench) separate(seed uint64) error {
	p, err := simulate.Make("mild", seed, 1000)
	if err != nil {
		return err
	}
	count := len(p.Sources.Columns)
	began := time.Now()
	fit, err := models.Fit(context.Background(), "nifa", p.Data, models.Settings{Sources: count}, vb.Options{})
	ours := time.Since(began).Seconds()
	if err != nil {
		return err
	}
	sources, err := fit.Marginals("sources")
	if err != nil {
		return err
	}
	snr, err := simulate.SNR(p.Sources, table.FromRows(fit.Graph.Var("sources").ElementNames(), sources[0].Mean))
	if err != nil {
		return err
	}
	out := filepath.Join(b.scratch, "sources.csv")
	theirs, err := b.peer(b.python, "numpyro_nfa.py", p.Data, "DATA", strconv.Itoa(count), "30", out)
	theirSNR := math.NaN()
	if theirs > 0 {
		var found *table.Table
		if found, err = table.Load(out, table.Options{}); err == nil {
			theirSNR, err = simulate.SNR(p.Sources, found)
		}
	}
	fmt.Printf("| %d | %.1f | %.1f | %.3g | %s |\n", seed, snr, theirSNR, ours, beside(theirs, ours))
	return err
}

// linear times fa to convergence against BayesPy.
func (b bench) linear(seed uint64) error {
	header("fa, 20,000 rows, 10 sources: holes", "Fit, s", "BayesPy, s", "Ratio")
	for _, holes := range []float64{0, 0.2} {
		p, err := simulate.Make("mild", seed, 20_000)
		if err != nil {
			return err
		}
		rng := rand.New(rand.NewPCG(seed, 0))
		for _, c := range p.Data.Columns {
			for row := range c.Values {
				if rng.Float64() < holes {
					c.Values[row] = math.NaN()
				}
			}
		}
		began := time.Now()
		fit, err := models.Fit(context.Background(), "fa", p.Data, models.Settings{Sources: 10}, vb.Options{})
		ours := time.Since(began).Seconds()
		if err != nil {
			return err
		}
		if !fit.Converged {
			return fmt.Errorf("fa did not converge in %d sweeps", fit.Sweeps())
		}
		theirs, err := b.peer(b.bayespy, "bayespy_pca.py", p.Data, "DATA", "10")
		if err != nil {
			return err
		}
		fmt.Printf("| %.0f%% | %.3g | %s |\n", 100*holes, ours, beside(theirs, ours))
	}
	return nil
}
