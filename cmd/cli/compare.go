package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/ensemble/model/table"
	"example.com/ensemble/models"
	"example.com/ensemble/vb"
	"example.com/ensemble/vb/infer"
)

func init() {
	register[compareCommand]("compare", groupRead,
		"Rank fits by their cost for the cells that they all explain, best first.",
		"ensemble compare linear.fit nonlinear.fit")
}

type compareCommand struct {
	Fits []string `arg:"" name:"fit" help:"Saved fits."`
	outputFlags
}

func (x *compareCommand) run(c *console) error {
	var fits []*vb.Fit
	var names, converged []string
	for _, path := range x.Fits {
		fit, err := vb.Open(path)
		if err != nil {
			return err
		}
		fits = append(fits, fit)
		name, settings, err := models.Describe(fit)
		if err != nil {
			return err
		}
		names = append(names, commandLine(name, settings))
		converged = append(converged, strconv.FormatBool(fit.Converged))
	}
	costs, err := infer.Compare(c.ctx, fits, vb.Options{Notify: c.remark})
	if err != nil {
		return fmt.Errorf("comparing %s: %w", strings.Join(x.Fits, ", "), err)
	}
	order, excess := make([]int, len(costs)), make([]float64, len(costs))
	for i, cost := range costs {
		order[i], excess[i] = i, cost-slices.Min(costs)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })
	ranking := &table.Table{Columns: []table.Column{
		{Name: "fit", Text: x.Fits}, {Name: "cost", Values: costs}, {Name: "above_best", Values: excess},
		{Name: "converged", Text: converged}, {Name: "model", Text: names},
	}}
	return x.write(c, ranking.Take(order))
}
