package timeaxis

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The notations of a time that have no layout of a date.
const (
	plainNumber = "number"
	timeOfDay   = "time of day"
)

// dateLayouts are the ways to write a date, as package time describes them. A column keeps to one of them.
var dateLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2006-1", "2006/1", "2006M1", "200601", "1/2006",
	"2/1/2006", "1/2/2006", "2-1-2006", "1-2-2006", "2.1.2006", "2/1/06", "1/2/06", "2-1-06", "1-2-06", "2.1.06",
	"2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006", "2Jan2006", "Jan 2 2006", "Jan 2, 2006",
	"January 2, 2006", "Jan 2006", "January 2006", "Jan-2006", "Jan-06", "2006 Jan", "2006-Jan",
}

// The ways to write a time of day, with or without a zone, alone and after a date.
var (
	clockLayouts = joined(
		[]string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "15.04.05"},
		[]string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " MST", " -0700 MST"})
	clockSuffixes = slices.Concat([]string{""}, joined([]string{" ", "T", ", "}, clockLayouts))
)

func joined(heads, tails []string) (all []string) {
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all
}

// moment is a row's time: a date and time, or else a plain number. The zero value is no time.
type moment struct {
	at     time.Time
	number float64
	known  bool
}

// cellParser reads the cells of one column. Their time of day may vary in form, as midnight is often left out.
type cellParser struct {
	layouts []string
	latest  string // the layout of the latest cell, which is tried first
	fullest string // the longest layout that any cell has had
}

func (p *cellParser) parse(cell string) (time.Time, bool) {
	cell = strings.ToUpper(cell)
	if at, err := time.ParseInLocation(p.latest, cell, time.UTC); err == nil {
		return at, true
	}
	for _, layout := range p.layouts {
		if at, err := time.ParseInLocation(layout, cell, time.UTC); err == nil {
			p.latest = layout
			if len(layout) > len(p.fullest) {
				p.fullest = layout
			}
			return at, true
		}
	}
	return time.Time{}, false
}

// padded turns a layout for reading into one for writing, with leading zeros and any fraction of a second.
var padded = strings.NewReplacer("2006", "2006", "15", "15", "01", "01", "02", "02", "1", "01", "2", "02",
	"05", "05.999999999")

func (p *cellParser) format(at time.Time) string { return at.Format(padded.Replace(p.fullest)) }

// clock reads the times of successive rows, from one column or from a date and a time of day.
type clock struct {
	notation    string // a layout of a date, plainNumber or timeOfDay
	first, hour cellParser
	previous    time.Time
}

func newClock(notation string) *clock {
	c := &clock{notation: notation, hour: cellParser{layouts: append(slices.Clip(clockLayouts), "15")}}
	switch notation {
	case timeOfDay:
		c.first.layouts = clockLayouts
	case "20060102": // whose time of day may follow in plain digits too
		digits := []string{"T150405Z0700", "T150405", "150405", "1504", "15"}
		c.first.layouts = joined([]string{notation}, slices.Concat(clockSuffixes, digits))
	default:
		c.first.layouts = joined([]string{notation}, clockSuffixes)
	}
	return c
}

// read returns the time that one row's cells give. It is not known if one of them is empty.
func (c *clock) read(cells []string) (moment, error) {
	if slices.Contains(cells, "") {
		return moment{}, nil
	}
	unreadable := func() error {
		return fmt.Errorf("%q is not a time in the form of the others", strings.Join(cells, " "))
	}
	if c.notation == plainNumber {
		number, err := parseNumber(cells[0])
		if err != nil || math.IsInf(number, 0) || math.IsNaN(number) || len(cells) > 1 {
			return moment{}, unreadable()
		}
		return moment{number: number, known: true}, nil
	}
	at, ok := c.first.parse(cells[0])
	if ok && len(cells) > 1 {
		at, ok = c.withTimeOfDay(at, cells[1])
	}
	if !ok || c.notation != timeOfDay && !c.plausible(at.Year()) {
		return moment{}, unreadable()
	}
	c.previous = c.nearPrevious(at)
	return moment{at: c.previous, known: true}, nil
}

func parseNumber(cell string) (float64, error) {
	return strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
}

// plausible keeps a run of digits, such as a Unix time, from being read as a date far from our own.
func (c *clock) plausible(year int) bool {
	return !strings.HasPrefix(c.notation, "200601") || year >= 1800 && year <= 2100
}

func (c *clock) withTimeOfDay(date time.Time, cell string) (time.Time, bool) {
	if rest, last := strings.CutPrefix(cell, "24"); last { // the end of the day, which package time does not read
		date = date.AddDate(0, 0, 1)
		cell = "00" + rest
	}
	hour, ok := c.hour.parse(cell)
	year, month, day := date.Date()
	return hour.AddDate(year, int(month)-1, day-1), ok // hour is on 1 January of the year 0
}

// nearPrevious supplies what a notation leaves out, the day or the century, so that the time is closest to the one
// before it.
func (c *clock) nearPrevious(at time.Time) time.Time {
	switch {
	case c.previous.IsZero():
		return at
	case c.notation == timeOfDay:
		return at.AddDate(0, 0, int(math.Round(c.previous.Sub(at).Hours()/24)))
	case !strings.Contains(c.notation, "2006"):
		return at.AddDate(100*int(math.Round(float64(c.previous.Year()-at.Year())/100)), 0, 0)
	}
	return at
}

// write is the inverse of read, for the given number of columns.
func (c *clock) write(m moment, columns int) []string {
	if c.notation == plainNumber {
		return []string{strconv.FormatFloat(m.number, 'f', -1, 64)}
	}
	if columns == 1 {
		return []string{c.first.format(m.at)}
	}
	year, month, day := m.at.Date()
	return []string{c.first.format(time.Date(year, month, day, 0, 0, 0, 0, m.at.Location())), c.hour.format(m.at)}
}
