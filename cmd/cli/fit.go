package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"example.com/ensemble/model/star"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/simd"
	"example.com/ensemble/vb/tile"
)

func init() {
	register[fitCommand]("fit", groupLearn, "Learn a stock model or a model file from data.",
		"ensemble fit nifa plant.csv --sources 8 --out plant.fit\nensemble fit growth.star plants.csv --set width=5 --out growth.fit")
}

type fitCommand struct {
	Model string `arg:"" help:"A .star file, or one of ${models}."`
	fitArguments
	separatorFlags
}

// fitArguments are all that learning takes but the model.
type fitArguments struct {
	Data    string `arg:"" help:"A table or a recording; - is standard input."`
	Out     string `required:"" short:"o" writes:"" placeholder:"FIT" help:"The file to save the fit in. It holds a checkpoint while learning runs."`
	Resume  string `placeholder:"FIT" help:"Continue this fit: exactly on its own data, and from its weights on other rows."`
	Verbose bool   `short:"v" help:"Say which instructions and loops run, and each stage as it starts."`
	modelFlags
	learnFlags
	dataFlags
}

func (x *fitCommand) run(c *console) error {
	if isSeparator(x.Model) {
		return x.separate(c)
	}
	if err := c.refuse("does not apply to "+x.Model, separatorOnly...); err != nil {
		return err
	}
	from, err := findModel(x.Model)
	if err != nil {
		return err
	}
	return x.fit(c, from, nil)
}

// fit loads, learns and saves. The kernels may be nil.
func (x *fitArguments) fit(c *console, from origin, kernels tile.Kernels) error {
	from, err := x.amend(c, from, x.Sequence)
	if err != nil {
		return err
	}
	x.Sequence = from.Settings.Sequence
	o, err := x.learnFlags.options()
	if err != nil {
		return err
	}
	data, err := x.load(c, x.Data)
	if err != nil {
		return err
	}
	m, err := from.model(c, data)
	if err != nil {
		return err
	}
	if x.Resume == "" {
		o.Family = cmp.Or(o.Family, from.Family)
	}
	if o.Kernels, err = matching(c, kernels, m, data); err != nil {
		return err
	}
	if info, err := os.Stat(x.Out); err != nil || info.Mode().IsRegular() { // a pipe takes only one fit
		o.Checkpoint = func(f *vb.Fit) error { return f.Save(x.Out) }
	}
	fit, err := x.learn(c, m, data, o)
	return saveLearned(c, fit, err, x.Out)
}

func (x *fitArguments) learn(c *console, m star.Model, data *table.Table, o vb.Options) (*vb.Fit, error) {
	if x.Verbose {
		c.notef("%s on %s, with %s loops", plural(o.Cores(), "thread"), cmp.Or(o.Path, simd.Best().String()), loopsOf(o))
	}
	defer showProgress(c, &o, x.Verbose)()
	if x.Resume != "" {
		return resume(c, x.Resume, m, data, o)
	}
	return m.Fit(c.ctx, data, o)
}

func loopsOf(o vb.Options) string {
	switch {
	case o.Bare:
		return "bare"
	case o.Kernels != nil:
		return "generated"
	default:
		return "built-in"
	}
}

// saveLearned saves what learning returned, even if it was interrupted, and says how it ended.
func saveLearned(c *console, fit *vb.Fit, failure error, path string) error {
	if fit == nil || failure != nil && c.ctx.Err() == nil {
		return failure
	}
	if err := fit.Save(path); err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("interrupted after %s; the best state so far is saved, and --resume %s continues it", plural(fit.Sweeps(), "sweep"), path)
	}
	name, settings, err := models.Describe(fit)
	line := fmt.Sprintf("%s: cost %.2f; %s", commandLine(name, settings), fit.Cost, convergence(fit))
	if !fit.Converged {
		line += "; --resume " + path + " continues it"
	}
	c.notef("%s", strings.TrimPrefix(line, ": "))
	return err
}
