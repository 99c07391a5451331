package frame

import "slices"

// TimeGrid is the even steps on which the times of a table's rows lie.
type TimeGrid struct {
	// Columns holds the time axis: one column, or a date and a time of day.
	Columns []string `json:"columns"`
	// Notation is how the times are written: the layout of a date as in package time, "time of day" or "number".
	Notation string `json:"notation"`
	// Step is the time from one row to the next, in a Unit of "second", "weekday" or "month". Numbers have no unit.
	Step float64 `json:"step"`
	Unit string  `json:"unit,omitempty"`
}

// Timing belongs to a table whose rows have been put in time order, one for each step of a grid.
type Timing struct {
	TimeGrid
	// FileRows holds each row's number in the file, from 0, or [MissingStep].
	FileRows []int `json:"-"`
	// AllFileRows is the number of rows in the file.
	AllFileRows int `json:"fileRows"`
}

// MissingStep stands for the row of a time that the file lacks.
const MissingStep = -1

// take returns the timing of some of the rows. It is nil for nil.
func (t *Timing) take(rows []int) *Timing {
	if t == nil {
		return nil
	}
	part := &Timing{TimeGrid: t.TimeGrid, AllFileRows: t.AllFileRows, FileRows: make([]int, len(rows))}
	for i, row := range rows {
		part.FileRows[i] = t.FileRows[row]
	}
	return part
}

// slice returns the timing of a run of the rows. It is nil for nil.
func (t *Timing) slice(from, to int) *Timing {
	if t == nil {
		return nil
	}
	return &Timing{TimeGrid: t.TimeGrid, AllFileRows: t.AllFileRows, FileRows: t.FileRows[from:to]}
}

// RowAt is the inverse of [Table.Place]. It reports false for a row that another process holds.
func (t *Table) RowAt(place int) (row int, held bool) {
	if t.Shard == nil {
		return place, true
	}
	return slices.BinarySearch(t.Shard.Places, place)
}

// FileRow is the number, from 0, that a row has in its file. A missing step has that of the row before it.
func (t *Table) FileRow(row int) int {
	if t.Timing == nil {
		return t.Place(row)
	}
	for row > 0 && t.Timing.FileRows[row] == MissingStep {
		row--
	}
	return t.Timing.FileRows[row]
}
