package infer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/internal/fits"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// LeastRate is the lowest rate of false alarms for which a threshold is found.
const LeastRate = 1e-5

// tailRows is the number of rows that should lie above a threshold that is set from a sample.
const tailRows = 10

// Threshold says when a row raises an alarm. The cost catches a fault that is spread over the channels. A fault in
// one channel of many can be lost in that sum, so each share is watched too.
type Threshold struct {
	// Cost is the most that [Scores.Cost] + [Scores.Allowance] may be.
	Cost float64
	// Share is the most that any channel's share may be.
	Share float64
}

// Calibrate returns the threshold at which normal rows raise an alarm at the given rate.
//
// It is set on the calibration rows, which should be normal ones that the fit did not see. If there are none, each
// fifth of the training rows is scored in turn by the fit learned again without it. If those are too few for the
// rate, the threshold is set on a sample from the model, but not below any of them.
func Calibrate(ctx context.Context, fit *vb.Fit, calibration *table.Table, rate float64, o Options) (Threshold, error) {
	if err := fits.Variational(fit); err != nil {
		return Threshold{}, err
	}
	if !(rate >= LeastRate && rate < 1) {
		return Threshold{}, fmt.Errorf("the rate of false alarms must be at least %v and below 1, not %v", LeastRate, rate)
	}
	if calibration != nil {
		found, err := levels(ctx, fit, calibration, o)
		if err == nil && allowed(found, rate) == 0 {
			err = fmt.Errorf("a rate of %v needs at least %.0f calibration rows with values, and there are %d", rate, math.Ceil(1/rate-1), len(found))
		}
		if err != nil {
			return Threshold{}, err
		}
		return reachedBy(found, allowed(found, rate)), nil
	}
	found, err := heldOutLevels(ctx, fit, int(tailRows/rate), o)
	if err != nil {
		return Threshold{}, err
	}
	if n := allowed(found, rate); n > 0 {
		return reachedBy(found, n), nil
	}
	sample, err := Sample(ctx, fit, int(tailRows/rate), o.Options)
	if err != nil {
		return Threshold{}, err
	}
	t, err := Calibrate(ctx, fit, sample, rate, o)
	for _, level := range found {
		t = Threshold{max(t.Cost, level.Cost), max(t.Share, level.Share)}
	}
	return t, err
}

// allowed is the number of the levels that may reach a threshold. If k of n do, a further one exceeds it with the
// probability k / (n + 1).
func allowed(levels []Threshold, rate float64) int { return int(float64(len(levels)+1)*rate + 1e-9) }

// reachedBy is the threshold that at most n of the levels reach. Its two parts take the highest ones in turn.
func reachedBy(levels []Threshold, n int) Threshold {
	descending := func(part func(Threshold) float64) []int {
		return slices.SortedStableFunc(slices.Values(span(0, len(levels))), func(a, b int) int { return cmp.Compare(part(levels[b]), part(levels[a])) })
	}
	byCost, byShare := descending(func(t Threshold) float64 { return t.Cost }), descending(func(t Threshold) float64 { return t.Share })
	t, reached := Threshold{math.Inf(1), math.Inf(1)}, map[int]bool{}
	for rank := range levels {
		if reached[byCost[rank]] = true; len(reached) > n {
			break
		}
		t.Cost = levels[byCost[rank]].Cost
		if reached[byShare[rank]] = true; len(reached) > n {
			break
		}
		t.Share = levels[byShare[rank]].Share
	}
	return t
}

// levels scores data, and returns for each row that has a value the lowest threshold that it does not exceed.
func levels(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (found []Threshold, err error) {
	s, err := Score(ctx, fit, data, o)
	for row := range s.Cost {
		if slices.ContainsFunc(s.Shares, func(c table.Column) bool { return c.Values[row] != 0 }) {
			found = append(found, Threshold{s.Cost[row] + s.Allowance[row], s.largestShare(row)})
		}
	}
	return found, err
}

// heldOutLevels returns the levels of training rows, of about wanted or more if there are so many, as they would be
// had the fit not seen them. The folds are runs of rows, since neighbours in a record tend to be alike.
func heldOutLevels(ctx context.Context, fit *vb.Fit, wanted int, o Options) (found []Threshold, err error) {
	rows, delays := fit.Data.Rows(), fit.Graph.HasDelays()
	if !favoursOwnRows(fit) || rows < 2*folds {
		kept := span(0, min(rows, max(wanted, manyRows)))
		for i := 0; i < len(kept) && !delays; i++ {
			kept[i] = i * rows / len(kept)
		}
		return levels(ctx, fit, fit.Data.Take(kept), o)
	}
	for fold := range folds {
		if delays && fold > 0 && fold < folds-1 {
			continue // taking it out would join rows that are far apart
		}
		from, to := fold*rows/folds, (fold+1)*rows/folds
		without, err := relearn(ctx, fit, slices.Concat(span(0, from), span(to, rows)), foldSweeps, o)
		if err != nil {
			return nil, err
		}
		more, err := levels(ctx, without, fit.Data.Slice(from, to), o)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}
