package cli

import (
	"example.com/ensemble/vb"
)

func init() {
	register[checkCommand]("check", groupLearn, "Validate a model on data, and show its graph and the form of its posterior.",
		"ensemble check growth.star plants.csv\nensemble check nifa plant.csv --sources 8 --dot | dot -Tsvg > graph.svg")
}

type checkCommand struct {
	Model     string `arg:"" help:"A stock model, or a .star file."`
	Data      string `arg:"" help:"A table or a recording; - is standard input."`
	DOT       bool   `name:"dot" aliases:"graphviz" help:"Write the graph for Graphviz."`
	Posterior string `placeholder:"NAME" help:"The form of the posterior: block (the default) or diagonal."`
	modelFlags
	dataFlags
}

func (x *checkCommand) run(c *console) error {
	from, err := x.choose(c, x.Model, x.Sequence)
	if err != nil {
		return err
	}
	x.byName = from.Text != nil
	data, err := x.load(c, x.Data)
	if err != nil {
		return err
	}
	g, err := from.graph(c, data)
	if err != nil {
		return err
	}
	outline, err := vb.Check(g, data, vb.Options{Context: c.ctx, Notify: c.remark, Family: vb.Family(x.Posterior)})
	if err != nil {
		return err
	}
	if x.DOT {
		return outline.WriteDOT(c.stdout)
	}
	return outline.WriteText(c.stdout)
}
