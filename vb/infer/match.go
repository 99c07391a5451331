package infer

import (
	"math"
	"slices"

	"example.com/ensemble/internal/newrows"
	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// columnsOf lists the columns that the variables of the given roles read.
func columnsOf(fit *vb.Fit, roles ...model.Role) []string {
	return columnsRead(fit, slices.DeleteFunc(slices.Clone(fit.Graph.Vars()), func(v *model.Var) bool { return !slices.Contains(roles, v.Role) }))
}

// columnsRead lists the columns that the variables read, each once, in the training data's order.
func columnsRead(fit *vb.Fit, vars []*model.Var) (names []string) {
	read := map[string]bool{}
	for _, v := range vars {
		for _, name := range v.Columns {
			read[name] = true
		}
	}
	for _, c := range fit.Data.Columns {
		if read[c.Name] {
			names = append(names, c.Name)
		}
	}
	return names
}

func readerOf(fit *vb.Fit, o vb.Options) newrows.Reader {
	return newrows.Reader{Graph: fit.Graph, Training: fit.Data, Notify: o.Notify}
}

// prepare finds all the columns that a fit reads, and brings the rows into the form of its own. The timing takes a
// result back to their order.
func prepare(fit *vb.Fit, data *table.Table, o Options) (*table.Table, *frame.Timing, error) {
	return readerOf(fit, o.Options).Prepare(data, columnsOf(fit, model.Observed, model.Input))
}

// holes is a column with nothing in it.
func holes(name string, rows int) table.Column {
	return table.Column{Name: name, Values: slices.Repeat([]float64{math.NaN()}, rows)}
}
