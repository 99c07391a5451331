package timeaxis

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"example.com/ensemble/model/frame"
)

// The words in a column's name that suggest a whole time, a part of one, and a count of rows.
var (
	timeWords    = []string{"t", "ts", "time", "times", "timestamp", "stamp", "datetime", "date", "epoch", "unix"}
	unitWords    = []string{"year", "month", "week", "day", "hour", "minute", "second", "seconds", "elapsed"}
	counterWords = []string{"id", "index", "idx", "row", "no", "nr", "sample", "step", "record", "frame", "scan"}

	word = regexp.MustCompile(`\p{Lu}+\p{Ll}*|\p{Ll}+`)
)

const (
	// leastStamps is the fewest rows in which a run of rising values is evidence of anything.
	leastStamps = 8
	// evenShare is the share of a counter's differences that are its one step; the rest are gaps and restarts.
	evenShare = 0.9
)

// Stamps names the numeric columns that hold time stamps or count rows, and so measure nothing. They are those that
//
//   - rise or fall by one fixed step, but for some gaps, or count in ones and start again;
//   - have a name such as time or id, and either never turn back or are evenly stepped, in their order or sorted;
//   - lie in the range of Unix times, and either never turn back or have such a name.
func Stamps(t *frame.Table) []string {
	votes := make([]float64, len(t.Columns))
	for j, c := range t.Columns {
		if c.Numeric() && isStamp(c) {
			votes[j] = 1
		}
	}
	t.Peers().Sum(votes)
	var names []string
	for j, c := range t.Columns {
		if int(votes[j]) == t.Peers().Size() {
			names = append(names, c.Name)
		}
	}
	return names
}

func isStamp(c frame.Column) bool {
	named := hasWord(c.Name, timeWords, unitWords, counterWords)
	if !named && turnsOften(c.Values) {
		return false
	}
	values := slices.DeleteFunc(slices.Clone(c.Values), math.IsNaN)
	if len(values) < leastStamps || slices.Min(values) == slices.Max(values) {
		return false
	}
	step := evenStep(values)
	switch {
	case monotonic(values):
		return named || step != 0 || unixTimes(values)
	case named:
		return step != 0 || unixTimes(values) || evenStep(slices.Sorted(slices.Values(values))) != 0
	default:
		return step == 1
	}
}

// hasWord reports whether one of the words of a name, such as ElapsedTime or time_s, is in one of the lists.
func hasWord(name string, lists ...[]string) bool {
	known := slices.Concat(lists...)
	return slices.ContainsFunc(word.FindAllString(name, -1), func(w string) bool {
		return slices.Contains(known, strings.ToLower(w))
	})
}

// turnsOften rules out a measurement from its first rows, in which it both rises and falls many times.
func turnsOften(values []float64) bool {
	const looked = 200
	var rises, falls int
	for i := 1; i < min(len(values), looked); i++ {
		if values[i] > values[i-1] {
			rises++
		} else if values[i] < values[i-1] {
			falls++
		}
	}
	return min(rises, falls) > looked/4
}

func monotonic(values []float64) bool {
	backwards := slices.Clone(values)
	slices.Reverse(backwards)
	return slices.IsSorted(values) || slices.IsSorted(backwards)
}

// evenStep is the difference that nearly all neighbours have, to within a hundredth, or 0 if there is none.
func evenStep(values []float64) float64 {
	differences := make([]float64, len(values)-1)
	for i := range differences {
		differences[i] = values[i+1] - values[i]
	}
	slices.Sort(differences)
	step := differences[len(differences)/2]
	even := 0.0
	for _, difference := range differences {
		if math.Abs(difference-step) <= math.Abs(step)/100 {
			even++
		}
	}
	if even < evenShare*float64(len(differences)) {
		return 0
	}
	return step
}

// unixTimes reports whether all values are times from 1990 to 2100, in seconds or in thousandths of those down to
// nanoseconds.
func unixTimes(values []float64) bool {
	const from, to = 0.63e9, 4.1e9
	least, most := slices.Min(values), slices.Max(values)
	return slices.ContainsFunc([]float64{1, 1e3, 1e6, 1e9}, func(unit float64) bool {
		return least >= from*unit && most <= to*unit
	})
}

// WithoutStamps returns a table in which the [Stamps] and any named time axis are labels, and tells remark which
// those are. It spares the columns that the table's reading asked for and those that are listed, and changes nothing
// if no numeric column would be left.
func WithoutStamps(t *frame.Table, spared []string, remark func(string)) *frame.Table {
	stamps := slices.Concat(Stamps(t), t.Reading.Time)
	spared = slices.Concat(spared, t.Reading.Named)
	labelled := *t
	labelled.Columns = slices.Clone(t.Columns)
	var changed []string
	for j, c := range t.Columns {
		if c.Numeric() && slices.Contains(stamps, c.Name) && !slices.Contains(spared, c.Name) {
			labelled.Columns[j] = c.AsLabels()
			changed = append(changed, c.Name)
		}
	}
	if changed == nil || labelled.NumericNames() == nil {
		return t
	}
	if remark != nil {
		remark("carried as labels, being time stamps or row counters: " + strings.Join(changed, ", ") +
			" (to model such a column, name it with --columns)")
	}
	return &labelled
}
