package separate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// densityCap keeps the entropy of tied values finite: no density is over this many per standard deviation.
	densityCap = 100
	// tailReach is how far the nodes crowd into the tails, as a share of the extreme value's normal quantile.
	// Too little misses the edge of a bounded source, and too much fits single points.
	tailReach = 0.7
)

// entropyEstimator estimates differential entropy from a smoothed quantile function Q, as H = E[log Q'].
// Unlike a kernel of fixed width, it follows both the sharp edges of a bounded source and the long tails of a spiky one.
// Q is known at nodes, each a triangularly weighted mean of the sorted values around one rank.
type entropyEstimator struct {
	node    []int     // for each rank, the node at or below it
	along   []float64 // for each rank, its share in the node above
	weights []float64 // for each node, the sum of its shares
	masses  []float64 // the probability between each node and the next
}

func newEntropyEstimator(n int) *entropyEstimator {
	e := &entropyEstimator{node: make([]int, n), along: make([]float64, n)}
	gaps := max(4, int(0.8*math.Cbrt(float64(n))+0.5))
	reach := -tailReach * distuv.UnitNormal.Quantile(0.5/float64(n))
	edge := distuv.UnitNormal.CDF(-reach)
	var ranks curve
	for k := range gaps + 1 {
		p := (distuv.UnitNormal.CDF(reach*(2*float64(k)/float64(gaps)-1)) - edge) / (1 - 2*edge)
		ranks.Knots = append(ranks.Knots, math.Round(p*float64(n-1)))
	}
	ranks.Knots = slices.Compact(ranks.Knots)
	e.weights = make([]float64, len(ranks.Knots))
	for rank := range n {
		e.node[rank], e.along[rank] = ranks.locate(float64(rank))
		e.weights[e.node[rank]] += 1 - e.along[rank]
		e.weights[e.node[rank]+1] += e.along[rank]
	}
	e.masses = e.gaps(func(rank int) float64 { return float64(rank) })
	floats.Scale(1/floats.Sum(e.masses), e.masses)
	return e
}

// gaps returns the differences between neighbouring nodes of a function of the rank.
func (e *entropyEstimator) gaps(value func(rank int) float64) []float64 {
	nodes := make([]float64, len(e.weights))
	for rank, k := range e.node {
		v := value(rank)
		nodes[k] += (1 - e.along[rank]) * v
		nodes[k+1] += e.along[rank] * v
	}
	for k := range len(nodes) - 1 {
		nodes[k] = nodes[k+1]/e.weights[k+1] - nodes[k]/e.weights[k]
	}
	return nodes[:len(nodes)-1]
}

// estimate returns the entropy of y, and writes into score the score function -p'(y) / p(y), which is exactly n times
// the entropy's gradient. It sorts order, a permutation of the rows that is quickest when left from the last call.
func (e *entropyEstimator) estimate(y, score []float64, order []int) float64 {
	n := float64(len(y))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(y[a], y[b]) })
	mean, sd := stat.PopMeanStdDev(y, nil)
	var entropy, bySD float64
	pulls := make([]float64, len(e.weights))
	for k, gap := range e.gaps(func(rank int) float64 { return y[order[rank]] }) {
		slope := gap/e.masses[k] + sd/densityCap
		entropy += e.masses[k] * math.Log(slope)
		pulls[k] -= n / slope / e.weights[k]
		pulls[k+1] += n / slope / e.weights[k+1]
		bySD += e.masses[k] / slope / densityCap
	}
	for rank, i := range order {
		k := e.node[rank]
		score[i] = pulls[k] + e.along[rank]*(pulls[k+1]-pulls[k]) + bySD*(y[i]-mean)/sd
	}
	return entropy
}
