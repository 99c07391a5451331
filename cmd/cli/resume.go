package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/star"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

// resume continues a saved fit of the model: exactly if nothing has changed, and otherwise from its weights.
func resume(c *console, path string, j job) (*vb.Fit, error) {
	m, data, o := j.model, j.data, j.options
	fit, err := openShare(path, data)
	if err != nil {
		return nil, err
	}
	if err := checkResumable(fit, m, o); err != nil {
		return nil, fmt.Errorf("cannot resume %s: %w", path, err)
	}
	if o.Restarts > 1 {
		c.notef("continuing the one start that %s holds", path)
	}
	if m.Settings.Around != nil {
		c.notef("continuing with the priors that %s holds", path)
	}
	if fit.LearnedFrom(data) && (m.Graph == nil || sameNumbers(fit.Graph, m.Graph)) {
		return models.Resume(c.ctx, fit, o)
	}
	c.notef("the data or the model differ from those of %s, so learning starts from its weights", path)
	if m.Graph == nil || sameShapes(fit.Graph, m.Graph) {
		fit.Graph = cmp.Or(m.Graph, fit.Graph)
		return models.Extend(c.ctx, fit, data, o)
	}
	return vb.LearnFrom(c.ctx, fit, m.Graph, data, o)
}

func checkResumable(fit *vb.Fit, m star.Model, o vb.Options) error {
	name, settings, err := models.Describe(fit)
	switch {
	case err != nil:
		return err
	case name != m.Stock:
		return fmt.Errorf("it is a fit of %s, not of %s", cmp.Or(name, "a model file"), cmp.Or(m.Stock, "this model file"))
	case o.Family != "" && o.Family != fit.Family:
		return fmt.Errorf("its posterior is %s, not %s", fit.Family, o.Family)
	case slices.ContainsFunc(m.Settings.List(), func(one models.Setting) bool { return !slices.Contains(settings.List(), one) }):
		return fmt.Errorf("its structure is %s", commandLine(name, settings))
	case m.Graph == nil:
		return nil
	case fit.Graph.Sequence != m.Graph.Sequence:
		return fmt.Errorf("its sequence column is %q, not %q", fit.Graph.Sequence, m.Graph.Sequence)
	}
	for _, v := range fit.Graph.Vars() {
		if v.Random() && m.Graph.Var(v.Name) == nil {
			return fmt.Errorf("it has a node %q, and this model has none", v.Name)
		}
	}
	return nil
}

func sameShapes(a, b *model.Graph) bool {
	first, errA := a.Fingerprint()
	second, errB := b.Fingerprint()
	return errA == nil && errB == nil && first == second
}

// sameNumbers reports whether two graphs agree in everything, down to their constants.
func sameNumbers(a, b *model.Graph) bool {
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}
