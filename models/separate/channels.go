package separate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
)

const (
	minRows     = 10
	maxChannels = 2000
)

// chooseChannels returns the names of the wanted columns that vary.
func (j *job) chooseChannels(data *table.Table) ([]string, error) {
	wanted := j.Columns
	if len(wanted) == 0 {
		wanted = data.NumericNames()
	}
	if len(wanted) > maxChannels {
		return nil, fmt.Errorf("%d channels are more than the limit of %d", len(wanted), maxChannels)
	}
	if data.Rows() < minRows {
		return nil, fmt.Errorf("at least %d rows are needed, and the data have %d", minRows, data.Rows())
	}
	var channels []string
	for _, name := range wanted {
		c, err := numericColumn(data, name)
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(channels, c.Name):
			return nil, fmt.Errorf("column %q is named twice", c.Name)
		case varies(c.Values):
			channels = append(channels, c.Name)
		default:
			j.note("column %q is constant or empty and was left out", c.Name)
		}
	}
	if len(channels) == 0 {
		return nil, errors.New("the data have no numeric column that varies")
	}
	return channels, nil
}

func numericColumn(data *table.Table, name string) (table.Column, error) {
	c, err := data.Column(name)
	if err == nil {
		_, err = model.Numbers(c)
	}
	return c, err
}

func varies(values []float64) bool {
	first := slices.IndexFunc(values, func(v float64) bool { return !math.IsNaN(v) })
	return first >= 0 && slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) && v != values[first] })
}

// readChannels returns the rows that have no hole in the named columns, and their indices. x is nil if there are none.
func readChannels(data *table.Table, names []string) (x *mat.Dense, complete []int, err error) {
	columns, holed := make([][]float64, len(names)), make([]bool, data.Rows())
	for j, name := range names {
		c, err := numericColumn(data, name)
		if err != nil {
			return nil, nil, err
		}
		for i, v := range c.Values {
			if math.IsInf(v, 0) {
				return nil, nil, fmt.Errorf("column %q is infinite in row %d", name, i+1)
			} else if math.IsNaN(v) {
				holed[i] = true
			}
		}
		columns[j] = c.Values
	}
	for i, hole := range holed {
		if !hole {
			complete = append(complete, i)
		}
	}
	if len(complete) == 0 {
		return nil, nil, nil
	}
	x = mat.NewDense(len(complete), len(names), nil)
	for r, i := range complete {
		row := x.RawRowView(r)
		for j, column := range columns {
			row[j] = column[i]
		}
	}
	return x, complete, nil
}

func (j *job) checkSize(complete, rows, channels int) error {
	if j.Sources > channels {
		return fmt.Errorf("cannot find %d sources in %d channels that vary", j.Sources, channels)
	}
	if complete < minRows {
		return fmt.Errorf("at least %d rows without holes are needed, and the data have %d; the Bayesian models can use rows with holes", minRows, complete)
	}
	if complete < rows {
		j.note("%d of %d rows have a hole and were left out; their sources are holes", rows-complete, rows)
	}
	return nil
}

func checkSpread(x *mat.Dense, names []string) error {
	_, sds := decompose.Moments(x)
	for j, sd := range sds {
		if sd == 0 {
			return fmt.Errorf("column %q does not vary measurably in the rows without holes", names[j])
		}
		if math.IsInf(sd, 0) || math.IsNaN(sd) {
			return fmt.Errorf("column %q holds values too large to square", names[j])
		}
	}
	return nil
}
