package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/ensemble/model/frame"
)

// role is what the options ask of a column.
type role int

const (
	chosen   role = iota
	unlisted      // kept only if it is text
	excluded
	label
)

type selection struct {
	roles   []role
	order   []int // the chosen columns
	all     bool  // no column was asked for, so all but the excluded are chosen
	reading Reading
}

// selectForReading lets a reader pass over unwanted columns, which is not possible before a transposition.
func selectForReading(names []string, o Options) (selection, error) {
	if o.Transpose {
		o = Options{}
	}
	return selectColumns(names, o)
}

func selectColumns(names []string, o Options) (selection, error) {
	wanted, unwanted, err := resolve(names, o.Columns)
	if err != nil {
		return selection{}, err
	}
	texts, notTexts, err := resolve(names, o.Labels)
	if err != nil {
		return selection{}, err
	}
	s := selection{roles: make([]role, len(names)), all: len(wanted) == 0}
	if !s.all {
		for j := range s.roles {
			s.roles[j] = unlisted
		}
	}
	for _, j := range wanted {
		if s.roles[j] != chosen {
			s.roles[j], s.order = chosen, append(s.order, j)
		}
	}
	for _, j := range unwanted {
		s.roles[j] = excluded
	}
	for _, j := range texts {
		if !slices.Contains(notTexts, j) {
			s.roles[j] = label
		}
	}
	s.reading.Missing = o.Missing
	for _, j := range s.order {
		if s.roles[j] != excluded {
			s.reading.Named = append(s.reading.Named, names[j])
		}
	}
	for _, j := range positionsOf(names, o.Like.Labels) {
		if s.roles[j] != excluded && !slices.Contains(s.order, j) {
			s.roles[j] = label
		}
	}
	for j, role := range s.roles {
		if role == label {
			s.reading.Labels = append(s.reading.Labels, names[j])
		}
	}
	if err := s.keepTime(names, o); err != nil {
		return selection{}, fmt.Errorf("--time: %w", err)
	}
	if err := s.keepSequence(names, o.Sequence); err != nil {
		return selection{}, fmt.Errorf("--sequence: %w", err)
	}
	return s, nil
}

// keepTime resolves the time axis, and keeps as labels those of its columns that would be left out.
func (s *selection) keepTime(names []string, o Options) error {
	none := []string{frame.NoTime}
	if slices.Equal(o.Time, none) || len(o.Time) == 0 && slices.Equal(o.Like.Time, none) {
		s.reading.Time = none
		return nil
	}
	axis, leftOut, err := resolve(names, o.Time)
	switch {
	case err != nil:
		return err
	case len(leftOut) > 0 || len(axis) > 2:
		return errors.New("name one column, or a date and a time of day")
	case len(o.Time) == 0:
		axis = positionsOf(names, o.Like.Time)
	}
	for _, j := range axis {
		s.reading.Time = append(s.reading.Time, names[j])
		if s.roles[j] != chosen {
			s.roles[j] = label
		}
	}
	return nil
}

func (s *selection) keepSequence(names []string, sequence string) error {
	if sequence == "" {
		return nil
	}
	found, leftOut, err := resolve(names, []string{sequence})
	if err != nil {
		return err
	}
	if len(found) != 1 || len(leftOut) > 0 {
		return errors.New("name one column")
	}
	s.roles[found[0]] = label
	s.reading.Sequence = names[found[0]]
	return nil
}

// positionsOf finds those of an earlier file's columns that this one has.
func positionsOf(names, wanted []string) []int {
	if len(wanted) == 0 {
		return nil
	}
	var found []int
	t := emptyTable(names)
	for _, name := range wanted {
		if c, err := t.Column(name); err == nil {
			found = append(found, slices.Index(names, c.Name))
		}
	}
	return found
}

// emptyTable has named columns and no rows.
func emptyTable(names []string) *Table {
	t := &Table{Columns: make([]Column, len(names))}
	for j, name := range names {
		t.Columns[j].Name = name
	}
	return t
}

// resolve turns items in the notation of Options.Columns into the positions that they include and leave out.
func resolve(names, items []string) (in, out []int, err error) {
	if len(items) == 0 {
		return nil, nil, nil
	}
	position := make(map[string]int, len(names))
	for j, name := range names {
		position[name] = j
	}
	for _, list := range items {
		parts := []string{list}
		if _, ok := position[list]; !ok {
			parts = strings.Split(list, ",")
		}
		for _, item := range parts {
			item = strings.TrimSpace(item)
			if item == "" {
				continue
			}
			into := &in
			if _, ok := position[item]; !ok && (item[0] == '-' || item[0] == '!') {
				item, into = item[1:], &out
			}
			found, err := resolveItem(names, position, item)
			if err != nil {
				return nil, nil, err
			}
			*into = append(*into, found...)
		}
	}
	return in, out, nil
}

func resolveItem(names []string, position map[string]int, item string) ([]int, error) {
	if j, ok := position[item]; ok {
		return []int{j}, nil
	}
	var found []int
	from, to, isRange := strings.Cut(item, "-")
	if !isRange {
		to = from
	} else if to == "" {
		to = strconv.Itoa(len(names))
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	if errors.Join(errFirst, errLast) == nil {
		if first < 1 || last < first || last > len(names) {
			return nil, fmt.Errorf("there are no columns %s: positions run from 1 to %d", item, len(names))
		}
		for j := first; j <= last; j++ {
			found = append(found, j-1)
		}
		return found, nil
	}
	t := emptyTable(names)
	for _, name := range t.Expand(item) {
		c, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		found = append(found, position[c.Name])
	}
	return found, nil
}
