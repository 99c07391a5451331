// Package parallel shares numbered jobs among a given number of threads.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"
)

// Waking a sleeping goroutine takes as long as a small sweep, so a thread polls this many times before it sleeps.
const (
	pollsBeforeSleep = 1 << 17
	pollsBeforeYield = 1 << 12
)

// For calls job for each number below n, on at most the given number of threads, which are numbered from 0. Once the
// context has ended it begins no more jobs. It returns the error of the first job that failed or was left out.
func For(ctx context.Context, threads, n int, job func(thread, number int) error) error {
	pool := Start(threads, n)
	defer pool.Stop()
	errs := make([]error, n)
	pool.Run(n, func(thread, number int) {
		if errs[number] = ctx.Err(); errs[number] == nil {
			errs[number] = job(thread, number)
		}
	})
	return cmp.Or(errs...)
}

// Pool keeps its threads ready for one round of jobs after another, and allocates nothing in a round. A round is cut
// into chunks. Each thread starts on its own chunks, whose data are in its cache, and then takes what the others have
// not begun, so no round waits for a thread that is not running.
type Pool struct {
	jobs    int
	job     func(thread, number int)
	round   atomic.Int64    // the number of the current round, or -1 to stop
	claimed []paddedCounter // the latest round in which each chunk was begun
	left    paddedCounter   // the chunks of this round that are not finished
	wake    []chan struct{} // by thread
}

type paddedCounter struct {
	atomic.Int64
	_ [56]byte // a cache line each
}

// Start makes a pool that cuts each round into the given number of chunks. The caller of [Pool.Run] is thread 0.
func Start(threads, chunks int) *Pool {
	p := &Pool{claimed: make([]paddedCounter, chunks), wake: make([]chan struct{}, max(min(threads, chunks), 1))}
	for thread := range p.wake {
		p.wake[thread] = make(chan struct{}, 1)
	}
	for thread := 1; thread < len(p.wake); thread++ {
		go p.serve(thread)
	}
	return p
}

// Run calls job for each number below n, and returns when all are done.
func (p *Pool) Run(n int, job func(thread, number int)) {
	p.jobs = n
	p.job = job
	p.left.Store(int64(len(p.claimed)))
	round := p.round.Add(1)
	signal(p.wake[1:])
	p.work(0, round)
	p.await(0, func() bool { return p.left.Load() == 0 })
}

// Stop ends the pool's threads.
func (p *Pool) Stop() {
	p.round.Store(-1)
	signal(p.wake[1:])
}

func (p *Pool) serve(thread int) {
	for round := int64(0); ; p.work(thread, round) {
		p.await(thread, func() bool { return p.round.Load() != round })
		if round = p.round.Load(); round < 0 {
			return
		}
	}
}

func (p *Pool) work(thread int, round int64) {
	chunks := len(p.claimed)
	own, end := thread*chunks/len(p.wake), (thread+1)*chunks/len(p.wake)
	for chunk := own; chunk < own+chunks; chunk++ {
		c := chunk
		if c >= end { // the others' chunks, from the end at which their owners arrive last
			c = (own - 1 - (c - end) + chunks) % chunks
		}
		if claim := &p.claimed[c]; claim.Load() != round-1 || !claim.CompareAndSwap(round-1, round) {
			continue
		}
		for number := c * p.jobs / chunks; number < (c+1)*p.jobs/chunks; number++ {
			p.job(thread, number)
		}
		if p.left.Add(-1) == 0 && thread > 0 {
			signal(p.wake[:1])
		}
	}
}

func (p *Pool) await(thread int, ready func() bool) {
	for polls := 1; !ready(); polls++ {
		if polls%pollsBeforeSleep == 0 {
			<-p.wake[thread]
		} else if polls%pollsBeforeYield == 0 {
			runtime.Gosched()
		}
	}
}

func signal(sleepers []chan struct{}) {
	for _, wake := range sleepers {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

// Cores is the number of threads that run when so many are asked for. Zero asks for all.
func Cores(threads int) int {
	if all := runtime.GOMAXPROCS(0); threads <= 0 || threads > all {
		return all
	}
	return threads
}
