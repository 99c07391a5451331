package timeaxis

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
)

// A table may grow by its missing steps to this many times its rows, and this many more.
const (
	mostGrowth  = 10
	mostFurther = 10_000
)

const takeAsTheyAre = "or give --time none to take each row as one step"

var errDayOrMonth = errors.New("its dates do not show whether the day or the month is first; write them as 2024-01-31")

// placement puts a table's rows on a grid.
type placement struct {
	axis
	grid frame.TimeGrid
	// rows holds the table's row for each step, or [frame.MissingStep].
	rows []int
	// alternatives are other readings of the same columns that give the same order.
	alternatives []placement
}

// place finds the time axis and lays the rows on its grid, which is the known one if that suits. Of several readings
// it takes the one with the fewest missing steps. It returns nil if the rows have no times.
func place(t *frame.Table, sequence string, known *frame.TimeGrid) (*placement, error) {
	choices, err := candidates(t, known)
	if choices == nil {
		return nil, err
	}
	notation := ""
	if known != nil {
		notation = known.Notation
	}
	sequences := sequencesOf(t, sequence)
	var placed []placement
	var fault error
	for _, columns := range choices {
		axes, err := readings(columns, notation)
		fault = cmp.Or(fault, err)
		for _, a := range axes {
			p, err := placeAxis(t, a, sequences, known)
			fault = cmp.Or(fault, err)
			if p != nil {
				placed = append(placed, *p)
			}
		}
	}
	if placed == nil {
		return nil, fault
	}
	return tightest(placed)
}

// tightest chooses the placement with the fewest steps. A tie between different orders is an error.
func tightest(placed []placement) (*placement, error) {
	best := slices.MinFunc(placed, func(a, b placement) int { return len(a.rows) - len(b.rows) })
	for _, other := range placed {
		sameColumns := slices.Equal(other.names(), best.names())
		switch {
		case len(other.rows) > len(best.rows) || other.clock == best.clock:
		case slices.Equal(other.rows, best.rows) && sameColumns:
			best.alternatives = append(best.alternatives, other)
		case slices.Equal(other.rows, best.rows):
		case sameColumns:
			return nil, best.errorf("%w", errDayOrMonth)
		default:
			return nil, fmt.Errorf("columns %q and %q put the rows in different orders; name the time axis with --time",
				best.names(), other.names())
		}
	}
	return &best, nil
}

// sequencesOf lists the rows of each sequence. A row with no label belongs to the sequence of the row before.
func sequencesOf(t *frame.Table, name string) (sequences [][]int) {
	labels, err := t.Column(name)
	numbers := map[string]int{}
	current := ""
	for row := range t.Rows() {
		if err == nil && name != "" {
			current = cmp.Or(model.Label(labels, row), current)
		}
		if _, seen := numbers[current]; !seen {
			numbers[current] = len(sequences)
			sequences = append(sequences, nil)
		}
		sequences[numbers[current]] = append(sequences[numbers[current]], row)
	}
	return sequences
}

// placeAxis lays the rows on the grid of one reading. It returns nil for times that never change, such as a file's
// date in every row, unless they are known to be the axis.
func placeAxis(t *frame.Table, a axis, sequences [][]int, known *frame.TimeGrid) (*placement, error) {
	timed := make([][]int, len(sequences))
	for i, rows := range sequences {
		timed[i] = slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return !a.moments[row].known })
		slices.SortStableFunc(timed[i], a.compare)
	}
	grid, varies := gridOf(a, timed)
	if known != nil && (known.Unit == "") == (grid.Unit == "") {
		grid.Unit = known.Unit
		grid.Step = known.Step
	} else if !varies {
		if t.Reading.Time == nil || t.Rows() == len(sequences) {
			return nil, nil
		}
		grid.Step = 1 // any will do to find the repeated times
	}
	p := &placement{axis: a, grid: grid}
	for _, i := range a.chronological(timed) {
		steps, err := p.onGrid(timed[i], mostGrowth*t.Rows()+mostFurther-len(p.rows))
		if err == nil {
			steps, err = p.withUntimed(t, steps, sequences[i])
		}
		if err != nil {
			return nil, err
		}
		p.rows = append(p.rows, steps...)
	}
	return p, nil
}

