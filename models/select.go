package models

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models/decompose"
	"example.com/ensemble/vb"
)

// Candidate is one fit of a search.
type Candidate struct {
	Settings Settings
	// Rows is the number of rows on which the candidates were compared.
	Rows      int
	Cost      float64
	Sweeps    int
	Converged bool
}

// Selection is the result of a search.
type Selection struct {
	Best *vb.Fit
	// Tried is in the order of the number of sources.
	Tried []Candidate
}

// patience is how many dearer sizes in a row end the search in one direction. A fit can stop in a local optimum,
// so one is not enough.
const patience = 2

// Select searches for the number of sources, and for each races the structures that the settings leave open. It
// starts at Settings.Sources or, if that is not set, at a guess from linear models, and walks while
// the cost falls. Long tables are searched on a sample. If the context ends it returns the best so far with the
// context's error.
func Select(ctx context.Context, name string, data *table.Table, s Settings, o vb.Options) (Selection, error) {
	m, err := find(name)
	if err != nil {
		return Selection{}, err
	}
	o.Context = ctx
	data, err = prepared(name, data, s, o)
	if err != nil {
		return Selection{}, err
	}
	c, err := channelsOf(data, append([]string{s.Sequence}, s.Inputs...)...)
	if err != nil {
		return Selection{}, err
	}
	w := &search{ctx: ctx, model: m, rows: data, settings: s, options: o, most: MaxSources}
	if _, static := m.(factors); static {
		w.most = min(len(c.names), MaxSources)
		if s.Around == nil {
			w.rows = sample(data, sampleRows)
		}
	}
	w.options.Checkpoint, w.options.Kernels = nil, nil
	first := s.Sources
	if first == 0 {
		if first, err = w.firstSize(c, sample(data, sampleRows).Whole()); err != nil {
			return Selection{}, err
		}
	}
	err = w.run(min(first, w.most))
	slices.SortStableFunc(w.Tried, func(a, b Candidate) int { return cmp.Compare(a.Settings.Sources, b.Settings.Sources) })
	if w.Best == nil || w.rows == data {
		return w.Selection, err
	}
	w.Best, err = m.fit(ctx, data, w.chosen, o)
	return w.Selection, err
}

// firstSize is the number of leading components. A nonlinear mixing starts lower if a linear one needs fewer sources.
func (w *search) firstSize(c channels, rows *table.Table) (int, error) {
	leading, err := leadingComponents(c, rows)
	f, static := w.model.(factors)
	if _, linear := f.mixing.(linearMixing); err != nil || !static || linear {
		return leading, err
	}
	leading = min(leading, w.most)
	fa := &search{
		ctx: w.ctx, model: stocks["fa"], rows: rows, most: leading,
		settings: Settings{Sequence: w.settings.Sequence}, options: quiet(w.options),
	}
	err = fa.run(leading)
	return max(fa.chosen.Sources, 1), unlessInterrupted(w.ctx, err)
}

// leadingComponents is the number of principal components that hold nine tenths of the variance.
func leadingComponents(c channels, data *table.Table) (int, error) {
	x, err := c.standardised(data)
	if err != nil {
		return 0, err
	}
	principal, err := decompose.PCA(x, 1)
	if err != nil {
		return 0, err
	}
	held := floats.CumSum(make([]float64, len(principal.Eigenvalues)), principal.Eigenvalues)
	enough, _ := slices.BinarySearch(held, 0.9*held[len(held)-1])
	return enough + 1, nil
}

type search struct {
	Selection
	ctx      context.Context
	model    stock
	rows     *table.Table
	settings Settings
	options  vb.Options
	most     int
	chosen   Settings // the best fit's
}

func (w *search) run(first int) error {
	if _, err := w.try(first); err != nil {
		return err
	}
	if err := w.walk(1); err != nil {
		return err
	}
	if w.chosen.Sources == first {
		if err := w.walk(-1); err != nil {
			return err
		}
	}
	// A spare source can make up for a poor optimum, so the next size down gets a start of its own.
	for again := true; again && w.chosen.Sources > 1; {
		w.options.Seed++
		var err error
		if again, err = w.try(w.chosen.Sources - 1); err != nil {
			return err
		}
	}
	return nil
}

// walk goes on from the best size in one direction, with longer strides among larger sizes.
func (w *search) walk(direction int) error {
	for size, misses := w.chosen.Sources, 0; misses < patience; misses++ {
		next := min(max(size+direction*max(size/6, 1), 1), w.most)
		if next == size {
			break
		}
		size = next
		better, err := w.try(size)
		if err != nil {
			return err
		}
		if better {
			misses = -1
		}
	}
	return nil
}

// try fits one size, and reports whether that is the best so far.
func (w *search) try(sources int) (better bool, err error) {
	s := w.settings
	s.Sources = sources
	fit, err := w.model.fit(w.ctx, w.rows, s, w.options)
	if fit == nil {
		return false, err
	}
	_, found, unreadable := Describe(fit)
	found.Around = s.Around
	w.Tried = append(w.Tried, Candidate{found, w.rows.AllRows(), fit.Cost, fit.Sweeps(), fit.Converged})
	if better = w.Best == nil || fit.Cost < w.Best.Cost; better {
		w.Best, w.chosen = fit, found
	}
	return better, cmp.Or(err, unreadable)
}
