package table

import "example.com/ensemble/model/frame"

// The types of a table in memory, which package frame describes.
type (
	Table   = frame.Table
	Column  = frame.Column
	Reading = frame.Reading
	Peers   = frame.Peers
)

// FromRows makes a table of row-major values, one name a column.
func FromRows(names []string, values []float64) *Table { return frame.FromRows(names, values) }
