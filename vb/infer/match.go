package infer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/model"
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

// Match returns data in which the named columns can be found. A table that lacks one of them, and was read without
// a header, takes by position the names of the training data's columns, of its numeric ones, or else the given ones.
func Match(training, data *table.Table, names []string) (*table.Table, error) {
	if data == nil || data.Rows() == 0 {
		return nil, errors.New("the data have no rows")
	}
	missing := lacks(data, names)
	if missing == nil {
		return data, nil
	}
	var all []string
	for _, c := range training.Columns {
		all = append(all, c.Name)
	}
	for j, c := range data.Columns {
		if c.Name != fmt.Sprint("x", j+1) {
			return nil, missing
		}
	}
	for _, order := range [][]string{all, training.NumericNames(), names} {
		for _, numeric := range []bool{false, true} {
			if renamed := rename(data, order, numeric); renamed != nil && lacks(renamed, names) == nil {
				return renamed, nil
			}
		}
	}
	return nil, fmt.Errorf("%w; without a header they need the model's %d columns in order", missing, len(names))
}

func lacks(data *table.Table, names []string) error {
	for _, name := range names {
		if _, err := data.Column(name); err != nil {
			return err
		}
	}
	return nil
}

// rename gives the names to all columns, or to the numeric ones. It returns nil if their numbers differ.
func rename(data *table.Table, names []string, numeric bool) *table.Table {
	renamed := *data
	renamed.Columns = slices.DeleteFunc(slices.Clone(data.Columns), func(c table.Column) bool { return numeric && !c.Numeric() })
	if len(renamed.Columns) != len(names) {
		return nil
	}
	for j, name := range names {
		renamed.Columns[j].Name = name
	}
	return &renamed
}

// match finds all the columns that a fit reads.
func match(fit *vb.Fit, data *table.Table) (*table.Table, error) {
	data, err := Match(fit.Data, data, columnsOf(fit, model.Observed, model.Input))
	if err != nil {
		return nil, err
	}
	return withSequence(fit.Graph, data), nil
}

// withSequence makes data that lack the graph's sequence column one sequence.
func withSequence(g *model.Graph, data *table.Table) *table.Table {
	if _, err := data.Column(g.Sequence); g.Sequence == "" || err == nil {
		return data
	}
	whole := *data
	whole.Columns = append(slices.Clip(data.Columns), table.Column{Name: g.Sequence, Text: slices.Repeat([]string{"1"}, data.Rows())})
	return &whole
}

// holes is a column with nothing in it.
func holes(name string, rows int) table.Column {
	return table.Column{Name: name, Values: slices.Repeat([]float64{math.NaN()}, rows)}
}
