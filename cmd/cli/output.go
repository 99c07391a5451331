package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/ensemble/model/table"
)

// outputFlags say where a table of results goes.
type outputFlags struct {
	JSON bool   `group:"Output:" name:"json" help:"Write JSON, with an array for each column, in place of CSV."`
	Out  string `group:"Output:" short:"o" writes:"" placeholder:"FILE" help:"Write to a .csv, .json, .npy or .wav file in place of standard output."`
}

func (f outputFlags) write(c *console, t *table.Table) error {
	switch {
	case f.Out != "" && f.JSON && !strings.EqualFold(filepath.Ext(strings.TrimSuffix(f.Out, ".gz")), ".json"):
		return usagef("--json needs an --out that ends in .json, since the extension names the format")
	case f.Out != "":
		return table.Save(f.Out, t)
	case f.JSON:
		return table.WriteJSON(c.stdout, t)
	default:
		return table.WriteCSV(c.stdout, t)
	}
}

// estimate is a table of uncertain values.
type estimate struct {
	// mean and sd have the same numeric columns. sd is nil for a point estimate.
	mean, sd *table.Table
	// quantile gives a quantile of each cell. If it is nil they are taken as Gaussian.
	quantile func(p float64) (*table.Table, error)
	// rows is the data whose rows these are, for its text columns and its sampling rate. It may be nil.
	rows *table.Table
}

// estimateFlags choose what to write of an estimate.
type estimateFlags struct {
	SD        bool          `group:"Output:" name:"sd" xor:"spread" help:"Write standard deviations in place of means."`
	Quantiles probabilities `group:"Output:" xor:"spread" placeholder:"P,..." help:"Write these quantiles in place of means (0.05,0.5,0.95 if none is given)."`
	Labels    bool          `group:"Output:" help:"Put the data's text and date columns first."`
	outputFlags
}

func (f estimateFlags) write(c *console, e estimate) error {
	out := &table.Table{Columns: e.mean.Columns, Rate: e.mean.Rate}
	switch {
	case e.sd == nil && (f.SD || f.Quantiles != nil):
		return usagef("this result is a point estimate, with no sds or quantiles")
	case f.SD:
		out.Columns = e.sd.Columns
	case f.Quantiles != nil:
		var err error
		if out.Columns, err = e.quantiles(f.Quantiles); err != nil {
			return err
		}
	}
	if e.rows != nil {
		if out.Rate = e.rows.Rate; f.Labels {
			out.Columns = append(labelsOf(e.rows, out), out.Columns...)
		}
	}
	return f.outputFlags.write(c, out)
}

// labelsOf lists the text columns of the data that the result lacks.
func labelsOf(data, result *table.Table) []table.Column {
	return slices.DeleteFunc(slices.Clone(data.Columns), func(c table.Column) bool {
		return c.Numeric() || slices.ContainsFunc(result.Columns, func(have table.Column) bool { return have.Name == c.Name })
	})
}

// quantiles returns all columns at the first probability, then all at the next, named as in x_q0.05.
func (e estimate) quantiles(ps []float64) (columns []table.Column, err error) {
	if e.quantile == nil {
		e.quantile = e.gaussianQuantile
	}
	for _, p := range ps {
		t, err := e.quantile(p)
		if err != nil {
			return nil, err
		}
		for _, c := range t.Columns {
			c.Name = fmt.Sprintf("%s_q%v", c.Name, p)
			columns = append(columns, c)
		}
	}
	return columns, nil
}

func (e estimate) gaussianQuantile(p float64) (*table.Table, error) {
	z, t := distuv.UnitNormal.Quantile(p), &table.Table{}
	for j, c := range e.mean.Columns {
		if !c.Numeric() {
			continue
		}
		c.Values = slices.Clone(c.Values)
		for i, sd := range e.sd.Columns[j].Values {
			c.Values[i] += z * sd
		}
		t.Columns = append(t.Columns, c)
	}
	return t, nil
}

// probabilities is a flag's list of numbers between 0 and 1, which may be left out.
type probabilities []float64

// Decode implements [kong.MapperValue].
func (p *probabilities) Decode(ctx *kong.DecodeContext) error {
	next := ctx.Scan.Peek()
	if next.Type != kong.FlagValueToken && (next.IsEOL() || strings.Trim(next.String(), "0123456789.,eE-") != "") {
		*p = probabilities{0.05, 0.5, 0.95}
		return nil
	}
	for item := range strings.SplitSeq(ctx.Scan.Pop().String(), ",") {
		value, err := strconv.ParseFloat(item, 64)
		if err != nil || !(value > 0 && value < 1) {
			return fmt.Errorf("a quantile lies between 0 and 1, and %q does not", item)
		}
		*p = append(*p, value)
	}
	return nil
}
