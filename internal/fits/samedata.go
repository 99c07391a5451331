package fits

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
)

// LearnedFrom reports whether a table holds the fit's own rows, in every column that the graph reads.
func LearnedFrom(f *vb.Fit, data *table.Table) bool {
	names := f.Graph.ColumnsOf(model.Observed, model.Input)
	if f.Graph.Sequence != "" {
		names = append(names, f.Graph.Sequence)
	}
	same := data.Rows() == f.Data.Rows() && !slices.ContainsFunc(names, func(name string) bool { return !sameColumn(f.Data, data, name) })
	return !data.Anywhere(!same)
}

// Comparable is an error unless two fits observe the same cells. Rows match by their places in the file.
func Comparable(f, other *vb.Fit) error {
	data, otherData := inFileOrder(f.Data), inFileOrder(other.Data)
	if data.Rows() != otherData.Rows() {
		return fmt.Errorf("one has %d rows and the other %d", data.Rows(), otherData.Rows())
	}
	own, others := timesObserved(f), timesObserved(other)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(own)), slices.Sorted(maps.Keys(others))) {
		if own[name] != others[name] {
			return fmt.Errorf("column %q is observed %d times by one and %d times by the other", name, own[name], others[name])
		}
		if !sameColumn(data, otherData, name) {
			return fmt.Errorf("their values of column %q differ", name)
		}
	}
	return nil
}

// inFileOrder returns the rows of a table that its file has, in the file's order.
func inFileOrder(t *table.Table) *table.Table {
	if t.Timing == nil {
		return t
	}
	var rows []int
	for row, fileRow := range t.Timing.FileRows {
		if fileRow != frame.MissingStep {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b int) int { return t.Timing.FileRows[a] - t.Timing.FileRows[b] })
	return t.Take(rows)
}

// timesObserved counts the observations of each column.
func timesObserved(f *vb.Fit) map[string]int {
	counts := map[string]int{}
	for _, name := range f.Graph.ColumnsOf(model.Observed) {
		counts[name]++
	}
	return counts
}

func sameColumn(a, b *table.Table, name string) bool {
	x, errX := a.Column(name)
	y, errY := b.Column(name)
	return errX == nil && errY == nil && slices.Equal(x.Text, y.Text) &&
		slices.EqualFunc(x.Values, y.Values, func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) })
}
