package engine

import (
	"fmt"
	"slices"

	"example.com/ensemble/internal/posterior"
)

// Block is a set of latents that are jointly Gaussian in the posterior, and independent of all others.
type Block struct {
	// Nodes are the variables whose elements, end to end, make the block's vector.
	Nodes  []string `json:"nodes"`
	Size   int      `json:"size"`
	PerRow bool     `json:"perRow,omitempty"`
	Form   Form     `json:"form"`
	// Lag is the number of earlier rows to which each row is tied.
	Lag int `json:"lag,omitempty"`
	// Shared says that all rows have one precision.
	Shared bool `json:"shared,omitempty"`
	// Mean and Precision hold one row after another; see [Form].
	Mean      []float64 `json:"-"`
	Precision []float64 `json:"-"`
}

// Algebra is the implementation of the block's form.
func (b Block) Algebra() posterior.Form { return posterior.Of(b.Size, b.Lag, b.Form == FormDiagonal) }

// Structure describes the blocks of the posterior, without their values.
func (e *Engine) Structure() []Block {
	blocks := make([]Block, len(e.blocks))
	for i, b := range e.blocks {
		blocks[i] = Block{Nodes: b.names(), Size: b.size, PerRow: b.perRow, Form: b.formName(), Lag: b.lag,
			Shared: b.shared}
	}
	return blocks
}

// Posterior returns a copy of the posterior.
func (e *Engine) Posterior() []Block {
	blocks := e.Structure()
	for i, b := range e.blocks {
		blocks[i].Mean, blocks[i].Precision = e.meanField(&e.mean, b).get(), e.precisionField(&e.precision, b).get()
	}
	return blocks
}

// Load sets every block of the posterior that one of the given ones matches in nodes, form and size, and returns the
// names of the nodes that it set. A per-row block matches if it has as many rows as the data, or one for all.
func (e *Engine) Load(blocks []Block) (loaded []string) {
	for _, from := range blocks {
		i := slices.IndexFunc(e.blocks, func(b *block) bool { return slices.Equal(b.names(), from.Nodes) })
		if i < 0 {
			continue
		}
		b, rows := e.blocks[i], 1
		if b.perRow {
			rows = e.data.rows
		}
		fits := func(values []float64, size int) bool { return len(values) == size || len(values) == rows*size }
		if from.Form == b.formName() && from.Size == b.size && fits(from.Mean, b.size) &&
			fits(from.Precision, b.width()) {
			e.meanField(&e.mean, b).set(from.Mean)
			e.precisionField(&e.precision, b).set(from.Precision)
			loaded = append(loaded, from.Nodes...)
		}
	}
	e.loaded = true
	e.changed()
	return loaded
}

// changed makes the next stage start afresh, since the optimiser's history describes another point.
func (e *Engine) changed() { e.learner.Length = 0 }

// Set gives a latent's posterior means and, unless sds is nil, makes it independent with those standard deviations.
// Each is row-major, and may hold one value for all, or one row for all rows.
func (e *Engine) Set(name string, means, sds []float64) error {
	v, b, err := e.unknown(name)
	if err != nil {
		return err
	}
	from, size := b.offset(v), v.Shape().Size()
	for _, values := range [][]float64{means, sds} {
		if n := len(values); values != nil && n != 1 && n != size && (!b.perRow || n != size*e.data.rows) {
			return v.Errorf("%d values do not fit its shape (%v)", n, v.Shape())
		}
	}
	if slices.ContainsFunc(sds, func(sd float64) bool { return !(sd > 0) }) {
		return fmt.Errorf("the sds of %q must be positive", name)
	}
	if means != nil {
		field{&e.means, &e.mean, b.mean.part(from, size)}.set(means)
	}
	if sds != nil {
		e.setIndependent(b, from, size, sds)
	}
	e.changed()
	return nil
}

// setIndependent cuts a run of a block's elements loose from all others, and gives them the sds.
func (e *Engine) setIndependent(b *block, from, size int, sds []float64) {
	element := func(at int) field { return field{&e.precisions, &e.precision, b.precision.part(at, 1)} }
	for i := range size {
		for gap := 0; !b.independent && gap <= b.lag; gap++ {
			for j := range b.size {
				element(b.form.Place(from+i, gap, j)).set([]float64{0})
				element(b.form.Place(j, gap, from+i)).set([]float64{0})
			}
		}
		element(b.diagonalAt(from + i)).fill(func(row, _ int) float64 {
			sd := sds[(row*size+i)%len(sds)]
			return 1 / (sd * sd)
		})
	}
}
