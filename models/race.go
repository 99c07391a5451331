package models

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// entrant is one structure and start in a race.
type entrant struct {
	settings Settings
	begin    func(vb.Options) (*vb.Engine, error)
	engine   *vb.Engine
	cost     float64
	rank     int // of the process that runs it
}

// heat is one round of a race: the entrants learn through its stages, and the cheapest go on.
type heat struct {
	stages func(*vb.Engine) []vb.Stage
	keep   int
}

// race learns the entrants side by side, one to a core, and returns the cheapest. They are dealt among the peers, and
// only one of those has its engine. If the context ends it returns the leader with the context's error.
func race(ctx context.Context, peers table.Peers, entrants []*entrant, heats []heat, o vb.Options) (*entrant, error) {
	cores, report := o.Cores(), o.Report
	o.Threads, o.Checkpoint, o.Report = 1, nil, nil
	if report != nil {
		var one sync.Mutex
		o.Report = func(p vb.Progress) {
			one.Lock()
			defer one.Unlock()
			report(p)
		}
	}
	for i, e := range entrants {
		e.rank = i * peers.Size() / len(entrants)
	}
	for _, h := range heats {
		costs := make([]float64, len(entrants))
		err := inParallel(len(entrants), cores, func(i int) (err error) {
			if entrants[i].rank == peers.Rank() {
				costs[i], err = entrants[i].run(ctx, h, o)
			}
			return err
		})
		peers.Sum(costs)
		for i, e := range entrants {
			e.cost = costs[i]
		}
		if entrants = slices.DeleteFunc(entrants, func(e *entrant) bool { return math.IsNaN(e.cost) }); len(entrants) == 0 {
			return nil, cmp.Or(err, errors.New("no start could be learned"))
		}
		slices.SortStableFunc(entrants, func(a, b *entrant) int { return cmp.Compare(a.cost, b.cost) })
		if entrants = entrants[:min(h.keep, len(entrants))]; ctx.Err() != nil || len(entrants) == 1 {
			break
		}
	}
	return entrants[0], ctx.Err()
}

// run takes an entrant through a heat, and returns its cost, which is NaN if it fails.
func (e *entrant) run(ctx context.Context, h heat, o vb.Options) (cost float64, err error) {
	if e.engine == nil {
		if e.engine, err = e.begin(o); err != nil {
			return math.NaN(), err
		}
	}
	if _, err = e.engine.Run(ctx, h.stages(e.engine)...); err != nil && ctx.Err() == nil {
		return math.NaN(), err
	}
	return e.engine.Progress().Cost, nil
}

// inParallel calls job for each number below n, on the given number of goroutines, and returns the first error.
func inParallel(n, threads int, job func(int) error) error {
	next, errs := make(chan int, n), make([]error, n)
	for i := range n {
		next <- i
	}
	close(next)
	var all sync.WaitGroup
	for range min(n, threads) {
		all.Go(func() {
			for i := range next {
				errs[i] = job(i)
			}
		})
	}
	all.Wait()
	return cmp.Or(errs...)
}
