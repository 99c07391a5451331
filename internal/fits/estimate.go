package fits

import (
	"slices"

	"example.com/ensemble/internal/timeaxis"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// NewEstimate starts an estimate that has no columns yet, with the labels and the sampling rate of the given rows.
func NewEstimate(rows *table.Table, probabilities []float64) vb.Estimate {
	e := vb.Estimate{
		Mean:          &table.Table{Rate: rows.Rate},
		SD:            &table.Table{Rate: rows.Rate},
		Probabilities: probabilities,
		Labels:        slices.DeleteFunc(slices.Clone(rows.Columns), table.Column.Numeric),
	}
	for range probabilities {
		e.Quantiles = append(e.Quantiles, &table.Table{Rate: rows.Rate})
	}
	return e
}

// Add appends the named columns. The means, the sds and each array of quantiles hold one row after another.
func Add(e vb.Estimate, names []string, m vb.Marginal, quantiles [][]float64) {
	add := func(to *table.Table, values []float64) {
		to.Columns = append(to.Columns, table.FromRows(names, values).Columns...)
	}
	add(e.Mean, m.Mean)
	add(e.SD, m.SD)
	for i, values := range quantiles {
		add(e.Quantiles[i], values)
	}
}

// InFileOrder takes an estimate of rows that were put in time order, and returns it with one row for each of their
// file's. A nil timing changes nothing.
func InFileOrder(e vb.Estimate, timing *frame.Timing) vb.Estimate {
	if timing == nil {
		return e
	}
	e.Mean = timeaxis.InFileOrder(e.Mean, timing)
	e.SD = timeaxis.InFileOrder(e.SD, timing)
	e.Labels = timeaxis.InFileOrder(&table.Table{Columns: e.Labels}, timing).Columns
	e.Quantiles = slices.Clone(e.Quantiles)
	for i, t := range e.Quantiles {
		e.Quantiles[i] = timeaxis.InFileOrder(t, timing)
	}
	return e
}

// PointEstimate is a table of results for the given rows that has no sds.
func PointEstimate(values, rows *table.Table) vb.Estimate {
	e := NewEstimate(rows, nil)
	e.Mean.Columns = values.Columns
	e.SD = nil
	return e
}
