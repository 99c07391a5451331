package models

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/ensemble/model"
)

// Settings choose a stock model's structure. What is left at zero is chosen by the model.
type Settings struct {
	Sources int `json:"sources,omitempty"`
	// Hidden is the number of hidden units.
	Hidden int `json:"hidden,omitempty"`
	// Components is the number of Gaussians in a mixture.
	Components int `json:"components,omitempty"`
	// Activation is "tanh", "asinh", "softplus" or "relu".
	Activation string `json:"activation,omitempty"`
	// Shortcut says whether a linear path runs beside the network.
	Shortcut *bool `json:"shortcut,omitempty"`
	// Target is the column that a regression explains.
	Target string `json:"target,omitempty"`
	// Sequence is the column that tells sequences apart.
	Sequence string `json:"sequence,omitempty"`
	// Inputs are the columns that drive a dynamic model, and are taken as given.
	Inputs []string `json:"inputs,omitempty"`

	// Around, if set, builds the graph that holds the stock model: it declares nodes that replace the model's parts,
	// calls add once, and may declare more. It is called for each structure that is tried.
	Around func(g *model.Graph, add func() error) error `json:"-"`
}

// Setting is one of [Settings] that is set, under its name in lower case.
type Setting struct{ Name, Value string }

func (one Setting) String() string { return one.Name + "=" + one.Value }

// List returns the settings that are set.
func (s Settings) List() []Setting {
	list := []Setting{{"activation", s.Activation}, {"shortcut", ""}, {"target", s.Target}, {"sequence", s.Sequence},
		{"inputs", strings.Join(s.Inputs, ",")}}
	if s.Shortcut != nil {
		list[1].Value = strconv.FormatBool(*s.Shortcut)
	}
	counts := []Setting{{"sources", strconv.Itoa(s.Sources)}, {"hidden", strconv.Itoa(s.Hidden)},
		{"components", strconv.Itoa(s.Components)}}
	counts = slices.DeleteFunc(counts, func(one Setting) bool { return one.Value == "0" })
	return append(counts, slices.DeleteFunc(list, func(one Setting) bool { return one.Value == "" })...)
}

// CheckFor is an error if there is no such stock model, or if it has no use for one of the settings.
func (s Settings) CheckFor(name string) error {
	m, err := find(name)
	if err != nil {
		return err
	}
	for _, one := range s.List() {
		if one.Name != "sequence" && !m.takes(one.Name) {
			taken := cmp.Or(strings.Join(m.Takes, ", "), "none")
			return fmt.Errorf("the setting %q does not apply to %s, which takes %s", one.Name, name, taken)
		}
	}
	return nil
}
