package vb

import (
	"fmt"
	"slices"

	"example.com/ensemble/model/table"
)

// Estimate is a table of uncertain cells. Mean, SD and each of the Quantiles have the same rows and columns.
type Estimate struct {
	// SD is nil for a point estimate.
	Mean, SD *table.Table
	// Quantiles has a table for each of the Probabilities that were asked for.
	Probabilities []float64
	Quantiles     []*table.Table
	// Labels are the text and date columns of the rows.
	Labels []table.Column
}

// QuantileTable has all columns at the first probability, then all at the next, named as in x_q0.05.
func (e Estimate) QuantileTable() *table.Table {
	all := &table.Table{Rate: e.Mean.Rate}
	for i, t := range e.Quantiles {
		for _, c := range t.Columns {
			c.Name = fmt.Sprintf("%s_q%v", c.Name, e.Probabilities[i])
			all.Columns = append(all.Columns, c)
		}
	}
	return all
}

// Labelled returns one of the estimate's tables, with the labels that it lacks put first.
func (e Estimate) Labelled(t *table.Table) *table.Table {
	lacking := slices.DeleteFunc(slices.Clone(e.Labels), func(label table.Column) bool {
		return slices.ContainsFunc(t.Columns, func(c table.Column) bool { return c.Name == label.Name })
	})
	return &table.Table{Columns: append(lacking, t.Columns...), Rate: t.Rate}
}
