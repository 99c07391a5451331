package cli

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"example.com/ensemble/codegen"
	"example.com/ensemble/internal/fits"
	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

func init() {
	register[genCommand]("gen", groupTools, "Write a model's kernels as a Go package, or as a program of its own.",
		"ensemble gen growth.star plants.csv --out kernels\nensemble gen nifa plant.csv --sources 8 --out plantfit --main")
}

type genCommand struct {
	Model     string `arg:"" help:"A stock model, a .star file, or a saved fit, whose chosen structure is then used."`
	Data      string `arg:"" optional:"" help:"Data of the kind to be fitted. A fit needs none, nor does a model file without groups."`
	Out       string `required:"" short:"o" placeholder:"DIR" help:"The folder to write the package in."`
	Main      bool   `xor:"package" help:"Write a main package, which takes: fit DATA --out FIT."`
	Package   string `xor:"package" placeholder:"NAME" help:"The package's name (kernels by default)."`
	Posterior string `placeholder:"NAME" help:"The form of the posterior: block (the default) or diagonal."`
	modelFlags
	dataFlags
}

func (x *genCommand) run(c *console) error {
	var data *table.Table
	var err error
	if x.Data != "" {
		x.byName = true // a stock model refuses a faulty column itself
		if data, err = x.load(c, x.Data); err != nil {
			return err
		}
	}
	from, g, data, err := x.subject(c, data)
	if err != nil {
		return err
	}
	from.Family = cmp.Or(vb.Family(x.Posterior), from.Family)
	if from.Text != nil {
		from.Name = filepath.Base(from.Name)
	}
	carried, err := json.Marshal(from)
	if err != nil {
		return err
	}
	o := codegen.Options{Package: x.Package, Main: x.Main, Family: from.Family, Model: carried}
	files, err := parallel.Await(c.ctx, func() (codegen.Files, error) { return codegen.Generate(g, data, o) })
	if err != nil {
		return err
	}
	return files.Write(x.Out)
}

// subject finds the model and its graph, and the data that they are for, which may be nil.
func (x *genCommand) subject(c *console, data *table.Table) (origin, *model.Graph, *table.Table, error) {
	from, err := findModel(x.Model)
	if _, missing := os.Stat(x.Model); isUsage(err) && missing == nil {
		return x.fromFit(c, data)
	}
	if err == nil {
		from, err = x.amend(c, from, x.Sequence)
	}
	if err == nil && data == nil && from.Text == nil {
		err = usagef("the graph of %s depends on the data's columns, so give DATA too", x.Model)
	}
	if err != nil {
		return from, nil, nil, err
	}
	g, err := from.graph(c, data)
	return from, g, data, err
}

func (x *genCommand) fromFit(c *console, data *table.Table) (origin, *model.Graph, *table.Table, error) {
	fit, err := vb.Open(x.Model)
	if err == nil {
		err = fits.Variational(fit)
	}
	if err = cmp.Or(err, c.refuse("does not apply to a saved fit", append([]string{"set"}, structureFlags...)...)); err != nil {
		return origin{}, nil, nil, err
	}
	fit.Graph.Sequence = cmp.Or(x.Sequence, fit.Graph.Sequence)
	from := origin{Graph: fit.Graph, Family: fit.Family, Settings: models.Settings{Sequence: fit.Graph.Sequence}}
	name, settings, err := models.Describe(fit)
	settings.Sequence = fit.Graph.Sequence
	if stock, errStock := models.Graph(name, fit.Data, settings); errStock == nil && stock.Equal(fit.Graph) {
		from.Name, from.Settings, from.Graph = name, settings, nil
	}
	return from, fit.Graph, cmp.Or(data, fit.Data), err
}
