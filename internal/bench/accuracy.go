package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/models/simulate"
	"example.com/ensemble/vb"
)

// separation is how well, and how quickly, a problem's sources were found.
type separation struct{ snr, seconds float64 }

func separate(name string, p simulate.Problem, s models.Settings) (separation, error) {
	s.Sources = len(p.Sources.Columns)
	began := time.Now()
	fit, err := models.Fit(context.Background(), name, p.Data, s, vb.Options{})
	seconds := time.Since(began).Seconds()
	if err != nil {
		return separation{}, err
	}
	sources, err := fit.Marginals("sources")
	if err != nil {
		return separation{}, err
	}
	snr, err := simulate.SNR(p.Sources, table.FromRows(fit.Graph.Var("sources").ElementNames(), sources[0].Mean))
	return separation{snr, seconds}, err
}

func (b bench) numpyro(p simulate.Problem) (separation, error) {
	out := filepath.Join(b.scratch, "sources.csv")
	seconds, err := b.peer(b.python, "numpyro_nfa.py", p.Data, "DATA", strconv.Itoa(len(p.Sources.Columns)), "30", out)
	if err != nil || seconds == 0 {
		return separation{}, err
	}
	found, err := table.Load(out, table.Options{})
	if err != nil {
		return separation{}, err
	}
	snr, err := simulate.SNR(p.Sources, found)
	return separation{snr, seconds}, err
}

// accuracy gives the SNR of the default fits over ten seeds.
func (b bench) accuracy(first uint64) error {
	header("Problem", "Model", "Mean SNR, dB", "Lowest", "Mean time, s")
	for _, c := range []struct{ kind, model, activation string }{
		{"mild", "nifa", ""}, {"hard", "nifa", ""}, {"mild", "nifa", "tanh"}, {"hard", "nifa", "tanh"}, {"pnl", "pnl", ""},
	} {
		var snrs, times []float64
		for seed := first; seed < first+10; seed++ {
			p, err := simulate.Make(c.kind, seed, 1000)
			if err != nil {
				return err
			}
			result, err := separate(c.model, p, models.Settings{Activation: c.activation})
			if err != nil {
				return err
			}
			snrs, times = append(snrs, result.snr), append(times, result.seconds)
		}
		fmt.Printf("| %s | %s %s | %.2f | %.1f | %.2g |\n", c.kind, c.model, c.activation, stat.Mean(snrs, nil), slices.Min(snrs), stat.Mean(times, nil))
	}
	return nil
}

// mixings gives the SNR of the default nifa and of NumPyro on networks of other kinds and sizes, over two seeds.
func (b bench) mixings(first uint64) error {
	header("Units", "Weight sd", "Sources-hidden-channels", "SNR, dB", "NumPyro, dB")
	for _, m := range []simulate.Mixture{
		{Activation: "tanh", WeightSD: 0.5, Sources: 8, Hidden: 30, Channels: 20},
		{Activation: "tanh", WeightSD: 1, Sources: 4, Hidden: 15, Channels: 10},
		{Activation: "asinh", WeightSD: 1, Sources: 12, Hidden: 40, Channels: 32},
		{Activation: "softplus", WeightSD: 1, Sources: 8, Hidden: 30, Channels: 20},
		{Activation: "linear", WeightSD: 1, Sources: 6, Hidden: 20, Channels: 16},
		{Activation: "sin", WeightSD: 0.4, Sources: 4, Hidden: 15, Channels: 10},
	} {
		m.BiasSD, m.NoiseSD = 1, 0.1
		var ours, theirs []float64
		for seed := first; seed < first+2; seed++ {
			p, err := m.Make(seed, 1000)
			if err != nil {
				return err
			}
			own, err := separate("nifa", p, models.Settings{})
			if err != nil {
				return err
			}
			peer, err := b.numpyro(p)
			if err != nil {
				return err
			}
			ours, theirs = append(ours, own.snr), append(theirs, peer.snr)
		}
		fmt.Printf("| %s | %g | %d-%d-%d | %.1f | %.1f |\n", m.Activation, m.WeightSD, m.Sources, m.Hidden, m.Channels, stat.Mean(ours, nil), stat.Mean(theirs, nil))
	}
	return nil
}
