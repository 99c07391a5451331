package frame

import (
	"bytes"
	"context"
	"encoding/gob"
)

// Peers are the processes that share a table, each holding its own rows. All must make the same calls in the same
// order. No call fails: if a peer is lost, the whole job ends.
type Peers interface {
	// Rank is this process's number, from 0, and Size the number of processes.
	Rank() int
	Size() int
	// Sum replaces x by the sum of every process's x. All get the same bits.
	Sum(x []float64)
	// Gather returns every process's message in the order of rank: to all, or else only to rank 0.
	Gather(message []byte, toAll bool) [][]byte
}

// alone is the one process that holds a whole table.
type alone struct{}

func (alone) Rank() int                              { return 0 }
func (alone) Size() int                              { return 1 }
func (alone) Sum([]float64)                          {}
func (alone) Gather(message []byte, _ bool) [][]byte { return [][]byte{message} }

// Exchange returns every process's value, in the order of rank. T must be a type that package gob can encode.
func Exchange[T any](p Peers, own T) []T { return gather(p, own, true) }

func gather[T any](p Peers, own T, toAll bool) []T {
	if p.Size() == 1 {
		return []T{own}
	}
	var message bytes.Buffer
	err := gob.NewEncoder(&message).Encode(own)
	messages := p.Gather(message.Bytes(), toAll)
	all := make([]T, len(messages))
	for i := 0; err == nil && i < len(all); i++ {
		err = gob.NewDecoder(bytes.NewReader(messages[i])).Decode(&all[i])
	}
	if err != nil {
		panic("the processes are out of step: " + err.Error())
	}
	return all
}

// Together returns a context that ends in all processes at the same point of their work: at the first Sum of the
// returned peers after ctx has ended in any of them. A context that ends in one alone would leave the others waiting.
func Together(ctx context.Context, p Peers) (context.Context, Peers) {
	agreed, end := context.WithCancel(context.WithoutCancel(ctx))
	return agreed, &voting{Peers: p, own: ctx, end: end}
}

// voting adds to each sum the number of processes that have been told to stop.
type voting struct {
	Peers
	own    context.Context
	end    func()
	buffer []float64
}

func (v *voting) Sum(x []float64) {
	vote := 0.0
	if v.own.Err() != nil {
		vote = 1
	}
	v.buffer = append(append(v.buffer[:0], x...), vote)
	v.Peers.Sum(v.buffer)
	if v.buffer[copy(x, v.buffer)] > 0 {
		v.end()
	}
}
