package main

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models/simulate"
)

// result is the accuracy of one fit in dB, and the CPU time of the process that learned it.
type result struct{ SNR, Seconds float64 }

// build is a binary of ensemble, with its results so far.
type build struct {
	binary  string
	results map[string]*result
}

// measure fits a problem and scores the fit. A build without a binary gives its saved result, or nil.
func (b build) measure(p problem, seed uint64, folder string) (*result, error) {
	key := fmt.Sprint(p.name, "/", seed)
	if b.binary == "" {
		return b.results[key], nil
	}
	simulated, err := p.simulate(seed)
	if err != nil {
		return nil, err
	}
	t := p.task(simulated)
	path := func(name string) string { return filepath.Join(folder, name) }
	err = errors.Join(table.Save(path("train.csv"), t.train), table.Save(path("all.csv"), simulated.Data))
	if err != nil {
		return nil, err
	}
	files := strings.NewReplacer("FIT", path("model.fit"), "TRAIN", path("train.csv"), "ALL", path("all.csv"),
		"OUT", path("out.csv"))
	model, _, _ := strings.Cut(p.name, "/")
	seconds, err := b.run("fit "+model+" TRAIN --threads 1 --out FIT "+p.flags, files)
	if err != nil {
		return nil, err
	}
	if _, err := b.run(t.command+" --out OUT", files); err != nil {
		return nil, err
	}
	estimate, err := table.Load(path("out.csv"), table.Options{})
	if err != nil {
		return nil, err
	}
	snr, err := t.score(t.truth, estimate)
	b.results[key] = &result{snr, seconds}
	return b.results[key], err
}

// run returns the CPU seconds of a command line, in which words in capitals stand for files.
func (b build) run(line string, files *strings.Replacer) (float64, error) {
	arguments := strings.Fields(line)
	for i, word := range arguments {
		arguments[i] = files.Replace(word)
	}
	command := exec.Command(b.binary, arguments...)
	if printed, err := command.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%s %s: %w\n%s", b.binary, line, err, printed)
	}
	return (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), nil
}

// task is what a model learns from, and the command whose output is then scored against the truth.
type task struct {
	train, truth *table.Table
	command      string
	score        func(truth, estimate *table.Table) (float64, error)
}

func separation(p simulate.Problem) task {
	return task{p.Data, p.Sources, "export FIT sources", simulate.SNR}
}

// clustering scores the memberships against sources that mark each row's cluster.
func clustering(p simulate.Problem) task {
	return task{p.Data, p.Sources, "export FIT membership", simulate.SNR}
}

// filling hides every eleventh cell.
func filling(p simulate.Problem) task {
	hidden := func(row, column int) bool { return (row*len(p.Data.Columns)+column)%11 == 0 }
	seen := func(row, column int) bool { return !hidden(row, column) }
	return task{cells(p.Data, 0, seen), cells(p.Data, 0, hidden), "impute FIT TRAIN --threads 1", predictionSNR}
}

// forecasting learns all but the last 300 rows, and forecasts each of those from ten rows before it.
func forecasting(p simulate.Problem) task {
	learned := p.Data.Rows() - 300
	truth := cells(p.Data, 10, func(row, _ int) bool { return row >= learned })
	command := "forecast FIT ALL --rolling --horizon 10 --paths 32 --threads 1"
	return task{p.Data.Slice(0, learned), truth, command, predictionSNR}
}

// predicting learns the first half of the rows, and predicts the first column in the second half.
func predicting(p simulate.Problem) task {
	learned := p.Data.Rows() / 2
	truth := cells(&table.Table{Columns: p.Data.Columns[:1]}, 0, func(row, _ int) bool { return row >= learned })
	return task{p.Data.Slice(0, learned), truth, "predict FIT ALL", predictionSNR}
}

// cells copies the chosen cells of a table, that many rows up. The rest are holes.
func cells(data *table.Table, up int, chosen func(row, column int) bool) *table.Table {
	var values []float64
	for row := up; row < data.Rows()+up; row++ {
		for j, c := range data.Columns {
			if row < data.Rows() && chosen(row, j) {
				values = append(values, c.Values[row])
			} else {
				values = append(values, math.NaN())
			}
		}
	}
	return table.FromRows(data.NumericNames(), values)
}

// predictionSNR is the ratio, in dB, of the truth's variance to the mean squared error, over the cells that it has.
func predictionSNR(truth, estimate *table.Table) (float64, error) {
	var signal, noise float64
	for _, c := range truth.Columns {
		found, err := estimate.Column(c.Name)
		if err != nil {
			return 0, err
		}
		_, sd, _ := truth.Moments(c.Values)
		for row, x := range c.Values {
			if !math.IsNaN(x) {
				signal += sd * sd
				noise += (x - found.Values[row]) * (x - found.Values[row])
			}
		}
	}
	return 10 * math.Log10(signal/noise), nil
}
