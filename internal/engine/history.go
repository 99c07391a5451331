package engine

import (
	"slices"

	"example.com/ensemble/internal/simd"
)

const (
	mostPairs, fewestPairs = 20, 4
	historyBudget          = 512 << 20 // bytes
)

// history holds the latest steps s of the means and the changes y of the gradient, for L-BFGS in its Gram-matrix
// form: the recursion runs on inner products alone, so a sweep needs two reductions however many pairs there are.
//
// The pairs live in a ring of slots, one of which is spare and takes the pair that is on trial.
type history struct {
	Slots int
	Order []int // the slots in use, oldest first
	Spare int
	Used  int       // the slots that have ever been written
	Gram  []float64 // s_i . y_j, for i no later than j
	Scale float64   // the first guess of the inverse Hessian is Scale Sigma
	S, Y  []float32 `json:"-"` // by segment, then by slot

	onGradient []float64 // s_i . the current gradient
	forS, forY []float64 // the coefficients of the direction
}

func historySlots(unknowns float64, method Method) int {
	if method == Newton {
		return 1
	}
	return min(max(int(historyBudget/8/(unknowns+1)), fewestPairs+1), mostPairs+1)
}

func newHistory(l layout, slots int) *history {
	return &history{
		Slots: slots, Used: 1, Scale: 1, Order: make([]int, 0, slots), Gram: make([]float64, slots*slots),
		S: make([]float32, slots*l.len()), Y: make([]float32, slots*l.len()),
		onGradient: make([]float64, slots), forS: make([]float64, slots), forY: make([]float64, slots),
	}
}

func (h *history) forget() { h.Order, h.Spare, h.Used = h.Order[:0], 0, 1 }

// segment returns the used slots of one segment of S or Y.
func (h *history) segment(pairs []float32, l layout, segment int) []float32 {
	from, to := l.bounds(segment)
	return pairs[from*h.Slots:][:(to-from)*h.Used]
}

// trialSums is the number of sums that record adds to.
func (h *history) trialSums() int { return h.Slots + 1 }

// record stores one segment of the pair on trial. It adds to sums each s . (the trial's gradient), and in the last
// place the new s . (the current gradient).
func (h *history) record(path simd.Path, l layout, segment int, mean, trialMean, gradient, trialGradient, sums []float64) {
	n := len(mean)
	if n == 0 {
		return
	}
	steps := h.segment(h.S, l, segment)
	step := steps[h.Spare*n:][:n]
	path.Difference(step, trialMean, mean)
	path.Difference(h.segment(h.Y, l, segment)[h.Spare*n:][:n], trialGradient, gradient)
	path.Dots(steps, trialGradient, sums[:h.Used])
	path.Dots(step, gradient, sums[h.Slots:h.Slots+1])
}

// accept keeps the pair on trial if it has positive curvature s . y, which it returns.
func (h *history) accept(sums []float64) (curvature float64) {
	latest := h.Spare
	h.onGradient[latest] = sums[h.Slots]
	for i := range h.Used {
		h.Gram[i*h.Slots+latest], h.onGradient[i] = sums[i]-h.onGradient[i], sums[i]
	}
	curvature = h.Gram[latest*h.Slots+latest]
	if h.Slots == 1 || !(curvature > -1e-6*sums[h.Slots] && curvature > 0) {
		return 0
	}
	h.Order = append(h.Order, latest)
	if h.Used < h.Slots {
		h.Spare = h.Used
		h.Used++
	} else {
		h.Spare = h.Order[0]
		h.Order = slices.Delete(h.Order, 0, 1)
	}
	return curvature
}

// firstLoop finds the coefficients of q = gradient + sum of forY y.
func (h *history) firstLoop() {
	clear(h.forY)
	for n, i := range slices.Backward(h.Order) {
		along := h.onGradient[i]
		for _, j := range h.Order[n+1:] {
			along += h.forY[j] * h.Gram[i*h.Slots+j]
		}
		h.forY[i] = -along / h.Gram[i*h.Slots+i]
	}
}

// secondLoop is given each y . Sigma q, and finds the coefficients of direction = Scale (Sigma q + sum of forS s).
func (h *history) secondLoop(onNewton []float64) {
	clear(h.forS)
	for n, i := range h.Order {
		along := onNewton[i]
		for _, j := range h.Order[:n] {
			along += h.forS[j] * h.Gram[j*h.Slots+i]
		}
		h.forS[i] = -h.forY[i]/h.Scale - along/h.Gram[i*h.Slots+i]
	}
}

// combine adds the pairs' segment, times the coefficients, to x.
func (h *history) combine(path simd.Path, pairs []float32, coefficients []float64, l layout, segment int, x []float64) {
	if len(h.Order) > 0 && len(x) > 0 {
		path.Combine(h.segment(pairs, l, segment), coefficients[:h.Used], x)
	}
}
