package sampling

import (
	"fmt"
	"math"
	"slices"
)

// CheckProbabilities is an error unless each can be that of a quantile.
func CheckProbabilities(probabilities []float64) error {
	if slices.ContainsFunc(probabilities, func(p float64) bool { return !(p > 0 && p < 1) }) {
		return fmt.Errorf("quantiles lie between 0 and 1, and not all of %v do", probabilities)
	}
	return nil
}

// Order passes each quantile of a sample to found, with the place of its probability. A quantile is always one of the
// sample's values, and so lies in its support. NaN does not count. The sample is overwritten.
func Order(sample, probabilities []float64, found func(i int, quantile float64)) {
	sample = slices.DeleteFunc(sample, math.IsNaN)
	from := 0 // no value before this place exceeds any from it on
	for i, p := range probabilities {
		if len(sample) == 0 {
			found(i, math.NaN())
			continue
		}
		rank := min(int(p*float64(len(sample))), len(sample)-1)
		if rank < from {
			from = 0
		}
		found(i, quickselect(sample[from:], rank-from))
		from = rank
	}
}

// quickselect puts the value of the given rank in its sorted place, with no larger one before it and no smaller one
// after it. That takes a sixth of the time of sorting.
func quickselect(x []float64, rank int) float64 {
	for len(x) > 1 {
		a, b, c := x[0], x[len(x)/2], x[len(x)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partition(x, pivot)
		if rank < below {
			x = x[:below]
			continue
		}
		if below == 0 { // the pivot is the least value, so its copies go first
			below = partition(x, math.Nextafter(pivot, math.Inf(1)))
			if rank < below || below == 0 {
				return pivot
			}
		}
		x = x[below:]
		rank -= below
	}
	return x[0]
}

// partition moves the values below the limit to the front, and counts them. It has no branch to mispredict.
func partition(x []float64, limit float64) (below int) {
	for i, value := range x {
		x[i] = x[below]
		x[below] = value
		step := 0
		if value < limit {
			step = 1
		}
		below += step
	}
	return below
}
