package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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
	roles []role
	order []int // the chosen columns
	all   bool  // no column was asked for, so all but the excluded are chosen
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
	return s, nil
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
			if item = strings.TrimSpace(item); item == "" {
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
	t := Table{Columns: make([]Column, len(names))}
	for j, name := range names {
		t.Columns[j].Name = name
	}
	for _, name := range t.Expand(item) {
		c, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		found = append(found, position[c.Name])
	}
	return found, nil
}
