package cli

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/ensemble/model/star"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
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

// learnArguments are what every command that learns a model takes.
type learnArguments struct {
	Data    string `arg:"" help:"A table or a recording; - is standard input."`
	Verbose bool   `short:"v" help:"Say which instructions and loops run, and each stage as it starts."`
	modelFlags
	learnFlags
	dataFlags
}

// fitArguments are all that fit takes but the model.
type fitArguments struct {
	Out    string `required:"" short:"o" writes:"" placeholder:"FIT" help:"The file to save the fit in. An earlier fit there is replaced only by a finished one."`
	Resume string `placeholder:"FIT" help:"Continue this fit: exactly on its own data, and from its weights on other rows."`
	learnArguments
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
	to, err := c.destination(x.Out, x.Resume)
	if err != nil {
		return err
	}
	j, err := x.prepare(c, from)
	if err != nil {
		return err
	}
	if x.Resume == "" {
		j.options.Family = cmp.Or(j.options.Family, from.Family)
	}
	if j.options.Kernels, err = matching(c, kernels, j); err != nil {
		return err
	}
	j.options.Checkpoint = checkpoints(c, to)
	done := showProgress(c, &j.options, x.Verbose)
	var fit *vb.Fit
	if x.Resume != "" {
		fit, err = resume(c, x.Resume, j)
	} else {
		fit, err = j.model.Fit(c.ctx, j.data, j.options)
	}
	done()
	if fit != nil && fit.Data.AllRows() < j.data.AllRows() {
		c.notef("the fit holds a sample of %d of the %d rows so far", fit.Data.AllRows(), j.data.AllRows())
	}
	if err == nil && (from.Text != nil || from.Graph != nil) { // a stock model's priors follow the data
		noteConflicts(c, fit, j.options)
	}
	return saveTo(c, fit, err, to)
}

// noteConflicts names the priors that disagree with the data. A failure of this check must not cost the fit.
func noteConflicts(c *console, fit *vb.Fit, o vb.Options) {
	conflicts, err := fit.Conflicts(vb.Options{Context: c.ctx, Threads: o.Threads, Path: o.Path})
	if err != nil {
		c.notef("the priors could not be checked against the data: %v", err)
	}
	for _, conflict := range conflicts {
		c.remark(conflict.Message)
	}
}

// job is all that learning needs.
type job struct {
	model   star.Model
	data    *table.Table
	options vb.Options
}

// prepare checks the flags, reads the data and makes the model.
func (x *learnArguments) prepare(c *console, from origin) (j job, err error) {
	if from, err = x.amend(c, from, x.Sequence); err != nil {
		return j, err
	}
	x.Sequence = from.Settings.Sequence
	if j.options, err = x.learnFlags.options(c); err != nil {
		return j, err
	}
	x.byName = from.Text != nil || from.Graph != nil
	if j.data, err = x.loadShare(c, x.Data); err != nil {
		return j, err
	}
	j.model, err = from.model(c, j.data)
	return j, err
}

// destination checks the file that a fit is to be saved in.
func (c *console) destination(path, resumed string) (*vb.Destination, error) {
	to, err := vb.NewDestination(path, resumed)
	if err != nil {
		return nil, err
	}
	to.Peers = c.peers
	return to, nil
}

// checkpoints saves each checkpoint, and names their file if it is not the fit's own.
func checkpoints(c *console, to *vb.Destination) func(*vb.Fit) error {
	named := to.Unfinished == to.Path
	return func(f *vb.Fit) error {
		if !named {
			c.notef("%s stays as it is until this fit has finished; checkpoints go to %s", to.Path, to.Unfinished)
			named = true
		}
		return to.Checkpoint(f)
	}
}

// saveTo saves what learning returned, even if it was interrupted, and says how it ended.
func saveTo(c *console, fit *vb.Fit, failure error, to *vb.Destination) error {
	if fit == nil || failure != nil && c.ctx.Err() == nil {
		return failure
	}
	if failure != nil {
		if err := to.Interrupt(fit); err != nil {
			return err
		}
		return fmt.Errorf("interrupted after %s; the best state so far is saved, and --resume %s continues it",
			plural(fit.Sweeps(), "sweep"), to.Unfinished)
	}
	if err := to.Finish(fit); err != nil {
		return err
	}
	name, settings, err := models.Describe(fit)
	line := fmt.Sprintf("%s: cost %.2f; %s", commandLine(name, settings), fit.Cost, convergence(fit))
	if !fit.Converged {
		line += "; --resume " + to.Path + " continues it"
	}
	c.notef("%s", strings.TrimPrefix(line, ": "))
	return err
}
