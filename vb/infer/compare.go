package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/sampling"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/forecast"
)

// Compare gives the costs of fits of the same data, for the cells that they all explain; the lowest is the best.
//
// A model that looks back at earlier rows takes the first cells of each sequence as given, and pays nothing for them.
// So a fit that explains such a cell has what it paid for it, given the earlier rows, taken off its cost. That leaves
// a bound on -log p of the common cells, given the others. Where the fits explain the same cells, the costs are their
// own. The options' Notify hears how many rows were left out.
func Compare(ctx context.Context, all []*vb.Fit, o vb.Options) ([]float64, error) {
	if len(all) == 0 {
		return nil, errors.New("there are no fits to compare")
	}
	given := make([]map[cell]bool, len(all))
	left := map[cell]bool{}
	for i, fit := range all {
		if err := fits.Variational(fit); err != nil {
			return nil, fmt.Errorf("fit %d: %w", i+1, err)
		}
		if err := fits.Comparable(all[0], fit); err != nil {
			return nil, fmt.Errorf("fits 1 and %d are of different data: %w", i+1, err)
		}
		var err error
		if given[i], err = givenCells(fit); err != nil {
			return nil, err
		}
		for c := range given[i] {
			left[c] = true
		}
	}
	costs := make([]float64, len(all))
	differ := false
	for i, fit := range all {
		costs[i] = fit.Cost
		if len(given[i]) == len(left) {
			continue
		}
		differ = true
		paid, err := costOfCells(ctx, fit, left, given[i], o)
		if err != nil {
			return nil, fmt.Errorf("fit %d, in the rows that another takes as given: %w", i+1, err)
		}
		costs[i] -= paid
	}
	if differ {
		rows := map[int]bool{}
		for c := range left {
			rows[c.fileRow] = true
		}
		o.Notef("the costs leave out the cells, in %d of the rows, that a fit with a longer lag takes as given",
			len(rows))
	}
	return costs, nil
}

// cell is a value of a file.
type cell struct {
	fileRow int
	column  string
}

// seenCell returns the cell at a place in a fit's data. It reports false for a hole.
func seenCell(data *table.Table, c table.Column, row int) (cell, bool) {
	return cell{data.FileRow(row), c.Name}, c.Label(row) != ""
}

// givenCells finds the values that a fit does not explain, because they lie too early in their sequence.
func givenCells(fit *vb.Fit) (map[cell]bool, error) {
	ages, err := engine.Ages(fit.Graph, fit.Data)
	if err != nil {
		return nil, err
	}
	given := map[cell]bool{}
	for _, v := range withRole(fit.Graph, model.Observed) {
		reach := sampling.Reach(v)
		for _, name := range v.Columns {
			column, _ := fit.Data.Column(name)
			for row, age := range ages {
				if age >= reach {
					continue
				}
				if c, seen := seenCell(fit.Data, column, row); seen {
					given[c] = true
				}
			}
		}
	}
	return given, nil
}

// costOfCells adds up what a fit pays for the cells that are left out, each given the earlier rows of its sequence.
// It pays nothing for those that it takes as given itself.
func costOfCells(ctx context.Context, fit *vb.Fit, left, given map[cell]bool, o vb.Options) (float64, error) {
	ages, err := engine.Ages(fit.Graph, fit.Data)
	if err != nil {
		return 0, err
	}
	filter, err := forecast.NewFilter(fit, o)
	if err != nil {
		return 0, err
	}
	filter.NoForecasts = true
	leftRows := map[int]bool{}
	for c := range left {
		leftRows[c.fileRow] = true
	}
	total := 0.0
	next := 0 // the first row that the filter has not passed
	for row := range ages {
		if !leftRows[fit.Data.FileRow(row)] {
			continue
		}
		common, pays := splitRow(fit, row, left, given)
		if !pays {
			continue
		}
		first := row
		if fit.Graph.HasDelays() {
			first = max(next, row-ages[row])
		}
		for earlier := first; earlier < row; earlier++ {
			if err := cmp.Or(ctx.Err(), filter.Step(fit.Data, earlier)); err != nil {
				return 0, err
			}
		}
		cost, err := filter.StepWithout(fit.Data, row, common)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		total += cost
		next = row + 1
	}
	return total, nil
}

// splitRow lists the columns in which a row has values that all fits explain, and reports whether the fit pays for any
// other value of the row.
func splitRow(fit *vb.Fit, row int, left, given map[cell]bool) (common []string, pays bool) {
	for _, column := range fit.Data.Columns {
		c, seen := seenCell(fit.Data, column, row)
		switch {
		case !seen || given[c]:
		case left[c]:
			pays = true
		default:
			common = append(common, column.Name)
		}
	}
	observed := fit.Graph.ColumnsOf(model.Observed)
	return slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(observed, name) }), pays
}
