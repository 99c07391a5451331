package cli

import (
	"example.com/ensemble/models"
)

func init() {
	register[fitCommand]("fit", groupLearn, "Learn a stock model or a model file from data.",
		"ensemble fit nifa plant.csv --sources 8 --out plant.fit\nensemble fit growth.star plants.csv --set width=5 --out growth.fit")
}

type fitCommand struct {
	Model string `arg:"" help:"A stock model, or a .star file."`
	Data  string `arg:"" help:"A table or a recording; - is standard input."`
	Out   string `required:"" short:"o" writes:"" placeholder:"FIT" help:"The file to save the fit in."`
	modelFlags
	learnFlags
	dataFlags
}

func (x *fitCommand) run(c *console) error {
	s, err := x.settings(c, x.Model, x.Sequence)
	if err != nil {
		return err
	}
	o, err := x.learnFlags.options()
	if err != nil {
		return err
	}
	data, err := x.load(c, x.Data)
	if err != nil {
		return err
	}
	fit, err := models.Fit(c.ctx, x.Model, data, s, o)
	if err != nil {
		return err
	}
	return fit.Save(x.Out)
}
