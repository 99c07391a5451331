package newrows

import (
	"errors"
	"fmt"
	"slices"

	"example.com/ensemble/model/frame"
)

// Match returns data in which the named columns can be found. A table that lacks one of them, and was read without
// a header, takes by position the names of the training data's columns, of its numeric ones, or else the given ones.
func Match(training, data *frame.Table, names []string) (*frame.Table, error) {
	if data == nil || data.Rows() == 0 {
		return nil, errors.New("the data have no rows")
	}
	missing := Lacks(data, names)
	if missing == nil {
		return data, nil
	}
	for j, c := range data.Columns {
		if c.Name != fmt.Sprint("x", j+1) {
			return nil, missing
		}
	}
	for _, order := range [][]string{training.Names(), training.NumericNames(), names} {
		for _, numeric := range []bool{false, true} {
			if renamed := rename(data, order, numeric); renamed != nil && Lacks(renamed, names) == nil {
				return renamed, nil
			}
		}
	}
	return nil, fmt.Errorf("%w; without a header they need the model's %d columns in order", missing, len(names))
}

// Lacks is an error that names the first of the columns that the data do not have.
func Lacks(data *frame.Table, names []string) error {
	for _, name := range names {
		if _, err := data.Column(name); err != nil {
			return err
		}
	}
	return nil
}

// rename gives the names to all columns, or to the numeric ones. It returns nil if their numbers differ.
func rename(data *frame.Table, names []string, numeric bool) *frame.Table {
	renamed := *data
	renamed.Columns = slices.DeleteFunc(slices.Clone(data.Columns), func(c frame.Column) bool {
		return numeric && !c.Numeric()
	})
	if len(renamed.Columns) != len(names) {
		return nil
	}
	for j, name := range names {
		renamed.Columns[j].Name = name
	}
	return &renamed
}
