package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
)

func TestEveryRoundRunsEachJobOnceOnItsThreads(t *testing.T) {
	for _, threads := range []int{1, 2, 5} {
		pool := Start(threads, 7)
		perThread := make([]int, threads) // the race detector would see two jobs that shared a thread's number
		for n := range 200 {
			calls := make([]int, n)
			pool.Run(n, func(thread, number int) {
				calls[number]++
				perThread[thread]++
			})
			if !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
				t.Fatalf("%d threads ran the jobs %v times", threads, calls)
			}
		}
		pool.Stop()
	}
}

func TestForRunsJobsSideBySide(t *testing.T) {
	var all sync.WaitGroup
	all.Add(3)
	err := For(t.Context(), 3, 3, func(_, _ int) error {
		all.Done()
		all.Wait() // for ever, unless all three have begun
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestForReturnsTheErrorOfTheLowestJob(t *testing.T) {
	err := For(t.Context(), 4, 20, func(_, number int) error {
		if number%7 == 6 {
			return fmt.Errorf("job %d", number)
		}
		return nil
	})
	if err == nil || err.Error() != "job 6" {
		t.Errorf("the error is %v", err)
	}
	if err := For(t.Context(), 4, 0, nil); err != nil {
		t.Errorf("no jobs: %v", err)
	}
}

func TestForBeginsNoJobAfterTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	begun := 0
	err := For(ctx, 1, 10, func(_, number int) error {
		begun++
		if number == 3 {
			cancel()
		}
		return nil
	})
	if begun != 4 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d jobs began, and the error is %v", begun, err)
	}
}

func TestARoundAllocatesNothing(t *testing.T) {
	pool := Start(2, 4)
	defer pool.Stop()
	job := func(_, _ int) {}
	if allocations := testing.AllocsPerRun(100, func() { pool.Run(9, job) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
