package frame

import (
	"math"
	"slices"
)

// Shard says which rows of a longer table a table holds, and which processes hold the rest.
type Shard struct {
	Peers Peers
	// Places are the rows' numbers in the whole table, from 0 and rising. Each number belongs to one process.
	Places  []int
	AllRows int
}

// Peers are the processes that share the table; that is this one alone unless it is a shard.
func (t *Table) Peers() Peers {
	if t == nil || t.Shard == nil {
		return alone{}
	}
	return t.Shard.Peers
}

// AllRows is the number of rows in all processes.
func (t *Table) AllRows() int {
	if t.Shard == nil {
		return t.Rows()
	}
	return t.Shard.AllRows
}

// Place is a row's number in the whole table.
func (t *Table) Place(row int) int {
	if t.Shard == nil {
		return row
	}
	return t.Shard.Places[row]
}

// Sample returns about the given number of rows, spread evenly by the golden ratio, and their numbers in t. A larger
// sample holds a smaller one.
func (t *Table) Sample(size int) (sample *Table, rows []int) {
	return t.Where(func(place int) bool {
		_, turn := math.Modf(float64(place) * math.Phi)
		return turn*float64(t.AllRows()) < float64(size)
	})
}

// Where returns the rows whose places pass a test, and their numbers in t. Of a shard it returns a shard.
func (t *Table) Where(test func(place int) bool) (part *Table, rows []int) {
	s, row := &Shard{Peers: t.Peers()}, 0
	for place := range t.AllRows() {
		chosen, own := test(place), row < t.Rows() && t.Place(row) == place
		if chosen && own {
			rows, s.Places = append(rows, row), append(s.Places, s.AllRows)
		}
		if chosen {
			s.AllRows++
		}
		if own {
			row++
		}
	}
	part = t.Take(rows)
	if t.Shard != nil {
		part.Shard = s
	}
	return part, rows
}

// Whole returns, in every process, the table of all rows.
func (t *Table) Whole() *Table {
	if t.Shard == nil {
		return t
	}
	whole := *t
	whole.Shard, whole.Columns = nil, slices.Clone(t.Columns)
	for j, c := range t.Columns {
		if c.Numeric() {
			whole.Columns[j].Values = Join(t, c.Values)
			whole.Columns[j].spellings = t.joinSpellings(c.spellings)
		} else {
			whole.Columns[j].Text = Join(t, c.Text)
		}
	}
	if t.Timing != nil {
		whole.Timing = new(*t.Timing)
		whole.Timing.FileRows = Join(t, t.Timing.FileRows)
	}
	return &whole
}

// Join is given values for the table's rows, one row after another, and returns those of all processes' rows.
func Join[T int | float64 | string](t *Table, values []T) []T {
	if t.Shard == nil {
		return values
	}
	return merge(t.Shard, values, 0, t.Shard.AllRows, true)
}

// funnelValues is about the most values that rank 0 holds of other processes' at a time.
const funnelValues = 1 << 17

// Funnel is [Join] for rank 0 alone, which takes the values a stretch at a time.
func Funnel[T int | float64 | string](t *Table, values []T, take func([]T)) {
	if t.Shard == nil {
		take(values)
		return
	}
	stretch := max(funnelValues/max(slices.Max(Exchange(t.Peers(), t.Shard.width(len(values)))), 1), 1)
	for from := 0; from < t.Shard.AllRows; from += stretch {
		if merged := merge(t.Shard, values, from, min(from+stretch, t.Shard.AllRows), false); t.Peers().Rank() == 0 {
			take(merged)
		}
	}
}

// width is the number of values in each row.
func (s *Shard) width(values int) int { return values / max(len(s.Places), 1) }

func merge[T int | float64 | string](s *Shard, values []T, from, to int, toAll bool) (merged []T) {
	type part struct {
		Places []int
		Values []T
	}
	first, _ := slices.BinarySearch(s.Places, from)
	end, _ := slices.BinarySearch(s.Places, to)
	width := s.width(len(values))
	for _, p := range gather(s.Peers, part{s.Places[first:end], values[first*width : end*width]}, toAll) {
		for i, place := range p.Places {
			if merged == nil {
				width = len(p.Values) / len(p.Places)
				merged = make([]T, (to-from)*width)
			}
			copy(merged[(place-from)*width:], p.Values[i*width:][:width])
		}
	}
	return merged
}

// Total is the sum of every process's x.
func (t *Table) Total(x float64) float64 {
	if t.Shard == nil {
		return x
	}
	sum := []float64{x}
	t.Peers().Sum(sum)
	return sum[0]
}

// Anywhere reports whether a condition holds in any process.
func (t *Table) Anywhere(holds bool) bool {
	if holds {
		return t.Total(1) > 0
	}
	return t.Total(0) > 0
}

// Moments returns the mean and population sd of the values that are not NaN, in all processes, and their number.
func (t *Table) Moments(values []float64) (mean, sd float64, seen int) {
	type moments struct{ Count, Mean, Squares float64 }
	var own moments
	for _, x := range values {
		if !math.IsNaN(x) {
			own.Count++
			gap := x - own.Mean
			own.Mean += gap / own.Count
			own.Squares += gap * (x - own.Mean)
		}
	}
	parts := Exchange(t.Peers(), own)
	all := parts[0]
	for _, part := range parts[1:] {
		if part.Count > 0 {
			gap, share := part.Mean-all.Mean, part.Count/(all.Count+part.Count)
			squares := all.Squares + part.Squares + all.Count*share*gap*gap
			all = moments{all.Count + part.Count, all.Mean + share*gap, squares}
		}
	}
	return all.Mean, math.Sqrt(all.Squares / max(all.Count, 1)), int(all.Count)
}
