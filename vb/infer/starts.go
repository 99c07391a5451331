package infer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// startWidth is a start's posterior sd, as a share of the spread of the training rows' means.
const startWidth = 0.1

// starts gives new rows the means of training rows.
type starts struct {
	data     *table.Table
	first    int  // the place of the data's first row in the whole table
	training int  // the number of training rows
	sharded  bool // they are only this process's share
	unknowns []unknown
	size     int
	linked   bool // some are read at a lag
	nearest  [][candidates]int
	// trained marks the rows that are the same as the training row in their place.
	trained []bool
}

// unknown is a per-row variable with a part in the posterior.
type unknown struct {
	*model.Var
	// mean is element i in a training row, or NaN if that is not known.
	mean        func(row, i int) float64
	centre, sds []float64
	// seen holds an observation's new values. Where it has one, its unknown is idle and belongs at zero.
	seen [][]float64
}

func (a *attacher) newStarts(
	ctx context.Context, blocks []engine.Block, data *table.Table, first int,
) (s *starts, err error) {
	s = &starts{data: data, first: first, training: a.fit.Data.Rows(), sharded: a.fit.Data.Shard != nil}
	for _, b := range blocks {
		s.size, s.linked = s.size+b.Size, s.linked || b.Lag > 0
	}
	if a.library == nil || a.library.dynamic() != s.linked {
		if a.library, err = newLibrary(a.fit.Graph, a.fit.Data, s.size, s.linked); err != nil {
			return nil, err
		}
	}
	for _, b := range blocks {
		for _, name := range b.Nodes {
			s.unknowns = append(s.unknowns, a.newUnknown(a.fit.Graph.Var(name), data))
		}
	}
	for from := 0; from < data.Rows(); from += batchRows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		found, err := a.library.nearest(data, span(from, min(from+batchRows, data.Rows())))
		if err != nil {
			return nil, err
		}
		s.nearest = append(s.nearest, found...)
	}
	s.findTrained(cells(a.fit.Data, a.library.columns), cells(data, a.library.columns))
	return s, nil
}

func span(from, to int) []int {
	rows := make([]int, to-from)
	for i := range rows {
		rows[i] = from + i
	}
	return rows
}

// cells returns the values of columns that are known to exist.
func cells(data *table.Table, names []string) [][]float64 {
	columns := make([][]float64, len(names))
	for j, name := range names {
		c, _ := data.Column(name)
		columns[j] = c.Values
	}
	return columns
}

// place is the number of the training row that is in a row's place.
func (s *starts) place(row int) int {
	if s.sharded {
		return s.first + row
	}
	return s.first + s.data.Place(row)
}

func (s *starts) findTrained(training, data [][]float64) {
	s.trained = make([]bool, s.data.Rows())
	for row := range s.trained {
		s.trained[row] = s.place(row) < s.training
		for j := 0; j < len(data) && s.trained[row]; j++ {
			s.trained[row] = cmp.Compare(data[j][row], training[j][s.place(row)]) == 0
		}
	}
}

func (s *starts) allTrained() bool {
	return len(s.trained) == s.training && !slices.Contains(s.trained, false)
}

func (a *attacher) newUnknown(v *model.Var, data *table.Table) unknown {
	u := unknown{Var: v, mean: trainedValues(a.fit, v), seen: observedValues(data, v)}
	for i := range v.Shape().Size() {
		var values []float64
		for _, row := range a.library.rows {
			values = append(values, u.mean(row, i))
		}
		centre, spread := 0.0, 0.0
		if values = slices.DeleteFunc(values, math.IsNaN); len(values) > 0 {
			centre, spread = stat.PopMeanStdDev(values, nil)
		}
		u.centre, u.sds = append(u.centre, centre), append(u.sds, startWidth*cmp.Or(spread, 1))
	}
	return u
}

// observedValues returns the columns of an observation in data that an engine has accepted, and nil for a latent.
func observedValues(data *table.Table, v *model.Var) (columns [][]float64) {
	for _, name := range v.Columns {
		values, _ := engine.ColumnValues(data, name, v.Levels)
		columns = append(columns, values)
	}
	return columns
}

// trainedValues reads a per-row variable in the training rows: its data, or else its posterior mean, or else NaN.
func trainedValues(fit *vb.Fit, v *model.Var) func(row, i int) float64 {
	learned, given := rowMeans(fit, v), observedValues(fit.Data, v)
	return func(row, i int) float64 {
		if given != nil && !math.IsNaN(given[i][row]) {
			return given[i][row]
		}
		return learned(row, i)
	}
}

// rowMeans reads a per-row variable's posterior means in the training rows.
func rowMeans(fit *vb.Fit, v *model.Var) func(row, i int) float64 {
	for _, b := range fit.Posterior {
		offset := 0
		for _, name := range b.Nodes {
			if name == v.Name {
				return func(row, i int) float64 { return b.Mean[(row*b.Size+offset+i)%len(b.Mean)] }
			}
			offset += fit.Graph.Var(name).Shape().Size()
		}
	}
	return func(int, int) float64 { return math.NaN() }
}

// appendMeans adds an unknown's means for a row's nth start. The starts are the row's own place in the training data
// if it has one, then its candidates, and last the centre of all training rows.
func (s *starts) appendMeans(means []float64, u unknown, row, n int) []float64 {
	from := s.place(row)
	if s.trained[row] {
		n--
	}
	if n >= 0 && n < candidates {
		from = s.nearest[row][n]
	}
	for i, centre := range u.centre {
		switch {
		case u.seen != nil && !math.IsNaN(u.seen[i][row]):
			means = append(means, 0)
		case n == candidates || math.IsNaN(u.mean(from, i)):
			means = append(means, centre)
		default:
			means = append(means, u.mean(from, i))
		}
	}
	return means
}

// fill gives each search its row's nth start.
func (s *starts) fill(searches []engine.RowStart, n int) {
	means := make([]float64, 0, len(searches)*s.size)
	for i, search := range searches {
		for _, u := range s.unknowns {
			means = s.appendMeans(means, u, search.Row, n)
		}
		searches[i].Means = means[i*s.size:]
	}
}

// set puts every row at its first start.
func (s *starts) set(e *vb.Engine) error {
	for _, u := range s.unknowns {
		means := make([]float64, 0, s.data.Rows()*len(u.centre))
		for row := range s.data.Rows() {
			means = s.appendMeans(means, u, row, 0)
		}
		if err := e.Set(u.Name, means, u.sds); err != nil {
			return err
		}
	}
	return nil
}
