package infer

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// filling is how a fit's holes are filled: the temperature of the blend, and a factor for the sds.
type filling struct{ temperature, widening float64 }

// plainFilling takes the model at its word.
var plainFilling = filling{1, 1}

// temperatures are those that a trial chooses from. A flexible model knows the costs of new rows only roughly.
var temperatures = []float64{1, 4, 16}

const (
	fewestProbes, mostProbes = 500, 3000
	// An absent column has only one probe in every fifth row.
	fewestAbsentProbes = 50
	// A higher temperature wins unless it raises the squared error by this many standard errors. A few rows decide
	// that error, and what the fit still knows of them favours the lower ones.
	clearlyWorse = 2
	// The sds are widened if intervals that should cover 90% of the hidden cells cover less than leastCoverage.
	coverage, coverageZ, leastCoverage = 0.9, 1.6448536269514722, 0.87
)

// probe is a cell that a trial hides.
type probe struct {
	row          int
	column       string
	value, scale float64
}

// tryFilling finds how to fill a fit's holes. It hides cells of every fifth training row, one at a time, and fills
// them by the fit learned again without those rows. If absent columns are named, it hides and fills just those.
func tryFilling(ctx context.Context, fit *vb.Fit, absent []string, o Options) (filling, error) {
	nodes := withRole(fit.Graph, model.Observed)
	names := columnsRead(fit, slices.DeleteFunc(slices.Clone(nodes), isDiscrete))
	fewest := fewestProbes
	if absent != nil {
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(absent, name) })
		fewest = fewestAbsentProbes
	}
	probes := drawProbes(fit, names)
	if len(probes) < fewest || globalLatents(fit) == 0 {
		return plainFilling, nil
	}
	hidden := fit.Data.Take(expr.Table(len(probes), func(i int) int { return probes[i].row }))
	for i, p := range probes {
		cells(hidden, []string{p.column})[0][i] = math.NaN()
		probes[i].row = i // now its place among the hidden rows
	}
	hideColumns(hidden, absent)
	if favoursOwnRows(fit) {
		kept := slices.DeleteFunc(span(0, fit.Data.Rows()), func(row int) bool { return row%folds == 0 })
		var err error
		if fit, err = relearn(ctx, fit, kept, forgettingSweeps(fit), o); err != nil {
			return filling{}, err
		}
	}
	a, err := newAttacher(fit, o)
	if err != nil {
		return filling{}, err
	}
	blends, err := a.blends(ctx, hidden, 0, temperatures...)
	if err != nil {
		return filling{}, err
	}
	best, bestSquares := plainFilling, []float64(nil)
	for _, b := range blends {
		if squares, widening := judge(probes, channelsOf(nodes, b.values)); bestSquares == nil || !isWorse(squares, bestSquares) {
			best, bestSquares = filling{b.temperature, widening}, squares
		}
	}
	return best, nil
}

// forgettingSweeps grows with the fit's own, since a long fit is slow to forget.
func forgettingSweeps(fit *vb.Fit) int { return min(max(fit.Sweeps()/6, foldSweeps), folds*foldSweeps) }

func hideColumns(t *table.Table, names []string) {
	for j, c := range t.Columns {
		if slices.Contains(names, c.Name) {
			t.Columns[j] = holes(c.Name, c.Len())
		}
	}
}

// trySmoothing finds the factor that the sds of absent columns need in a model with delays. It hides those columns in
// the last fifth of the training rows, and fills them by the fit learned again without those rows.
func trySmoothing(ctx context.Context, fit *vb.Fit, absent []string, o Options) (widening float64, err error) {
	rows := fit.Data.Rows()
	from := rows - min(rows/folds, mostProbes)
	hidden := fit.Data.Slice(from, rows)
	nodes := withRole(fit.Graph, model.Observed)
	var probes []probe
	for _, name := range columnsRead(fit, slices.DeleteFunc(slices.Clone(nodes), isDiscrete)) {
		for row, x := range cells(hidden, []string{name})[0] {
			if slices.Contains(absent, name) && !math.IsNaN(x) {
				probes = append(probes, probe{row: row, column: name, value: x, scale: 1})
			}
		}
	}
	if len(probes) < fewestAbsentProbes || globalLatents(fit) == 0 {
		return plainFilling.widening, nil
	}
	hideColumns(hidden, absent)
	if favoursOwnRows(fit) {
		if fit, err = relearn(ctx, fit, span(0, from), forgettingSweeps(fit), o); err != nil {
			return 0, err
		}
	}
	channels, err := cheapestHoles(ctx, fit, hidden, nodes, o)
	if err != nil {
		return 0, err
	}
	_, widening = judge(probes, channels)
	return widening, nil
}

func isWorse(squares, than []float64) bool {
	rise, sd := stat.MeanStdDev(floats.SubTo(make([]float64, len(than)), squares, than), nil)
	return rise > clearlyWorse*stat.StdErr(sd, float64(len(than)))
}

// drawProbes picks cells of the named columns at random from every fifth row.
func drawProbes(fit *vb.Fit, names []string) (probes []probe) {
	for j, values := range cells(fit.Data, names) {
		scale := stat.StdDev(slices.DeleteFunc(slices.Clone(values), math.IsNaN), nil)
		stride := folds * (1 + len(values)*len(names)/(2*folds*mostProbes))
		for row := j * folds % stride; row < len(values); row += stride {
			if !math.IsNaN(values[row]) && scale > 0 {
				probes = append(probes, probe{row, names[j], values[row], scale})
			}
		}
	}
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(probes), func(i, j int) { probes[i], probes[j] = probes[j], probes[i] })
	return probes[:min(len(probes), mostProbes)]
}

// judge gives the probes' squared errors, in their columns' sds, and the factor that their sds need.
func judge(probes []probe, channels map[string]channel) (squares []float64, widening float64) {
	squares, z := make([]float64, len(probes)), make([]float64, len(probes))
	for i, p := range probes {
		c := channels[p.column]
		gap := math.Abs(c.mean[0][p.row] - p.value)
		squares[i], z[i] = gap*gap/(p.scale*p.scale), gap/c.sd[0][p.row]
	}
	if slices.Sort(z); stat.CDF(coverageZ, stat.Empirical, z, nil) >= leastCoverage {
		return squares, 1
	}
	return squares, stat.Quantile(coverage, stat.Empirical, z, nil) / coverageZ
}
