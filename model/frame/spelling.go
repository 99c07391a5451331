package frame

import (
	"bytes"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// exactLimit is the size from which a float64 cannot hold every whole number.
const exactLimit = 1 << 53

// numberForm turns a value back into the text of its cell. The zero form is the shortest decimal.
// The fields are exported for package gob.
type numberForm struct {
	Zeros    int8 // the whole part is padded to Zeros+1 digits; -1 writes .5
	Decimals int8 // the fraction is padded to so many digits
	Comma    bool
	// Text is a spelling that no padding gives, such as 1E1. It holds only while the cell's value is Value.
	Text  string
	Value float64
}

func (f numberForm) spell(value float64) string {
	if f.Text != "" && f.Value == value {
		return f.Text
	}
	if math.IsInf(value, 0) {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'f', -1, 64), ".")
	whole = strings.TrimLeft(whole, "0")
	text := strings.Repeat("0", max(0, int(f.Zeros)+1-len(whole))) + whole
	fraction += strings.Repeat("0", max(0, int(f.Decimals)-len(fraction)))
	switch {
	case fraction != "" && f.Comma:
		text += "," + fraction
	case fraction != "":
		text += "." + fraction
	case text == "":
		text = "0"
	}
	if value < 0 {
		return "-" + text
	}
	return text
}

// formRun says that the cells from a row on have one form.
type formRun struct {
	From int
	Form numberForm
}

// spellings holds a column's forms in the order of their rows. A column that a program wrote in one format needs
// one run or none, however long it is.
type spellings []formRun

// started counts the runs that start at or before a row.
func (s spellings) started(row int) int {
	return sort.Search(len(s), func(i int) bool { return s[i].From > row })
}

func (s spellings) at(row int) numberForm { return s[:s.started(row)].last() }

func (s spellings) last() numberForm {
	if len(s) == 0 {
		return numberForm{}
	}
	return s[len(s)-1].Form
}

// with gives a form to the rows from one on, which must not lie before the last run.
func (s spellings) with(row int, form numberForm) spellings {
	if form == s.last() {
		return s
	}
	return append(s, formRun{row, form})
}

func (s spellings) take(rows []int) spellings {
	if len(s) == 0 {
		return nil
	}
	var part spellings
	n := 0 // the runs started at the row before
	for i, row := range rows {
		if n > 0 && row < s[n-1].From || n < len(s) && row >= s[n].From {
			n = s.started(row)
			part = part.with(i, s[:n].last())
		}
	}
	return part
}

func (s spellings) slice(from, to int) spellings {
	part := spellings(nil).with(0, s.at(from))
	for _, run := range s[s.started(from):] {
		if run.From >= to {
			break
		}
		part = part.with(run.From-from, run.Form)
	}
	return part
}

// Spell lets a reader record the text of a numeric cell, for [Column.Label]. Rows must come in rising order.
// It passes over what only a measurement looks like: a decimal mark together with more than 15 digits, an exponent,
// a plus sign or marks of thousands.
func (c *Column) Spell(row int, value float64, cell []byte) {
	// A float64 keeps 15 digits, so padding its shortest decimal gives back any plain cell that has no more.
	const mostDigits = 15
	digits := bytes.TrimPrefix(cell, []byte("-"))
	if math.IsNaN(value) || len(digits) > mostDigits+1 && hasMark(digits) {
		return
	}
	whole, size := leadingDigits(digits)
	var fraction []byte
	if len(whole) < len(digits) && hasMark(digits[len(whole):][:1]) {
		fraction, _ = leadingDigits(digits[len(whole)+1:])
	}
	plain := len(whole) == len(digits) || len(fraction) > 0 && len(whole)+1+len(fraction) == len(digits)
	exact := size == math.Trunc(math.Abs(value)) && size < exactLimit && len(whole) <= math.MaxInt8
	switch {
	case plain && exact && (value < 0) == (len(digits) < len(cell)):
		form := c.spellings.last().fitted(whole, fraction)
		if len(fraction) > 0 {
			form.Comma = digits[len(whole)] == ','
		}
		c.spellings = c.spellings.with(row, form)
	case plain || !hasMark(digits):
		c.spellings = c.spellings.with(row, numberForm{Text: string(cell), Value: value})
	}
}

// fitted changes the padding only as far as these digits demand.
func (f numberForm) fitted(whole, fraction []byte) numberForm {
	fit := numberForm{Zeros: f.Zeros, Decimals: f.Decimals, Comma: f.Comma}
	if len(whole) <= int(f.Zeros) || len(whole) > 0 && whole[0] == '0' {
		fit.Zeros = int8(len(whole) - 1)
	}
	if len(fraction) < int(f.Decimals) || len(fraction) > 0 && fraction[len(fraction)-1] == '0' {
		fit.Decimals = int8(len(fraction))
	}
	return fit
}

func hasMark(text []byte) bool {
	return slices.ContainsFunc(text, func(b byte) bool { return b == '.' || b == ',' })
}

// leadingDigits returns the digits that start a text, and the number that they spell.
func leadingDigits(text []byte) (digits []byte, size float64) {
	for i, b := range text {
		if b-'0' > 9 {
			return text[:i], size
		}
		size = 10*size + float64(b-'0')
	}
	return text, size
}

// Spelled returns the numeric column with these labels, one a row, as the spellings of its cells. An empty label
// leaves a cell the usual one.
func (c Column) Spelled(labels []string) Column {
	c.spellings = nil
	for row, value := range c.Values[:min(len(labels), len(c.Values))] {
		if labels[row] == "" {
			c.spellings = c.spellings.with(row, numberForm{})
			continue
		}
		c.Spell(row, value, []byte(labels[row]))
		if !math.IsNaN(value) && c.Label(row) != labels[row] {
			c.spellings = c.spellings.with(row, numberForm{Text: labels[row], Value: value})
		}
	}
	return c
}

// joinSpellings is [Join] for the spellings of a shard's column.
func (t *Table) joinSpellings(own spellings) spellings {
	all := Exchange(t.Peers(), struct{ Runs spellings }{own})
	if !slices.ContainsFunc(all, func(part struct{ Runs spellings }) bool { return len(part.Runs) > 0 }) {
		return nil
	}
	var whole spellings
	passed := make([]int, len(all))
	for place, rank := range Join(t, slices.Repeat([]int{t.Peers().Rank()}, t.Rows())) {
		whole = whole.with(place, all[rank].Runs.at(passed[rank]))
		passed[rank]++
	}
	return whole
}
