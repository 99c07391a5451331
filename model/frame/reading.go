package frame

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Reading is what must be remembered of one file to read a later one in the same way. A fit saves that of its data.
type Reading struct {
	// Missing lists the further spellings of a hole.
	Missing []string `json:"missing,omitempty"`
	// Labels names the columns that are text even where they hold only numbers.
	Labels []string `json:"labels,omitempty"`
	// Named lists the columns that [Options.Columns] asked for. They are measurements, whatever they look like.
	Named []string `json:"named,omitempty"`
	// Time names the columns of the time axis, or is the one item [NoTime].
	Time []string `json:"time,omitempty"`
	// Sequence is [Options.Sequence]. It is not saved, since a fit's graph names its own.
	Sequence string `json:"-"`
}

// NoTime, as the time axis, says that the rows have no times.
const NoTime = "none"

// Apply treats a table that was read without this reading, or made in Go, as [Options.Like] would have. It does not
// change t, and returns t itself if there is nothing to do.
func (r Reading) Apply(t *Table) *Table {
	labels := slices.DeleteFunc(t.present(r.Labels), func(name string) bool {
		return slices.Contains(t.Reading.Named, name) || slices.Contains(t.Reading.Labels, name)
	})
	var missing, time []string
	if t.Reading.Missing == nil {
		missing = r.Missing
	}
	switch {
	case t.Reading.Time != nil:
	case slices.Equal(r.Time, []string{NoTime}):
		time = r.Time
	default:
		time = t.present(r.Time)
	}
	if len(labels)+len(missing)+len(time) == 0 {
		return t
	}
	out := *t
	out.Columns = slices.Clone(t.Columns)
	out.Reading.Labels = slices.Concat(t.Reading.Labels, labels)
	if len(missing) > 0 {
		out.Reading.Missing = missing
	}
	if len(time) > 0 {
		out.Reading.Time = time
	}
	holes := NewHoles(missing)
	for j, c := range out.Columns {
		c = holes.Clear(c)
		if slices.Contains(labels, c.Name) {
			c = c.AsLabels()
			c.Fault = nil
		}
		out.Columns[j] = c
	}
	return &out
}

// present returns the table's own names for those of the named columns that it has.
func (t *Table) present(names []string) []string {
	var found []string
	for _, name := range names {
		if c, err := t.Column(name); err == nil {
			found = append(found, c.Name)
		}
	}
	return found
}

// Holes recognises the declared spellings of a hole. A number matches by value, so "-200" also covers -200,0.
type Holes struct {
	texts  []string
	values []float64
}

// NewHoles takes spellings such as those of [Reading.Missing].
func NewHoles(spellings []string) Holes {
	var h Holes
	for _, spelling := range spellings {
		spelling = strings.TrimSpace(spelling)
		h.texts = append(h.texts, spelling)
		if value, ok := declaredValue(spelling); ok {
			h.values = append(h.values, value)
		}
	}
	return h
}

func declaredValue(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value, err == nil
}

// HasValue reports whether a number is declared a hole.
func (h Holes) HasValue(value float64) bool { return slices.Contains(h.values, value) }

// HasText reports whether a text is declared a hole. Ids too long for a float64 match only digit for digit.
func (h Holes) HasText(text string) bool {
	if slices.Contains(h.texts, text) {
		return true
	}
	if len(h.values) == 0 || text == "" || text[len(text)-1]-'0' > 9 {
		return false
	}
	value, ok := declaredValue(text)
	return ok && math.Abs(value) < exactLimit && h.HasValue(value)
}

// Clear returns the column with the declared cells made holes. It copies the cells only if any change.
func (h Holes) Clear(c Column) Column {
	if len(h.texts) == 0 {
		return c
	}
	c.Text = replaced(c.Text, h.HasText, "")
	c.Values = replaced(c.Values, func(value float64) bool {
		// A code such as -999.9 is stored inexactly in single precision.
		return slices.ContainsFunc(h.values, func(code float64) bool {
			return value == code || value == float64(float32(code))
		})
	}, math.NaN())
	return c
}

func replaced[T any](cells []T, matches func(T) bool, by T) []T {
	if !slices.ContainsFunc(cells, matches) {
		return cells
	}
	cells = slices.Clone(cells)
	for i, cell := range cells {
		if matches(cell) {
			cells[i] = by
		}
	}
	return cells
}
