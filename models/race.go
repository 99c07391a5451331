package models

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"example.com/ensemble/vb"
)

// entrant is one structure and start in a race.
type entrant struct {
	settings Settings
	begin    func(vb.Options) (*vb.Engine, error)
	engine   *vb.Engine
	cost     float64
}

// heat is one round of a race: the entrants learn through its stages, and the cheapest go on.
type heat struct {
	stages func(*vb.Engine) []vb.Stage
	keep   int
}

// race learns the entrants side by side, one to a core, and returns the cheapest. If the context ends it returns
// the leader with the context's error.
func race(ctx context.Context, entrants []*entrant, heats []heat, o vb.Options) (*entrant, error) {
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
	for _, h := range heats {
		err := inParallel(len(entrants), cores, func(i int) error { return entrants[i].run(ctx, h, o) })
		entrants = slices.DeleteFunc(entrants, func(e *entrant) bool { return e.engine == nil })
		if len(entrants) == 0 {
			return nil, err
		}
		slices.SortStableFunc(entrants, func(a, b *entrant) int { return cmp.Compare(a.cost, b.cost) })
		if entrants = entrants[:min(h.keep, len(entrants))]; ctx.Err() != nil || len(entrants) == 1 {
			break
		}
	}
	return entrants[0], ctx.Err()
}

// run takes an entrant through a heat. One that fails is left without an engine.
func (e *entrant) run(ctx context.Context, h heat, o vb.Options) (err error) {
	if e.engine == nil {
		if e.engine, err = e.begin(o); err != nil {
			e.engine = nil
			return err
		}
	}
	if _, err = e.engine.Run(ctx, h.stages(e.engine)...); err != nil && ctx.Err() == nil {
		e.engine = nil
		return err
	}
	e.cost = e.engine.Progress().Cost
	return nil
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
