package infer

import (
	"context"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// reach is the number of earlier rows that a variable's inputs need.
func reach(v *model.Var) int {
	known := map[*model.Var]int{}
	var ofInputs func(v *model.Var) int
	ofInputs = func(v *model.Var) int {
		rows, done := known[v]
		if done {
			return rows
		}
		for _, in := range v.Inputs {
			if in.Role == model.Derived {
				rows = max(rows, in.Lag()+ofInputs(in))
			}
		}
		known[v] = rows
		return rows
	}
	return ofInputs(v)
}

func hasDelays(g *model.Graph) bool {
	return slices.ContainsFunc(g.Vars(), func(v *model.Var) bool { return v.Lag() > 0 })
}

func hasRowLatents(g *model.Graph) bool {
	return slices.ContainsFunc(g.Vars(), func(v *model.Var) bool { return v.Role == model.Latent && v.Shape().PerRow })
}

// inBatches calls work on runs of rows, which are short unless the graph ties rows together, and joins the results.
func inBatches(g *model.Graph, data *table.Table, work func(batch *table.Table, first int) ([][]float64, error)) ([][]float64, error) {
	rows := data.Rows()
	if rows <= batchRows || hasDelays(g) {
		return work(data, 0)
	}
	var all [][]float64
	for first := 0; first < rows; first += batchRows {
		end := min(first+batchRows, rows)
		results, err := work(cut(data, first, end), first)
		if err != nil {
			if _, whole := vb.New(g, cut(data, 0, end), vb.Options{HoldGlobals: true}); whole != nil {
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

// cut returns a run of a table's rows, without copying them.
func cut(data *table.Table, from, to int) *table.Table {
	part := &table.Table{Rate: data.Rate}
	for _, c := range data.Columns {
		if c.Numeric() {
			c.Values = c.Values[from:to]
		} else {
			c.Text = c.Text[from:to]
		}
		part.Columns = append(part.Columns, c)
	}
	return part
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
