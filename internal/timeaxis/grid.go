package timeaxis

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"example.com/ensemble/model/frame"
)

// The units in which a grid's steps are even. A grid of plain numbers has none.
const (
	seconds  = "second"
	weekdays = "weekday"
	months   = "month"
)

const (
	secondsADay = 24 * 60 * 60
	// jitter is how far a gap may be from a whole number of steps, in steps.
	jitter = 0.3
	// longGap is the number of steps from which a gap may have any length, as when a logger is started again.
	longGap = 8
)

// position is a moment in a grid's unit, if that is not the second.
func position(m moment, unit string) float64 {
	switch unit {
	case weekdays:
		year, month, day := m.at.Date()
		sinceMonday := float64(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()/secondsADay + 3)
		weeks := math.Floor(sinceMonday / 7)
		return 5*weeks + min(sinceMonday-7*weeks, 4.4) // a day of the weekend lies off the grid
	case months:
		return float64(12*m.at.Year() + int(m.at.Month()))
	}
	return m.number
}

// between is the time from one moment to another, in a grid's unit.
func between(from, to moment, unit string) float64 {
	if unit == seconds {
		return float64(to.at.Unix()-from.at.Unix()) + float64(to.at.Nanosecond()-from.at.Nanosecond())/1e9
	}
	return position(to, unit) - position(from, unit)
}

// gridOf finds the even steps that sequences of rows, each in time order, come closest to. It returns false if no
// sequence has two different times.
func gridOf(a axis, sequences [][]int) (frame.TimeGrid, bool) {
	grid := frame.TimeGrid{Columns: a.names(), Notation: a.clock.notation}
	if grid.Notation != plainNumber {
		grid.Unit = seconds
	}
	gaps := positiveGaps(a, sequences, grid.Unit)
	if len(gaps) == 0 {
		return grid, false
	}
	if grid.Unit == seconds {
		grid.Unit = calendarUnit(a, gaps)
		gaps = positiveGaps(a, sequences, grid.Unit)
	}
	grid.Step = usualGap(gaps)
	return grid, true
}

// positiveGaps lists the times between neighbours in rising order.
func positiveGaps(a axis, sequences [][]int, unit string) (gaps []float64) {
	for _, rows := range sequences {
		for i := 1; i < len(rows); i++ {
			if gap := between(a.moments[rows[i-1]], a.moments[rows[i]], unit); gap > 0 {
				gaps = append(gaps, gap)
			}
		}
	}
	slices.Sort(gaps)
	return gaps
}

// usualGap is the step of a grid: the median of the shortest gaps that a tenth of all have, to six digits.
func usualGap(sorted []float64) float64 {
	short := sorted[len(sorted)/10]
	from, _ := slices.BinarySearch(sorted, short/1.5)
	to, _ := slices.BinarySearch(sorted, short*1.6)
	return rounded(sorted[(from+to)/2], 6)
}

func rounded(x float64, digits int) float64 {
	if x == math.Trunc(x) {
		return x
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // which reads all that it writes
	return x
}

// calendarUnit recognises steps that are even on the calendar but not in seconds. Months fall on one day of the month
// or on the last; weekdays leave out at least three weekends.
func calendarUnit(a axis, gaps []float64) string {
	days := map[int]bool{}
	weekend := false
	for _, m := range a.moments {
		if !m.known {
			continue
		}
		if !endsMonth(m.at) {
			days[m.at.Day()] = true
		}
		weekend = weekend || m.at.Weekday() == time.Saturday || m.at.Weekday() == time.Sunday
	}
	daily := math.Abs(usualGap(gaps)/secondsADay-1) < jitter && gaps[0] > secondsADay/2
	switch {
	case gaps[0] > 27*secondsADay && len(days) <= 1:
		return months
	case daily && !weekend && len(gaps) >= 3 && gaps[len(gaps)-3] > 2.5*secondsADay:
		return weekdays
	}
	return seconds
}

func endsMonth(at time.Time) bool { return at.AddDate(0, 0, 1).Day() == 1 }

// after is the moment so many steps later.
func after(grid frame.TimeGrid, m moment, steps int) moment {
	units := float64(steps) * grid.Step
	switch grid.Unit {
	case seconds:
		whole, fraction := math.Modf(units)
		nanoseconds := int64(m.at.Nanosecond()) + int64(math.Round(fraction*1e9))
		m.at = time.Unix(m.at.Unix()+int64(whole), nanoseconds).In(m.at.Location())
	case weekdays:
		sinceMonday := (int(m.at.Weekday()) + 6) % 7
		m.at = m.at.AddDate(0, 0, int(units)+2*((sinceMonday+int(units))/5))
	case months:
		first := m.at.AddDate(0, 0, 1-m.at.Day()).AddDate(0, int(units), 0)
		last := first.AddDate(0, 1, -1)
		if endsMonth(m.at) || m.at.Day() > last.Day() {
			return moment{at: last, known: true}
		}
		m.at = first.AddDate(0, 0, m.at.Day()-1)
	default:
		m.number = rounded(m.number+units, 15)
	}
	return m
}

// describe gives a length of time in words, such as "2 days".
func describe(units float64, unit string) string {
	if unit == seconds && math.Mod(units, secondsADay) != 0 && units < 1e9 {
		return time.Duration(units * 1e9).Round(time.Microsecond).String()
	}
	if unit == seconds {
		return describe(units/secondsADay, "day")
	}
	number := strconv.FormatFloat(units, 'g', 6, 64)
	switch {
	case unit == "":
		return number
	case units == 1:
		return "1 " + unit
	default:
		return fmt.Sprintf("%s %ss", number, unit)
	}
}
