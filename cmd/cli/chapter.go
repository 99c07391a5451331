package cli

import (
	"errors"
	"os"
	"path/filepath"

	"example.com/ensemble/internal/atomicfile"
	"example.com/ensemble/model/table"
	"example.com/ensemble/report"
)

func init() {
	register[chapterCommand]("chapter", groupTools, "Rerun the chapter's experiments, draw their figures and print what they measure.",
		"ensemble chapter --out chapter\nensemble chapter --out chapter --plant plant.csv --format png")
}

type chapterCommand struct {
	Out     string `required:"" placeholder:"DIR" help:"The folder for index.html and the figures."`
	Plant   string `reads:"" placeholder:"DATA" help:"Process data, for the remaining energy and the reconstructions."`
	Sources int    `placeholder:"N" help:"The most sources to fit to the plant data: 10, or half the channels if that is fewer."`
	Problem string `enum:"mild,hard" default:"mild" help:"The eight-source problem: mild or hard."`
	Rows    int    `default:"1000" placeholder:"N" help:"Rows of each simulated problem (1000)."`
	JSON    bool   `help:"Print the results as JSON."`
	figureFlags
	dataFlags
	learnFlags
}

func (x *chapterCommand) run(c *console) (err error) {
	o := report.ChapterOptions{Rows: x.Rows, Problem: x.Problem, PlantSources: x.Sources, Announce: func(step string) { c.notef("%s", step) }}
	if o.Options, err = x.learnFlags.options(c); err != nil {
		return err
	}
	page := filepath.Join(x.Out, "index.html")
	switch {
	case x.Plant == "":
		err = c.refuse("needs --plant", "sources", "columns", "missing", "sequence", "transpose", "sheet", "separator", "decimal", "header", "skip")
	case atomicfile.SameFile(x.Plant, page):
		err = usagef("%s is an input of this command; write to another folder", page)
	default:
		o.Plant, err = x.load(c, x.Plant)
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(x.Out, 0o777); err != nil {
		return err
	}
	if err := checkWritable(page); err != nil {
		return err
	}
	r, results, err := report.Chapter(c.ctx, o)
	if err != nil {
		return err
	}
	write := table.WriteCSV
	if x.JSON {
		write = table.WriteJSON
	}
	return errors.Join(write(c.stdout, resultTable(results)), r.Save(page), r.SaveFigures(x.Out, x.Format))
}

func resultTable(results []report.Result) *table.Table {
	problems, methods := table.Column{Name: "problem"}, table.Column{Name: "method"}
	var values []float64
	for _, r := range results {
		problems.Text, methods.Text = append(problems.Text, r.Problem), append(methods.Text, r.Method)
		values = append(values, float64(r.Sources), r.SNR, r.Cost, r.RemainingEnergy)
	}
	numbers := table.FromRows([]string{"sources", "snr_db", "cost", "remaining_energy"}, values)
	return &table.Table{Columns: append([]table.Column{problems, methods}, numbers.Columns...)}
}
