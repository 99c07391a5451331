package cli

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"example.com/ensemble/internal/parallel"
	"example.com/ensemble/model/table"
	"example.com/ensemble/vb"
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
		_, err := parallel.Await(c.ctx, func() (struct{}, error) { return struct{}{}, table.Save(f.Out, t) })
		return err
	case f.JSON:
		return table.WriteJSON(untilInterrupted{c}, t)
	default:
		return table.WriteCSV(untilInterrupted{c}, t)
	}
}

// untilInterrupted is standard output, which fails once the console's context has ended.
type untilInterrupted struct{ *console }

func (w untilInterrupted) Write(text []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.stdout.Write(text)
}

// estimateFlags choose what to write of an estimate.
type estimateFlags struct {
	SD        bool          `group:"Output:" name:"sd" xor:"spread" help:"Write standard deviations in place of means."`
	Quantiles probabilities `group:"Output:" xor:"spread" placeholder:"P,..." help:"Write these quantiles in place of means (0.05,0.5,0.95 if none is given)."`
	Labels    bool          `group:"Output:" help:"Put the data's text and date columns first."`
	outputFlags
}

func (f estimateFlags) write(c *console, e vb.Estimate) error {
	out := e.Mean
	switch {
	case e.SD == nil && (f.SD || f.Quantiles != nil):
		return usagef("this result is a point estimate, with no sds or quantiles")
	case f.SD:
		out = e.SD
	case f.Quantiles != nil:
		out = e.QuantileTable()
	}
	if f.Labels {
		out = e.Labelled(out)
	}
	return f.outputFlags.write(c, out)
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
