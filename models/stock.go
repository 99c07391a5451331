package models

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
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

// stock is one stock model.
type stock interface {
	// add declares the model in a graph. It fills unset settings with their plain defaults.
	add(g *model.Graph, s Settings) error
	fit(ctx context.Context, data *table.Table, s Settings, o vb.Options) (*vb.Fit, error)
	resume(ctx context.Context, f *vb.Fit, r recipe, o vb.Options) (*vb.Fit, error)
}

// stocks is filled by the models' files.
var stocks = map[string]stock{}

// recipe is what a fit remembers of the stock model that made it.
type recipe struct {
	Model    string   `json:"model"`
	Settings Settings `json:"settings"`
	// Unfinished is set if the fit stopped before its last stage.
	Unfinished *unfinished `json:"unfinished,omitempty"`
}

// stamp records the recipe in a fit, which may be nil.
func (r recipe) stamp(f *vb.Fit) (err error) {
	if f != nil {
		f.Recipe, err = json.Marshal(r)
	}
	return err
}

// stamping returns options whose checkpoints carry the recipe.
func (r recipe) stamping(o vb.Options) vb.Options {
	if save := o.Checkpoint; save != nil {
		o.Checkpoint = func(f *vb.Fit) error {
			if err := r.stamp(f); err != nil {
				return err
			}
			return save(f)
		}
	}
	return o
}

// Names lists the stock models.
func Names() []string { return slices.Sorted(maps.Keys(stocks)) }

func find(name string) (stock, error) {
	if s := stocks[name]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("there is no stock model %q (there are %s)", name, strings.Join(Names(), ", "))
}

// Graph returns a stock model's final graph for the data, with plain defaults where [Fit] would choose.
func Graph(name string, data *table.Table, s Settings) (*model.Graph, error) {
	m, err := find(name)
	if err != nil {
		return nil, err
	}
	data, err = prepared(name, data, s, vb.Options{})
	if err != nil {
		return nil, err
	}
	return build(m, data, s)
}

func build(m stock, data *table.Table, s Settings) (*model.Graph, error) {
	g := model.New(data)
	g.Sequence = s.Sequence
	add := func() error { return m.add(g, s) }
	var err error
	if s.Around != nil {
		err = s.Around(g, add)
	} else {
		err = add()
	}
	if err != nil {
		return nil, err
	}
	return g, g.Resolve()
}

// Fit learns a stock model. If the context ends it returns the best fit so far with the context's error.
func Fit(ctx context.Context, name string, data *table.Table, s Settings, o vb.Options) (*vb.Fit, error) {
	m, err := find(name)
	if err != nil {
		return nil, err
	}
	if err := s.CheckFor(name); err != nil {
		return nil, err
	}
	o.Context = ctx
	data, err = prepared(name, data, s, o)
	if err != nil {
		return nil, err
	}
	return m.fit(ctx, data, s, o)
}

// Describe returns the stock model that made a fit and the settings that it chose, or "" if none did.
func Describe(f *vb.Fit) (name string, s Settings, err error) {
	r, err := recipeOf(f)
	return r.Model, r.Settings, err
}

func recipeOf(f *vb.Fit) (r recipe, err error) {
	if f.Recipe != nil {
		err = json.Unmarshal(f.Recipe, &r)
	}
	return r, err
}

// Resume continues any fit, exactly as if it had not stopped, for at most [vb.Options.Sweeps] more sweeps.
func Resume(ctx context.Context, f *vb.Fit, o vb.Options) (*vb.Fit, error) {
	o.Context = ctx
	r, err := recipeOf(f)
	if err != nil {
		return nil, err
	}
	if r.Model == "" {
		return vb.Resume(ctx, f, o)
	}
	m, err := find(r.Model)
	if err != nil {
		return nil, err
	}
	return m.resume(ctx, f, r, o)
}
