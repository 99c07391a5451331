package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"example.com/ensemble/model"
	"example.com/ensemble/model/star"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

// modelFlags choose a model's structure.
type modelFlags struct {
	Sources    int      `group:"The model:" placeholder:"N" help:"Number of sources. Chosen by cost if it is not given."`
	Hidden     int      `group:"The model:" placeholder:"N" help:"Number of hidden units."`
	Components int      `group:"The model:" placeholder:"N" help:"Number of Gaussians in a mixture."`
	Activation string   `group:"The model:" placeholder:"NAME" help:"The hidden units: tanh, asinh, softplus or relu. Chosen by cost if it is not given."`
	Shortcut   *bool    `group:"The model:" negatable:"" help:"A linear path beside the network. Chosen by cost if it is not given."`
	Target     string   `group:"The model:" placeholder:"COLUMN" help:"The column that a regression explains."`
	Inputs     []string `group:"The model:" placeholder:"COLUMN" help:"Known control inputs of lds and ndfa."`
	Set        repeated `group:"The model:" placeholder:"NAME=VALUE" help:"A parameter of a model file. May be repeated."`
}

// structureFlags names the flags that set a stock model's structure.
var structureFlags = []string{"sources", "hidden", "components", "activation", "shortcut", "target", "inputs"}

// origin is a model as the user gave it, before it meets data. A generated program carries one as JSON.
type origin struct {
	// Name is a stock model's, or else that of the file whose Text this is.
	Name     string            `json:"name,omitempty"`
	Text     *string           `json:"text,omitempty"`
	Params   map[string]string `json:"params,omitempty"`
	Settings models.Settings   `json:"settings"`
	// Graph stands in for all the above, for a model that is known only as a graph.
	Graph  *model.Graph `json:"graph,omitempty"`
	Family vb.Family    `json:"family,omitempty"`
}

// findModel reads the argument MODEL.
func findModel(name string) (origin, error) {
	switch {
	case slices.Contains(models.Names(), name):
		return origin{Name: name}, nil
	case isSeparator(name):
		return origin{}, usagef("%s has no graph and no variational cost; it serves fit, summary, export, apply and report", name)
	case !strings.HasSuffix(strings.ToLower(name), ".star"):
		return origin{}, usagef("there is no stock model %q (there are %s), and a model file's name ends in .star", name, strings.Join(modelNames(), ", "))
	}
	file, err := star.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return origin{}, fmt.Errorf("there is no model file %s", name)
	}
	if err != nil {
		return origin{}, err
	}
	return origin{Name: name, Text: new(file.Text())}, nil
}

// choose reads the argument MODEL, with the flags and the name of any sequence column.
func (f modelFlags) choose(c *console, name, sequence string) (origin, error) {
	o, err := findModel(name)
	if err != nil {
		return o, err
	}
	return f.amend(c, o, sequence)
}

func (f modelFlags) checkCounts(c *console) error {
	for flag, value := range map[string]int{"sources": f.Sources, "hidden": f.Hidden, "components": f.Components} {
		if err := c.refuse("must be at least 1", flag); err != nil && value < 1 {
			return err
		}
	}
	return nil
}

// amend puts the flags before a model's own settings. A flag that the model has no use for is an error.
func (f modelFlags) amend(c *console, o origin, sequence string) (origin, error) {
	if err := f.checkCounts(c); err != nil {
		return o, err
	}
	s := &o.Settings
	s.Sources, s.Hidden, s.Components = cmp.Or(f.Sources, s.Sources), cmp.Or(f.Hidden, s.Hidden), cmp.Or(f.Components, s.Components)
	s.Activation, s.Shortcut = cmp.Or(f.Activation, s.Activation), cmp.Or(f.Shortcut, s.Shortcut)
	s.Target, s.Sequence = cmp.Or(f.Target, s.Target), cmp.Or(sequence, s.Sequence)
	if f.Inputs != nil {
		s.Inputs = f.Inputs
	}
	if o.Text == nil {
		if err := c.refuse("applies only to a model file", "set"); err != nil || o.Graph != nil {
			return o, err
		}
		if err := s.CheckFor(o.Name); err != nil {
			return o, usageError{err}
		}
	}
	params := map[string]string{}
	maps.Copy(params, o.Params)
	for _, setting := range f.Set {
		name, value, found := strings.Cut(setting, "=")
		if params[name] = value; !found {
			return o, usagef("--set takes NAME=VALUE, not %q", setting)
		}
	}
	o.Params = params
	return o, nil
}

// model makes the model for some data.
func (o origin) model(c *console, data *table.Table) (star.Model, error) {
	m := star.Model{Graph: o.Graph}
	switch {
	case o.Graph != nil:
	case o.Text == nil:
		return star.Model{Stock: o.Name, Settings: o.Settings}, nil
	default:
		file, err := star.Parse(o.Name, *o.Text)
		if err != nil {
			return m, err
		}
		m, err = file.Model(data, star.Options{Context: c.ctx, Params: o.Params, Settings: o.Settings, Print: c.remark})
		if err != nil || m.Graph == nil {
			return m, err
		}
	}
	return m, c.refuse("applies only to a stock model; a model file takes --set NAME=VALUE", structureFlags...)
}

// graph makes the model's final graph for some data.
func (o origin) graph(c *console, data *table.Table) (*model.Graph, error) {
	m, err := o.model(c, data)
	if err != nil {
		return nil, err
	}
	g, err := m.FinalGraph(data)
	if err != nil && m.Settings.Sources == 0 && hasSources(m.Stock) {
		return nil, usagef("the graph of %s depends on the number of sources, so give --sources", m.Stock)
	}
	return g, err
}

func hasSources(stock string) bool { return models.Settings{Sources: 1}.CheckFor(stock) == nil }
