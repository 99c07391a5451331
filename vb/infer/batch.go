package infer

import (
	"context"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

func hasRowLatents(g *model.Graph) bool {
	return slices.ContainsFunc(g.Vars(), func(v *model.Var) bool { return v.Role == model.Latent && v.Shape().PerRow })
}

// inBatches calls work on runs of rows, which are short unless the graph ties rows together, and joins the results.
func inBatches(g *model.Graph, data *table.Table, work func(batch *table.Table, first int) ([][]float64, error)) ([][]float64, error) {
	rows := data.Rows()
	if rows <= batchRows || g.HasDelays() {
		return work(data, 0)
	}
	var all [][]float64
	for first := 0; first < rows; first += batchRows {
		end := min(first+batchRows, rows)
		results, err := work(data.Slice(first, end), first)
		if err != nil {
			if _, whole := engine.New(g, data.Slice(0, end), engine.Options{HoldGlobals: true}); whole != nil {
				err = whole // which counts the rows from the top
			}
			return nil, err
		}
		for i, values := range results {
			if first == 0 {
				all = append(all, make([]float64, 0, len(values)/batchRows*rows))
			}
			all[i] = append(all[i], values...)
		}
	}
	return all, nil
}

// reader finds arrays in an engine, each of which holds one row after another.
type reader func(*vb.Engine) ([][]float64, error)

// solved learns the latents of matched data, batch by batch, and joins what read finds in each engine.
func solved(ctx context.Context, fit *vb.Fit, data *table.Table, o Options, read reader) ([][]float64, error) {
	a, err := newAttacher(fit, o)
	if err != nil {
		return nil, err
	}
	return a.solved(ctx, data, 0, read)
}

// solved is [solved] for data that follow the given number of rows.
func (a *attacher) solved(ctx context.Context, data *table.Table, earlier int, read reader) ([][]float64, error) {
	return inBatches(a.fit.Graph, data, func(batch *table.Table, first int) ([][]float64, error) {
		e, err := a.attach(ctx, batch, earlier+first)
		if err != nil {
			return nil, err
		}
		return read(e)
	})
}

// columns computes a per-row expression's elements, each as a column.
func columns(e *vb.Engine, ask func(*vb.View) *expr.Expr) ([][]float64, error) {
	return e.Query(func(v *vb.View) (elements []*expr.Expr) {
		all := ask(v).Spread()
		for i := range all.Size() {
			elements = append(elements, all.Slice(i, i+1))
		}
		return elements
	})
}
