package infer

import (
	"context"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/vb"
)

const (
	// One part in folds of the training rows is held out at a time, and at least foldSweeps make the fit forget it.
	folds, foldSweeps = 5, 100
	// A fit hardly favours its own rows if it has this many of them for each global latent, or this many in all.
	rowsPerLatent, manyRows = 20, 20_000
)

func globalLatents(fit *vb.Fit) (count int) {
	for _, b := range globalBlocks(fit) {
		count += b.Size
	}
	return count
}

// favoursOwnRows reports whether a fit may explain its training rows noticeably better than new ones.
func favoursOwnRows(fit *vb.Fit) bool {
	return fit.Data.Rows() < min(rowsPerLatent*globalLatents(fit), manyRows)
}

// relearn takes a fit on with only some of its rows, for at most that many sweeps.
func relearn(ctx context.Context, fit *vb.Fit, rows []int, sweeps int, o Options) (*vb.Fit, error) {
	data := fit.Data.Take(rows)
	held, err := AttachWith(ctx, fit, data, o)
	if err != nil {
		return nil, err
	}
	o.Family = fit.Family
	o.Checkpoint = nil
	e, err := engine.New(fit.Graph, data, o.ForEngine())
	if err != nil {
		return nil, err
	}
	e.Load(held.Posterior())
	_, err = e.Run(ctx, engine.Stage{Name: "without a fold", Sweeps: sweeps})
	return fits.Of(e), err
}
