package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/ensemble/model/frame"
)

// Label is a cell as the name of a group, or "" for a hole. That is its text, exactly, except that a whole number
// loses an empty fraction: a program that writes 1 as 1.0 does not mean another group.
func Label(c frame.Column, row int) string { return groupName(c.Label(row)) }

func groupName(text string) string {
	whole, fraction, ok := splitNumber(text)
	thousands := len(fraction) == 3 && strings.Contains(text, ",")
	if ok && strings.Trim(fraction, "0") == "" && !thousands {
		return whole
	}
	return text
}

// splitNumber cuts a plain decimal number at its point or comma. It reports false for any other text.
func splitNumber(text string) (whole, fraction string, ok bool) {
	const digits = "0123456789"
	whole = text
	if mark := strings.IndexAny(text, ".,"); mark >= 0 {
		whole = text[:mark]
		fraction = text[mark+1:]
		if fraction == "" {
			return "", "", false
		}
	}
	unsigned := strings.TrimPrefix(whole, "-")
	return whole, fraction, unsigned != "" && strings.Trim(unsigned, digits) == "" &&
		strings.Trim(fraction, digits) == ""
}

// groupValue is one spelling for all plain decimal numbers of the same value, and "" for any other text.
func groupValue(text string) string {
	whole, fraction, ok := splitNumber(text)
	if !ok {
		return ""
	}
	sign, _ := strings.CutSuffix(whole, strings.TrimPrefix(whole, "-"))
	return sign + strings.TrimLeft(whole, "-0") + "." + strings.TrimRight(fraction, "0")
}

// Levels lists a column's distinct labels, in numerical order if it is numeric and else in alphabetical order.
func Levels(c frame.Column) []string {
	seen := map[string]bool{"": true}
	var levels []string
	for row := range c.Len() {
		if label := Label(c, row); !seen[label] {
			seen[label] = true
			levels = append(levels, label)
		}
	}
	return sortLevels(levels, c.Numeric())
}

// AllLevels is [Levels] for a column of a table that may be a shard, over the rows of all processes.
func AllLevels(t *frame.Table, c frame.Column) []string {
	return slices.Compact(sortLevels(slices.Concat(frame.Exchange(t.Peers(), Levels(c))...), c.Numeric()))
}

func sortLevels(levels []string, numeric bool) []string {
	values := map[string]float64{}
	if numeric {
		for _, level := range levels {
			values[level], _ = strconv.ParseFloat(strings.Replace(level, ",", ".", 1), 64) // any other sorts as text
		}
	}
	slices.SortFunc(levels, func(a, b string) int {
		return cmp.Or(cmp.Compare(values[a], values[b]), cmp.Compare(a, b))
	})
	return levels
}

// Groups finds the cells of later data among a variable's levels.
type Groups struct {
	byName, byValue map[string]int
}

// NoGroup is the place of a label that is not among the levels.
const NoGroup = -1

// NewGroups indexes some levels.
func NewGroups(levels []string) Groups {
	g := Groups{byName: map[string]int{}, byValue: map[string]int{}}
	for place, level := range levels {
		g.byName[level] = place
		value := groupValue(level)
		if _, taken := g.byValue[value]; taken || value == "" {
			place = NoGroup
		}
		g.byValue[value] = place
	}
	return g
}

// Place finds the level that has a cell's text. Failing that it finds the one level that is the same number, if
// there is only one, because spreadsheets and binary files turn 01 into 1.
func (g Groups) Place(cell string) int {
	if place, ok := g.byName[cell]; ok {
		return place
	}
	if place, ok := g.byName[groupName(cell)]; ok {
		return place
	}
	if place, ok := g.byValue[groupValue(cell)]; ok {
		return place
	}
	return NoGroup
}
