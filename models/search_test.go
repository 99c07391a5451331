package models

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"example.com/ensemble/internal/localpeers"
	"example.com/ensemble/model/table"
)

// learningCurves are the costs of five candidates after each of three rounds. The one that would end cheapest is
// dropped first, and the winner leads only at the end.
var learningCurves = [][]float64{{5, 4, 3}, {9, 0, 0}, {6, 3, 2.5}, {7, 3.5, 1}, {8, 8, 8}}

func curveSearch(rounds []atomic.Int32) search[int] {
	return search[int]{keep: []int{3, 2}, threads: 1, advance: func(i, round int) (float64, error) {
		rounds[i].Add(1)
		return learningCurves[i][round], nil
	}}
}

func counts(rounds []atomic.Int32) (all []int32) {
	for i := range rounds {
		all = append(all, rounds[i].Load())
	}
	return all
}

var fiveCandidates = []int{0, 1, 2, 3, 4}

func TestSearchAdvancesOnlyTheCheaperOnAnyThreadsAndRanks(t *testing.T) {
	for _, c := range []struct{ threads, ranks int }{{1, 1}, {4, 1}, {1, 2}, {2, 7}} {
		rounds := make([]atomic.Int32, 5)
		err := localpeers.Run(c.ranks, func(p table.Peers) error {
			s := curveSearch(rounds)
			s.threads, s.peers = c.threads, p
			winner, err := s.run(t.Context(), fiveCandidates)
			if winner != 3 {
				t.Errorf("%+v: candidate %d wins", c, winner)
			}
			return err
		})
		if err != nil || !slices.Equal(counts(rounds), []int32{2, 1, 3, 3, 1}) {
			t.Errorf("%+v: the candidates took %v rounds (%v)", c, counts(rounds), err)
		}
	}
}

func TestSearchDropsFailuresAndPrefersTheFirstOfEquals(t *testing.T) {
	failure := errors.New("not finite")
	s := search[int]{threads: 1, advance: func(i, _ int) (float64, error) {
		if i < 2 {
			return -1, failure
		}
		return 0, nil
	}}
	if winner, err := s.run(t.Context(), fiveCandidates); winner != 2 || err != nil {
		t.Errorf("candidate %d wins (%v)", winner, err)
	}
	if _, err := s.run(t.Context(), []int{0, 1}); !errors.Is(err, failure) {
		t.Errorf("when all fail the error is %v", err)
	}
}

func TestCancellingASearchLeavesAWinner(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	rounds := make([]atomic.Int32, 5)
	winner, err := curveSearch(rounds).run(ctx, fiveCandidates)
	if winner != 0 || err != nil || slices.Max(counts(rounds)[1:]) > 0 {
		t.Errorf("candidate %d wins (%v), after %v rounds", winner, err, counts(rounds))
	}
}
