// Package kalman is the reference against which tests check the engine's time series: a linear model with fixed
// parameters, and its Kalman filter and Rauch-Tung-Striebel smoother in covariance form.
package kalman

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// State is a Gaussian belief.
type State struct {
	Mean       *mat.VecDense
	Covariance *mat.Dense
}

func product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

// Solution holds each row's state given the rows before it, given those and itself, and given all.
type Solution struct {
	Predicted, Filtered, Smoothed []State
	// Costs are -log p of each row given the rows before it.
	Costs []float64
}

func (s State) clone() State { return State{mat.VecDenseCopyOf(s.Mean), mat.DenseCopyOf(s.Covariance)} }

// Solve runs the filter and the smoother over the system's rows.
func (s *System) Solve() Solution {
	var out Solution
	n := States * s.Lag
	now := State{mat.NewVecDense(n, nil), mat.NewDense(n, n, nil)}
	for t, row := range s.Y {
		f, q, drive := s.step(t)
		next := State{mat.NewVecDense(n, nil), product(f, now.Covariance, f.T())}
		next.Mean.MulVec(f, now.Mean)
		next.Mean.AddVec(next.Mean, drive)
		next.Covariance.Add(next.Covariance, q)
		now = next.clone()
		cost := 0.0
		for j, value := range row {
			if math.IsNaN(value) {
				continue
			}
			var gain mat.VecDense
			gain.MulVec(now.Covariance, s.reading(j))
			mean, variance := s.Observe(now, j)
			cost += (math.Log(2*math.Pi*variance) + (value-mean)*(value-mean)/variance) / 2
			now.Mean.AddScaledVec(now.Mean, (value-mean)/variance, &gain)
			now.Covariance.RankOne(now.Covariance, -1/variance, &gain, &gain)
		}
		out.Predicted, out.Filtered = append(out.Predicted, next), append(out.Filtered, now)
		out.Smoothed, out.Costs = append(out.Smoothed, now.clone()), append(out.Costs, cost)
	}
	for t := len(s.Y) - 2; t >= 0; t-- {
		f, _, _ := s.step(t + 1)
		var inverse, spread mat.Dense
		if err := inverse.Inverse(out.Predicted[t+1].Covariance); err != nil {
			panic(err)
		}
		state, later := out.Smoothed[t], out.Smoothed[t+1]
		gain := product(state.Covariance, f.T(), &inverse)
		var shift mat.VecDense
		shift.SubVec(later.Mean, out.Predicted[t+1].Mean)
		spread.Sub(later.Covariance, out.Predicted[t+1].Covariance)
		state.Mean.AddVec(state.Mean, product(gain, &shift).ColView(0))
		state.Covariance.Add(state.Covariance, product(gain, &spread, gain.T()))
	}
	return out
}

// Observe is the mean and variance of a channel, noise included, in a given state.
func (s *System) Observe(state State, channel int) (mean, variance float64) {
	h := s.reading(channel)
	return mat.Dot(h, state.Mean), mat.Inner(h, state.Covariance, h) + noise[channel]*noise[channel]
}
