package cli

import (
	"slices"
	"strconv"

	"example.com/ensemble/models"
)

// modelFlags choose a model's structure.
type modelFlags struct {
	Sources    int      `group:"The model:" placeholder:"N" help:"Number of sources. Chosen by cost if it is not given."`
	Hidden     int      `group:"The model:" placeholder:"N" help:"Number of hidden units."`
	Components int      `group:"The model:" placeholder:"N" help:"Number of Gaussians in a mixture."`
	Activation string   `group:"The model:" placeholder:"NAME" help:"The hidden units: tanh, asinh, softplus or relu. Chosen by cost if it is not given."`
	Shortcut   *bool    `group:"The model:" negatable:"" help:"A linear path beside the network. Chosen by cost if it is not given."`
	Target     string   `group:"The model:" placeholder:"COLUMN" help:"The column that a regression explains."`
	Set        repeated `group:"The model:" placeholder:"NAME=VALUE" help:"A parameter of a model file. May be repeated."`
}

// structureFlags names the flags that set a stock model's structure.
var structureFlags = []string{"sources", "hidden", "components", "activation", "shortcut", "target"}

// takes lists the structure flags that each stock model has a use for.
var takes = map[string][]string{
	"fa":         {"sources"},
	"ifa":        {"sources", "components"},
	"nfa":        {"sources", "hidden", "activation", "shortcut"},
	"nifa":       {"sources", "hidden", "activation", "shortcut", "components"},
	"pnl":        {"sources", "hidden", "activation", "components"},
	"lds":        {"sources"},
	"ndfa":       {"sources", "hidden", "activation", "shortcut"},
	"regression": {"target"},
	"mixture":    {"components"},
}

// without lists the flags that are not among the kept ones.
func without(flags []string, kept ...string) []string {
	return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return slices.Contains(kept, flag) })
}

// settings are the flags as the named stock model takes them. A flag that it has no use for is an error.
func (f modelFlags) settings(c *console, name, sequence string) (models.Settings, error) {
	s := models.Settings{
		Sources: f.Sources, Hidden: f.Hidden, Components: f.Components, Activation: f.Activation, Shortcut: f.Shortcut,
		Target: f.Target, Sequence: sequence,
	}
	for flag, value := range map[string]int{"sources": f.Sources, "hidden": f.Hidden, "components": f.Components} {
		if err := c.refuse("must be at least 1", flag); err != nil && value < 1 {
			return s, err
		}
	}
	if taken, known := takes[name]; known {
		return s, c.refuse("does not apply to "+name, without(structureFlags, taken...)...)
	}
	return s, nil
}

type flagValue struct{ name, value string }

// settingFlags lists the flags that stand for the settings.
func settingFlags(s models.Settings) []flagValue {
	flags := []flagValue{
		{"sources", strconv.Itoa(s.Sources)}, {"hidden", strconv.Itoa(s.Hidden)}, {"components", strconv.Itoa(s.Components)},
		{"activation", s.Activation}, {"target", s.Target}, {"sequence", s.Sequence},
	}
	flags = slices.DeleteFunc(flags, func(f flagValue) bool { return f.value == "" || f.value == "0" })
	switch {
	case s.Shortcut == nil:
		return flags
	case *s.Shortcut:
		return append(flags, flagValue{name: "shortcut"})
	default:
		return append(flags, flagValue{name: "no-shortcut"})
	}
}
