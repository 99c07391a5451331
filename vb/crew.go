package vb

import (
	"runtime"
	"sync/atomic"
)

// Waking a sleeping goroutine takes as long as a small sweep, so a thread polls this many times before it sleeps.
const (
	pollsBeforeSleep = 1 << 17
	pollsBeforeYield = 1 << 12
)

// crew shares the chunks of one job after another among threads. Each thread starts on its own chunks, whose data
// are in its cache, and then takes what the others have not begun, so no job waits for a thread that is not running.
type crew struct {
	threads int
	job     func(thread, chunk int)
	round   atomic.Int64 // the number of the current job, or -1 to stop
	claimed []paddedCounter
	left    paddedCounter
	wake    []chan struct{}
}

type paddedCounter struct {
	atomic.Int64
	_ [56]byte // a cache line each
}

func startCrew(threads, chunks int) *crew {
	c := &crew{threads: min(threads, chunks), claimed: make([]paddedCounter, chunks)}
	for thread := 1; thread < c.threads; thread++ {
		wake := make(chan struct{}, 1)
		c.wake = append(c.wake, wake)
		go c.serve(thread, wake)
	}
	return c
}

func (c *crew) serve(thread int, wake <-chan struct{}) {
	for done, polls := int64(0), 0; ; polls++ {
		switch round := c.round.Load(); {
		case round < 0:
			return
		case round != done:
			c.work(thread, round)
			done, polls = round, 0
		case polls == pollsBeforeSleep:
			<-wake
			polls = 0
		case polls%pollsBeforeYield == 0:
			runtime.Gosched()
		}
	}
}

func (c *crew) work(thread int, round int64) {
	chunks := len(c.claimed)
	own, end := thread*chunks/c.threads, (thread+1)*chunks/c.threads
	for n := range chunks {
		chunk := own + n
		if chunk >= end { // the others' chunks, from the end at which their owners arrive last
			chunk = (own - 1 - (chunk - end) + chunks) % chunks
		}
		if claim := &c.claimed[chunk]; claim.Load() == round-1 && claim.CompareAndSwap(round-1, round) {
			c.job(thread, chunk)
			c.left.Add(-1)
		}
	}
}

func (c *crew) announce(round int64) {
	c.round.Store(round)
	for _, wake := range c.wake {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

// run calls job once for each chunk, and returns when all are done.
func (c *crew) run(job func(thread, chunk int)) {
	round := c.round.Load() + 1
	c.job = job
	c.left.Store(int64(len(c.claimed)))
	c.announce(round)
	c.work(0, round)
	for polls := 1; c.left.Load() > 0; polls++ {
		if polls%pollsBeforeYield == 0 {
			runtime.Gosched()
		}
	}
}

func (c *crew) stop() { c.announce(-1) }
