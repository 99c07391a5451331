package cli

import (
	"slices"

	"example.com/ensemble/models"
	"example.com/ensemble/models/separate"
)

// separatorFlags set up the separators that have no variational cost.
type separatorFlags struct {
	Contrast  string   `group:"The other separators:" placeholder:"NAME" help:"fastica's contrast function: logcosh (the default), exp or cube."`
	Deflate   bool     `group:"The other separators:" help:"Make fastica find one source at a time."`
	Grid      int      `group:"The other separators:" placeholder:"N" help:"Map points along each source, for som and gtm."`
	Densities []string `group:"The other separators:" placeholder:"NAME" help:"gtm's source densities, one for all or one for each: ${densities}."`
}

var (
	separatorOnly   = []string{"contrast", "deflate", "grid", "densities"}
	variationalOnly = []string{"hidden", "components", "activation", "shortcut", "target", "inputs", "set", "resume", "tolerance", "method", "posterior", "simd", "bare"}
)

func isSeparator(name string) bool {
	return slices.ContainsFunc(separate.Methods(), func(m separate.Method) bool { return m.Name == name })
}

// modelNames lists the stock models, then the separators.
func modelNames() []string {
	names := models.Names()
	for _, m := range separate.Methods() {
		names = append(names, m.Name)
	}
	return names
}

func (x *fitCommand) separate(c *console) error {
	if err := c.refuse("does not apply to "+x.Model, variationalOnly...); err != nil {
		return err
	}
	if err := x.checkCounts(c); err != nil {
		return err
	}
	o, err := x.learnFlags.options(c)
	if err != nil {
		return err
	}
	if _, err := c.destination(x.Out, ""); err != nil {
		return err
	}
	data, err := x.load(c, x.Data)
	if err != nil {
		return err
	}
	separator, err := separate.Fit(c.ctx, x.Model, data, separate.Options{
		Sources: x.Sources, Seed: o.Seed, Starts: o.Restarts, Iterations: o.Sweeps,
		Contrast: x.Contrast, Deflate: x.Deflate, Grid: x.Grid, Densities: x.Densities,
	})
	if err != nil {
		return err
	}
	for _, note := range separator.Notes() {
		c.notef("%s", note)
	}
	return separator.Save(x.Out)
}
