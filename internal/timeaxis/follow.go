package timeaxis

import (
	"slices"

	"example.com/ensemble/model/frame"
)

// mostMissingAtOnce bounds the gap between two rows that are taken one at a time.
const mostMissingAtOnce = 1_000_000

// Follower checks the times of rows that arrive one at a time, and counts the steps that are missing between them.
// The zero value is ready for the first row of a sequence.
type Follower struct {
	clock   *clock
	latest  moment
	label   string
	untimed int // the rows since the latest that had a time
}

// Missing returns the number of steps of a grid that come before a row and after the one before. An arranged table has
// its own grid. Without a grid or its columns the number is 0. A faulty row leaves the follower as it was.
func (f *Follower) Missing(grid *frame.TimeGrid, t *frame.Table, row int) (int, error) {
	if t.Timing != nil {
		grid = &t.Timing.TimeGrid
	}
	if grid == nil {
		return 0, nil
	}
	names := grid.Columns
	if t.Reading.Time != nil {
		names = t.Reading.Time
	}
	var a axis
	for _, name := range names {
		if c, err := t.Column(name); err == nil {
			a.columns = append(a.columns, c)
		}
	}
	if len(a.columns) < len(names) || slices.Contains(a.cells(row), "") {
		f.untimed++
		return 0, nil
	}
	next := Follower{clock: f.clock, label: a.label(row)}
	if next.clock == nil {
		next.clock = newClock(grid.Notation)
		if notations := notationsOf(a.columns[0]); notations != nil && !slices.Contains(notations, grid.Notation) {
			next.clock = newClock(notations[0])
		}
	}
	var err error
	next.latest, err = next.clock.read(a.cells(row))
	if err != nil {
		return 0, a.errorf("%w", err)
	}
	if (next.clock.notation == plainNumber) != (grid.Notation == plainNumber) {
		return 0, a.errorf("%q is not a time of the kind that the fit had", next.label)
	}
	missing := 0
	if f.latest.known {
		missing, err = missingBetween(*grid, f.latest, next.latest, mostMissingAtOnce)
		if err != nil {
			return 0, a.errorf("the rows at %s and %s %w", f.label, next.label, err)
		}
	}
	missing = max(missing-f.untimed, 0)
	*f = next
	return missing, nil
}
