package engine

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"

	"example.com/ensemble/internal/simd"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
)

// eachRowArray visits the arrays of a posterior that hold one row after another.
func eachRowArray(blocks []Block, visit func(values *[]float64)) {
	for i := range blocks {
		if b := &blocks[i]; b.PerRow {
			if visit(&b.Mean); !b.Shared {
				visit(&b.Precision)
			}
		}
	}
}

// TakeRows returns the posterior of the given ones of a table's rows.
func TakeRows(blocks []Block, data *table.Table, rows []int) []Block {
	blocks = slices.Clone(blocks)
	eachRowArray(blocks, func(values *[]float64) {
		width := len(*values) / data.Rows()
		taken := make([]float64, 0, len(rows)*width)
		for _, row := range rows {
			taken = append(taken, (*values)[row*width:][:width]...)
		}
		*values = taken
	})
	return blocks
}

// Sample returns the fit with about the given number of its rows; see [table.Table.Sample]. If the fit is a shard,
// every process gets the whole sample. The costs are still those of all rows.
func Sample(f *Snapshot, size int) *Snapshot {
	sample := Afresh(f)
	data, rows := f.Data.Sample(size)
	sample.Posterior, sample.Response = TakeRows(f.Posterior, f.Data, rows), nil
	eachRowArray(sample.Posterior, func(values *[]float64) { *values = frame.Join(data, *values) })
	sample.Data = data.Whole()
	return sample
}

// startRows is the most rows that processes share to find the starting values.
const startRows = 50_000

// startShard is [Engine.Start] for a shard. All processes find the global latents' start on one sample of the rows.
func (e *Engine) startShard(rng *rand.Rand, except []string) error {
	sample := Sample(e.Snapshot(), startRows)
	whole, err := New(e.graph, sample.Data, e.options)
	if err != nil {
		return err
	}
	whole.Load(sample.Posterior)
	if err := whole.Start(rng, except...); err != nil {
		return err
	}
	if sample.Data.Rows() == e.table.AllRows() {
		e.Load(TakeRows(whole.Posterior(), sample.Data, e.table.Shard.Places))
		return nil
	}
	globals := e.Load(slices.DeleteFunc(whole.Posterior(), func(b Block) bool { return b.PerRow }))
	return e.startOwn(rand.New(rand.NewPCG(rng.Uint64(), uint64(e.table.Peers().Rank()))), slices.Concat(except, globals))
}

// agreed returns, in every process, the faults that any of them met.
func agreed(p table.Peers, err error) error {
	own := ""
	if err != nil {
		own = err.Error()
	}
	for _, message := range frame.Exchange(p, own) {
		if err == nil && message != "" {
			err = errors.New(message)
		}
	}
	return err
}

// checkPeers makes sure that all processes round alike. Each updates its own copy of the global latents, and copies
// that drifted apart would come to different decisions.
func (e *Engine) checkPeers() error {
	if e.table.Shard == nil {
		return nil
	}
	kinds := frame.Exchange(e.table.Peers(), fmt.Sprintf("%s with %v, running %v", runtime.GOARCH, simd.Best(), e.path))
	if other := slices.IndexFunc(kinds, func(kind string) bool { return kind != kinds[0] }); other >= 0 {
		return fmt.Errorf("all processes need one kind of processor, but rank 0 has %s and rank %d has %s", kinds[0], other, kinds[other])
	}
	return nil
}

// Adopt returns, in every process, an engine with new options that goes on from the one that a single process gives.
// The others give nil. That engine's table must be whole.
func Adopt(p table.Peers, e *Engine, o Options) (*Engine, error) {
	if p.Size() == 1 {
		next, err := Restore(e.Snapshot(), o)
		if err == nil {
			next.Follow(e)
		}
		return next, err
	}
	type parcel struct {
		Snapshot []byte
		Limit    int
	}
	var own parcel
	var err error
	if e != nil {
		var file bytes.Buffer
		err = e.Snapshot().Write(&file)
		own = parcel{file.Bytes(), e.learner.limit}
	}
	if err := agreed(p, err); err != nil {
		return nil, err
	}
	given := slices.MaxFunc(frame.Exchange(p, own), func(a, b parcel) int { return len(a.Snapshot) - len(b.Snapshot) })
	f, err := Read(bytes.NewReader(given.Snapshot), int64(len(given.Snapshot)))
	if err != nil {
		return nil, err
	}
	if e, err = Restore(f, o); err == nil {
		e.learner.limit = given.Limit
	}
	return e, err
}
