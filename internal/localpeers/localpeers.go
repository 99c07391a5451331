// Package localpeers runs the processes that share a table as goroutines, for tests.
package localpeers

import (
	"errors"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model/table"
)

// Run calls work once for each of that many peers, side by side, and joins their errors. A peer that waits for one
// that has returned panics, where a real job would hang.
func Run(size int, work func(table.Peers) error) error {
	mail := make([][]chan letter, size) // by receiver, then by sender
	for to := range mail {
		for range size {
			mail[to] = append(mail[to], make(chan letter, 2))
		}
	}
	errs := make([]error, size)
	var all sync.WaitGroup
	for rank := range size {
		all.Go(func() {
			errs[rank] = work(peer{rank, mail})
			for _, box := range mail {
				close(box[rank])
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

type letter struct {
	numbers []float64
	bytes   []byte
}

type peer struct {
	rank int
	mail [][]chan letter
}

func (p peer) Rank() int { return p.rank }
func (p peer) Size() int { return len(p.mail) }

func (p peer) exchange(own letter) (all []letter) {
	for _, box := range p.mail {
		box[p.rank] <- own
	}
	for _, from := range p.mail[p.rank] {
		received, open := <-from
		if !open || len(received.numbers) != len(own.numbers) {
			panic("the peers are out of step")
		}
		all = append(all, received)
	}
	return all
}

func (p peer) Sum(x []float64) {
	all := p.exchange(letter{numbers: slices.Clone(x)})
	clear(x)
	for _, received := range all {
		floats.Add(x, received.numbers)
	}
}

func (p peer) Gather(message []byte, toAll bool) (messages [][]byte) {
	for _, received := range p.exchange(letter{bytes: slices.Clone(message)}) {
		if toAll || p.rank == 0 {
			messages = append(messages, received.bytes)
		}
	}
	return messages
}
