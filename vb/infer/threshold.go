package infer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// LeastRate is the lowest rate of false alarms for which a threshold is found.
const LeastRate = 1e-5

// tailRows is the number of rows that should lie above a threshold that is set from a sample.
const tailRows = 10

// Threshold returns the level of [Scores.Cost] + [Scores.Holes] that a normal row exceeds at the given rate.
//
// It is set on the calibration rows, which should be normal ones that the fit did not see. If there are none, each
// fifth of the training rows is scored in turn by the fit learned again without it. If those are too few for the
// rate, the threshold is the higher of their highest level and the one set on a sample from the model.
func Threshold(ctx context.Context, fit *vb.Fit, calibration *table.Table, rate float64, o Options) (float64, error) {
	if !(rate >= LeastRate && rate < 1) {
		return 0, fmt.Errorf("the rate of false alarms must be at least %v and below 1, not %v", LeastRate, rate)
	}
	if calibration != nil {
		found, err := levels(ctx, fit, calibration, o)
		if err != nil {
			return 0, err
		}
		threshold, enough := exceeded(found, rate)
		if !enough {
			return 0, fmt.Errorf("a rate of %v needs at least %.0f calibration rows with values, and there are %d", rate, math.Ceil(1/rate-1), len(found))
		}
		return threshold, nil
	}
	found, err := heldOutLevels(ctx, fit, int(tailRows/rate), o)
	if err != nil {
		return 0, err
	}
	threshold, enough := exceeded(found, rate)
	if enough {
		return threshold, nil
	}
	sample, err := Sample(ctx, fit, int(tailRows/rate), o.Options)
	if err != nil {
		return 0, err
	}
	if found, err = levels(ctx, fit, sample, o); err != nil {
		return 0, err
	}
	sampled, _ := exceeded(found, rate)
	return max(threshold, sampled), nil
}

// exceeded is the level that a further one exceeds with at most the given probability: of n, the one of rank
// ceil((n + 1)(1 - rate)). If there are not enough for that it is the highest.
func exceeded(levels []float64, rate float64) (threshold float64, enough bool) {
	if len(levels) == 0 {
		return math.Inf(-1), false
	}
	slices.Sort(levels)
	rank := max(int(math.Ceil(float64(len(levels)+1)*(1-rate)-1e-9)), 1)
	return levels[min(rank, len(levels))-1], rank <= len(levels)
}

// levels scores data, and returns the levels of the rows that have a value.
func levels(ctx context.Context, fit *vb.Fit, data *table.Table, o Options) (found []float64, err error) {
	s, err := Score(ctx, fit, data, o)
	for row := range s.Cost {
		if slices.ContainsFunc(s.Shares, func(c table.Column) bool { return c.Values[row] != 0 }) {
			found = append(found, s.Cost[row]+s.Holes[row])
		}
	}
	return found, err
}

// heldOutLevels returns the levels of training rows, of about wanted or more if there are so many, as they would be
// had the fit not seen them. The folds are runs of rows, since neighbours in a record tend to be alike.
func heldOutLevels(ctx context.Context, fit *vb.Fit, wanted int, o Options) (found []float64, err error) {
	rows, delays := fit.Data.Rows(), hasDelays(fit.Graph)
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
		without, err := relearn(ctx, fit, slices.Concat(span(0, from), span(to, rows)), o)
		if err != nil {
			return nil, err
		}
		more, err := levels(ctx, without, cut(fit.Data, from, to), o)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}
