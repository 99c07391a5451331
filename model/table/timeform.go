package table

import (
	"strings"
	"time"
)

// timeForm says which parts of ISO 8601 the dates or times of a typed column have. As in RFC 3339, a space stands
// between the date and the time.
type timeForm struct{ date, clock, zone bool }

// spell writes all the moments in one form, with as many decimals of a second as any needs: 0, 3, 6 or 9.
// The zero time is a hole.
func (f timeForm) spell(moments []time.Time) []string {
	decimals := 0
	tick := int(time.Second)
	for _, moment := range moments {
		for moment.Nanosecond()%tick != 0 {
			decimals += 3
			tick /= 1000
		}
	}
	var parts []string
	if f.date {
		parts = append(parts, time.DateOnly)
	}
	if f.clock {
		parts = append(parts, time.TimeOnly)
	}
	layout := strings.Join(parts, " ")
	if decimals > 0 {
		layout += "." + strings.Repeat("0", decimals)
	}
	if f.zone {
		layout += "-07:00"
	}
	labels := make([]string, len(moments))
	for i, moment := range moments {
		if moment != (time.Time{}) {
			labels[i] = moment.Format(layout)
		}
	}
	return labels
}
