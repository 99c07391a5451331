package models

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// takes lists the settings that each stock model has a use for. All take a sequence column.
var takes = map[string][]string{
	"fa":         {"sources"},
	"ifa":        {"sources", "components"},
	"nfa":        {"sources", "hidden", "activation", "shortcut"},
	"nifa":       {"sources", "hidden", "activation", "shortcut", "components"},
	"pnl":        {"sources", "hidden", "activation", "components"},
	"lds":        {"sources", "inputs"},
	"ndfa":       {"sources", "hidden", "activation", "shortcut", "inputs"},
	"regression": {"target"},
	"mixture":    {"components"},
}

// Setting is one of [Settings] that is set, under its name in lower case.
type Setting struct{ Name, Value string }

// List returns the settings that are set.
func (s Settings) List() []Setting {
	list := []Setting{{"activation", s.Activation}, {"shortcut", ""}, {"target", s.Target}, {"sequence", s.Sequence}, {"inputs", strings.Join(s.Inputs, ",")}}
	if s.Shortcut != nil {
		list[1].Value = strconv.FormatBool(*s.Shortcut)
	}
	counts := []Setting{{"sources", strconv.Itoa(s.Sources)}, {"hidden", strconv.Itoa(s.Hidden)}, {"components", strconv.Itoa(s.Components)}}
	counts = slices.DeleteFunc(counts, func(one Setting) bool { return one.Value == "0" })
	return append(counts, slices.DeleteFunc(list, func(one Setting) bool { return one.Value == "" })...)
}

// CheckFor is an error if there is no such stock model, or if it has no use for one of the settings.
func (s Settings) CheckFor(name string) error {
	if _, err := find(name); err != nil {
		return err
	}
	for _, one := range s.List() {
		if taken, listed := takes[name]; listed && one.Name != "sequence" && !slices.Contains(taken, one.Name) {
			return fmt.Errorf("the setting %q does not apply to %s, which takes %s", one.Name, name, strings.Join(taken, ", "))
		}
	}
	return nil
}
