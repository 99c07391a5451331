package cli

import (
	"slices"
	"strconv"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
)

func init() {
	register[selectCommand]("select", groupLearn, "Search the number of sources and the structure by cost, and save the best.",
		"ensemble select nifa plant.csv --out plant.fit")
}

type selectCommand struct {
	Model string `arg:"" help:"A stock model with sources, or a .star file that calls one."`
	Out   string `short:"o" writes:"" placeholder:"FIT" help:"The file to save the best fit in."`
	JSON  bool   `name:"json" help:"Write the fits that were tried as JSON, in place of CSV."`
	learnArguments
}

func (x *selectCommand) run(c *console) error {
	from, err := findModel(x.Model)
	if err != nil {
		return err
	}
	var to *vb.Destination
	if x.Out != "" {
		if to, err = c.destination(x.Out, ""); err != nil {
			return err
		}
	}
	j, err := x.prepare(c, from)
	if err != nil {
		return err
	}
	if !hasSources(j.model.Stock) {
		return usagef("%s has no number of sources to select; fit its variants and use compare", x.Model)
	}
	done := showProgress(c, &j.options, x.Verbose)
	found, err := models.Select(c.ctx, j.model.Stock, j.data, j.model.Settings, j.options)
	done()
	if to != nil {
		err = saveTo(c, found.Best, err, to)
	}
	if err != nil {
		return err
	}
	return outputFlags{JSON: x.JSON}.write(c, candidateTable(found.Tried))
}

func candidateTable(tried []models.Candidate) *table.Table {
	var numbers []float64
	var converged []string
	for _, one := range tried {
		numbers = append(numbers, float64(one.Settings.Sources), one.Cost, float64(one.Rows), float64(one.Sweeps))
		converged = append(converged, strconv.FormatBool(one.Converged))
	}
	t := table.FromRows([]string{"sources", "cost", "rows", "sweeps"}, numbers)
	t.Columns = append(t.Columns, table.Column{Name: "converged", Text: converged})
	for row, one := range tried {
		for _, setting := range one.Settings.List() {
			i := slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Name == setting.Name })
			if i < 0 {
				i, t.Columns = len(t.Columns), append(t.Columns, table.Column{Name: setting.Name, Text: make([]string, len(tried))})
			}
			if column := t.Columns[i]; !column.Numeric() {
				column.Text[row] = setting.Value
			}
		}
	}
	return t
}
