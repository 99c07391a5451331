package timeaxis

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/ensemble/model/frame"
)

// axis is one way to read a time in each row of a table.
type axis struct {
	columns []frame.Column
	clock   *clock
	moments []moment
}

func (a axis) names() []string {
	names := make([]string, len(a.columns))
	for j, c := range a.columns {
		names[j] = c.Name
	}
	return names
}

func (a axis) cells(row int) []string {
	cells := make([]string, len(a.columns))
	for j, c := range a.columns {
		cells[j] = strings.TrimSpace(c.Label(row))
	}
	return cells
}

// label is a row's time as the file has it.
func (a axis) label(row int) string { return strings.Join(a.cells(row), " ") }

func (a axis) errorf(format string, args ...any) error {
	return fmt.Errorf("time column %q: %w", strings.Join(a.names(), ", "), fmt.Errorf(format, args...))
}

// candidates lists the columns that may be the time axis, each alone or as a date with a time of day. They are those
// that the reading names, or else those of the known grid, or else the dates, times of day and numeric time stamps.
func candidates(t *frame.Table, known *frame.TimeGrid) ([][]frame.Column, error) {
	if named := t.Reading.Time; named != nil {
		return namedColumns(t, named)
	}
	if known != nil {
		if columns, err := namedColumns(t, known.Columns); err == nil {
			return columns, nil
		}
	}
	var dates, hours, alone []frame.Column
	for _, c := range t.Columns {
		if values, numeric := numbers(c); numeric {
			if isHourOfDay(c.Name, values) {
				hours = append(hours, c)
			}
			if isTimeStamp(frame.Column{Name: c.Name, Values: values}) {
				dates = append(dates, c)
			}
		} else if notations := notationsOf(c); slices.Contains(notations, timeOfDay) && !isDate(c) {
			hours = append(hours, c)
			alone = append(alone, c)
		} else if notations != nil && notations[0] != plainNumber {
			dates = append(dates, c)
		}
	}
	var found [][]frame.Column
	for _, date := range slices.DeleteFunc(slices.Clone(dates), func(c frame.Column) bool { return !isDate(c) }) {
		alone = nil // a time of day beside a date is only a part of the time
		for _, hour := range hours {
			found = append(found, []frame.Column{date, hour})
		}
	}
	for _, c := range slices.Concat(dates, alone) {
		found = append(found, []frame.Column{c})
	}
	return found, nil
}

// isDate reports whether a column that could also hold times of day or numbers, as 10.03.04 could, holds dates.
func isDate(c frame.Column) bool {
	notations := notationsOf(c)
	if !slices.Contains(notations, timeOfDay) {
		return notations != nil && notations[0] != plainNumber
	}
	axes, _ := readings([]frame.Column{c}, "") // a column with a fault is reported when it is tried
	return axes != nil && axes[0].clock.notation != timeOfDay
}

func namedColumns(t *frame.Table, names []string) ([][]frame.Column, error) {
	if slices.Equal(names, []string{frame.NoTime}) {
		return nil, nil
	}
	if len(names) == 0 || len(names) > 2 {
		return nil, errors.New("--time takes one column, or a date and a time of day")
	}
	columns := make([]frame.Column, len(names))
	for j, name := range names {
		c, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		columns[j] = c
	}
	if cells := probes(columns[0]); cells != nil && notationsOf(columns[0]) == nil {
		return nil, fmt.Errorf("time column %q: %q is no number, and no date or time in a known form such as "+
			"2024-01-31 18:30:00", columns[0].Name, cells[0])
	}
	return [][]frame.Column{columns}, nil
}

// numbers returns a column's values, if it is numeric or its labels are all numbers.
func numbers(c frame.Column) ([]float64, bool) {
	if c.Numeric() {
		return c.Values, true
	}
	var values []float64
	for _, cell := range c.Text {
		value, err := parseNumber(cell)
		if cell == "" {
			value = math.NaN()
		} else if err != nil {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}

func isHourOfDay(name string, values []float64) bool {
	return hasWord(name, []string{"hour", "hr"}) &&
		!slices.ContainsFunc(values, func(x float64) bool { return x < 0 || x > 24 || math.Mod(x, 1) > 0 })
}

// isTimeStamp tells the stamps that give a row's whole time from the counters, and from a year that many rows share.
func isTimeStamp(c frame.Column) bool {
	if hasWord(c.Name, timeWords) && isDate(c) { // such as 20240131
		return true
	}
	if !isStamp(c) {
		return false
	}
	values := slices.DeleteFunc(slices.Clone(c.Values), math.IsNaN)
	if hasWord(c.Name, timeWords) || unixTimes(values) && !hasWord(c.Name, counterWords) {
		return true
	}
	return hasWord(c.Name, unitWords) && monotonic(values) && len(slices.Compact(values)) == len(values)
}

// probes are a column's first few cells that are not empty.
func probes(c frame.Column) (cells []string) {
	for row := 0; row < c.Len() && len(cells) < 3; row++ {
		if cell := strings.TrimSpace(c.Label(row)); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

// notationsOf lists the notations that read most of a column's first cells, dates first. Plain digits may be a date
// only in a column that is named as one.
func notationsOf(c frame.Column) (notations []string) {
	cells := probes(c)
	if !strings.ContainsAny(strings.Join(cells, ""), "0123456789") {
		return nil
	}
	if _, err := parseNumber(cells[0]); err == nil && !hasWord(c.Name, []string{"date", "datetime", "day", "month"}) {
		return []string{plainNumber}
	}
	for _, notation := range slices.Concat(dateLayouts, []string{timeOfDay, plainNumber}) {
		trial := newClock(notation)
		read := 0
		for _, cell := range cells {
			if _, err := trial.read([]string{cell}); err == nil {
				read++
			}
		}
		if 2*read > len(cells) {
			notations = append(notations, notation)
		}
	}
	return notations
}

// readings returns each way to read all the rows' times from some columns. There can be several, as 01/02/2024 does
// not show which number is the month. A notation that is known from an earlier file settles that.
func readings(columns []frame.Column, known string) (axes []axis, err error) {
	notations := notationsOf(columns[0])
	if slices.Contains(notations, known) {
		if a, err := readAll(columns, known); err == nil {
			return []axis{a}, nil
		}
	}
	furthest := -1
	for _, notation := range notations {
		if axes != nil && (notation == timeOfDay || notation == plainNumber) {
			break // 10.03.04 and 20240131 are dates if they can be
		}
		a, fault := readAll(columns, notation)
		if fault == nil {
			axes = append(axes, a)
		} else if len(a.moments) > furthest {
			furthest = len(a.moments)
			err = fault
		}
	}
	if axes != nil {
		return axes, nil
	}
	return nil, err
}

// readAll reads the rows' times. With an error, it returns those before the faulty one.
func readAll(columns []frame.Column, notation string) (axis, error) {
	a := axis{columns: columns, clock: newClock(notation)}
	for row := range columns[0].Len() {
		m, err := a.clock.read(a.cells(row))
		if err != nil {
			return a, a.errorf("row %d: %w", row+1, err)
		}
		a.moments = append(a.moments, m)
	}
	return a, nil
}
