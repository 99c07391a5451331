package models

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// search finds the cheapest of some candidates by successive halving: all that are left learn for a round, and only
// the cheaper ones go on to the next.
type search[T any] struct {
	// keep is the number of candidates that go on after each round but the last.
	keep []int
	// advance takes a candidate through a round, and returns its cost. A candidate that fails drops out.
	advance func(candidate T, round int) (float64, error)
	// threads is the number of candidates that learn at once.
	threads int
	// peers, if set, deal the candidates among them. Otherwise every process advances every candidate.
	peers table.Peers
}

// run returns the winner. Once the context has ended only the leader is advanced, so that there still is one.
func (s search[T]) run(ctx context.Context, candidates []T) (winner T, err error) {
	peers := cmp.Or(s.peers, new(table.Table).Peers())
	left := make([]int, len(candidates))
	for i := range left {
		left[i] = i
	}
	for round, keep := range append(slices.Clip(s.keep), 1) {
		costs := make([]float64, len(candidates))
		err := parallel.For(context.WithoutCancel(ctx), s.threads, len(left), func(_, place int) (err error) {
			i := left[place]
			if i*peers.Size()/len(candidates) != peers.Rank() {
				return nil
			}
			if err = ctx.Err(); err == nil || place == 0 {
				costs[i], err = s.advance(candidates[i], round)
			}
			if err != nil {
				costs[i] = math.NaN()
			}
			return err
		})
		peers.Sum(costs)
		left = slices.DeleteFunc(left, func(i int) bool { return math.IsNaN(costs[i]) })
		if len(left) == 0 {
			return winner, cmp.Or(err, errors.New("no start could be learned"))
		}
		slices.SortStableFunc(left, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })
		left = left[:min(keep, len(left))]
	}
	return candidates[left[0]], nil
}

// entrant is one structure and start in a race.
type entrant struct {
	settings Settings
	start    func(*Run) error
	run      *Run // in the one process that learns it
}

// race learns the entrants side by side on the run's rows, one to a core, and goes on as the cheapest. Two thirds go
// on after the first round, and two after each later one.
func (r *Run) race(entrants []*entrant, rounds [][]Step) error {
	o := r.options
	o.Threads = 1
	if report := o.Report; report != nil {
		var one sync.Mutex
		o.Report = func(p vb.Progress) {
			one.Lock()
			defer one.Unlock()
			report(p)
		}
	}
	s := search[*entrant]{threads: parallel.Cores(r.options.Threads), peers: r.peers,
		keep: slices.Repeat([]int{2}, len(rounds)-1)}
	s.keep[0] = max(2, 2*len(entrants)/3)
	s.advance = func(e *entrant, round int) (float64, error) {
		steps := rounds[round]
		if round == 0 {
			e.run = newRun(r.ctx, r.stock, r.Data, e.settings, o)
			e.run.rows = r.rows
			e.run.peers = r.rows.Peers()
			steps = slices.Concat([]Step{{Do: e.start}}, steps)
		}
		if err := e.run.follow(steps); err != nil {
			return 0, err
		}
		return e.run.engine.Progress().Cost, nil
	}
	winner, err := s.run(r.ctx, entrants)
	if err != nil {
		return err
	}
	stopped := slices.ContainsFunc(entrants, func(e *entrant) bool { return e.run != nil && !running(e.run) })
	if r.Data.Anywhere(stopped) || r.ctx.Err() != nil {
		r.stop()
	}
	r.Settings = winner.settings
	if winner.run != nil {
		r.engine = winner.run.engine
	}
	r.engine, err = engine.Adopt(r.peers, r.engine, r.engineOptions(nil))
	return err
}