func (a axis) compare(row, other int) int {
	first, second := a.moments[row], a.moments[other]
	return cmp.Or(first.at.Compare(second.at), cmp.Compare(first.number, second.number))
}

// chronological orders the sequences: as they come, unless each ends before the one above it begins.
func (a axis) chronological(timed [][]int) []int {
	order := make([]int, len(timed))
	newestFirst := true
	for i, rows := range timed {
		order[i] = i
		newestFirst = newestFirst && len(rows) > 0 && (i == 0 || a.compare(rows[len(rows)-1], timed[i-1][0]) < 0)
	}
	if newestFirst {
		slices.Reverse(order)
	}
	return order
}

// onGrid puts the missing steps between rows that are in time order.
func (p *placement) onGrid(rows []int, most int) (steps []int, err error) {
	for i, row := range rows {
		if i > 0 {
			before := rows[i-1]
			missing, err := missingBetween(p.grid, p.moments[before], p.moments[row], most-len(steps))
			if err != nil {
				return nil, p.errorf("rows %d (%s) and %d (%s) %w", before+1, p.label(before), row+1, p.label(row), err)
			}
			steps = append(steps, slices.Repeat([]int{frame.MissingStep}, missing)...)
		}
		steps = append(steps, row)
	}
	return steps, nil
}

// missingBetween counts the steps that lie between two neighbours. An error continues a sentence about the two.
func missingBetween(grid frame.TimeGrid, from, to moment, most int) (int, error) {
	gap := between(from, to, grid.Unit)
	steps := math.Round(gap / grid.Step)
	switch {
	case from.at.Equal(to.at) && from.number == to.number:
		return 0, errors.New("have the same time; remove one, name the column that tells their series apart with " +
			"--sequence, " + takeAsTheyAre)
	case gap < 0:
		return 0, errors.New("are not in time order, as rows that are taken one at a time must be")
	case steps < 1 || steps < longGap && math.Abs(gap/grid.Step-steps) > jitter:
		return 0, fmt.Errorf("are %s apart, but a step is %s, so the times fit no even grid; resample the data, %s",
			describe(gap, grid.Unit), describe(grid.Step, grid.Unit), takeAsTheyAre)
	case !(steps-1 <= float64(max(most, 0))):
		return 0, fmt.Errorf("are %.0f steps of %s apart, and most steps would be missing; mark separate runs with "+
			"--sequence, resample the data, %s", steps, describe(grid.Step, grid.Unit), takeAsTheyAre)
	}
	return int(steps) - 1, nil
}

// withUntimed places the rows of a sequence that have no time. Such a row takes the step after the row above it, in
// the direction of the file, if that is free. If not, it must be empty, and has no place.
func (p *placement) withUntimed(t *frame.Table, steps, rows []int) ([]int, error) {
	first := slices.IndexFunc(rows, func(row int) bool { return p.moments[row].known })
	if first < 0 {
		return rows, nil
	}
	if !slices.ContainsFunc(rows, func(row int) bool { return !p.moments[row].known }) {
		return steps, nil
	}
	backwards := steps[0] > steps[len(steps)-1]
	if backwards {
		slices.Reverse(steps)
	}
	steps = slices.Concat(slices.Repeat([]int{frame.MissingStep}, first), steps)
	stepOf := map[int]int{}
	for step, row := range steps {
		stepOf[row] = step
	}
	next := 0
	for _, row := range rows {
		switch {
		case p.moments[row].known:
			next = stepOf[row]
		case next == len(steps):
			steps = append(steps, row)
		case steps[next] == frame.MissingStep:
			steps[next] = row
		case isEmpty(t, row):
			continue
		default:
			return nil, p.errorf("row %d has no time, and the step after the row above it is taken; give it one, %s",
				row+1, takeAsTheyAre)
		}
		next++
	}
	if backwards {
		slices.Reverse(steps)
	}
	return steps, nil
}

func isEmpty(t *frame.Table, row int) bool {
	return !slices.ContainsFunc(t.Columns, func(c frame.Column) bool { return c.Numeric() && c.Label(row) != "" })
}
