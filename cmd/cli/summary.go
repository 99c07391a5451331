package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
	"example.com/ensemble/models"
	"example.com/ensemble/models/separate"
	"example.com/ensemble/vb"
)

func init() {
	register[summaryCommand]("summary", groupRead, "Show a fit's cost, convergence and posteriors.",
		"ensemble summary plant.fit\nensemble summary plant.fit --json")
}

// The most elements of a node that the text lists without --all.
const (
	listedVector = 40
	listedMatrix = 12
)

type summaryCommand struct {
	Fit      string  `arg:"" help:"A saved fit."`
	JSON     bool    `name:"json" help:"Write JSON, with every element of every global node."`
	All      bool    `help:"List the elements of large nodes too."`
	Interval float64 `default:"0.9" placeholder:"P" help:"The probability that each interval holds (0.9 by default)."`
}

// fitSummary is what summary --json writes.
type fitSummary struct {
	Model      string                `json:"model,omitempty"`
	Settings   models.Settings       `json:"settings"`
	Rows       int                   `json:"rows"`
	Cost       float64               `json:"cost"`
	Sweeps     int                   `json:"sweeps"`
	Converged  bool                  `json:"converged"`
	ParetoK    *float64              `json:"pareto_k,omitempty"`
	Efficiency float64               `json:"efficiency,omitempty"`
	Corrected  []string              `json:"corrected,omitempty"`
	Widened    []string              `json:"widened,omitempty"`
	Conflicts  []vb.Conflict         `json:"conflicts,omitempty"`
	Method     vb.Method             `json:"method"`
	Posterior  vb.Family             `json:"posterior"`
	Costs      map[string]float64    `json:"costs"`
	Interval   float64               `json:"interval"`
	Nodes      map[string]vb.Summary `json:"nodes"`
	// RowNodes gives the shape, in each row, of the nodes that are left to export.
	RowNodes map[string][]int `json:"row_nodes"`
}

func (x *summaryCommand) run(c *console) error {
	fit, err := vb.Open(x.Fit)
	if err != nil {
		return err
	}
	if fit.Separator != nil {
		return x.writeSeparator(c.stdout, fit.Separator)
	}
	s, err := summarise(fit, x.Interval, vb.Options{Context: c.ctx})
	if err != nil {
		return err
	}
	if x.JSON {
		return json.NewEncoder(c.stdout).Encode(s)
	}
	out := bufio.NewWriter(c.stdout)
	x.writeText(out, fit, s)
	return out.Flush()
}

func summarise(fit *vb.Fit, interval float64, o vb.Options) (s fitSummary, err error) {
	s = fitSummary{
		Rows: fit.Data.Rows(), Cost: fit.Cost, Sweeps: fit.Sweeps(), Converged: fit.Converged, ParetoK: fit.ParetoK, Method: fit.Method,
		Posterior: fit.Family, Costs: fit.Costs, Interval: interval, Nodes: map[string]vb.Summary{}, RowNodes: map[string][]int{},
	}
	if timing := fit.Data.Timing; timing != nil { // the missing steps are no rows of the file
		s.Rows -= len(slices.DeleteFunc(slices.Clone(timing.FileRows), func(row int) bool {
			return row != frame.MissingStep
		}))
	}
	s.Efficiency = fit.Efficiency
	if fit.Response != nil {
		s.Corrected, s.Widened = fit.Response.Nodes, fit.Response.Others
	}
	if s.Model, s.Settings, err = models.Describe(fit); err != nil {
		return s, err
	}
	if s.Conflicts, err = fit.Conflicts(o); err != nil {
		return s, err
	}
	for _, v := range fit.Graph.Vars() {
		if v.Named && v.Shape().PerRow {
			s.RowNodes[v.Name] = append([]int{}, v.Shape().Dims...)
		}
	}
	nodes, err := fit.Summarise(interval, o)
	for _, node := range nodes {
		s.Nodes[node.Name] = node
	}
	return s, err
}

func (x *summaryCommand) writeText(w io.Writer, fit *vb.Fit, s fitSummary) {
	if s.Model != "" {
		fmt.Fprintf(w, "Model: %s\n", printable(commandLine(s.Model, s.Settings)))
	}
	fmt.Fprintf(w, "Cost:  %.2f nats on %d rows; %s\n", s.Cost, s.Rows, convergence(fit))
	if s.ParetoK != nil {
		fmt.Fprintf(w, "Check: Pareto k %.2f, efficiency %.0f%%; %s\n", *s.ParetoK, 100*s.Efficiency, verdict(*s.ParetoK, s.Efficiency))
	}
	fmt.Fprintf(w, "Sds:   %s\n", errorBars(s))
	for _, conflict := range s.Conflicts {
		fmt.Fprintf(w, "Prior: %s\n", printable(conflict.Message))
	}
	if s.Conflicts != nil {
		fmt.Fprintln(w, "       That can distort the figures below. Put the prior in the data's units, or widen it.")
	}
	fmt.Fprintln(w)
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	tail := 50 * (1 - s.Interval)
	if len(s.Nodes) > 0 {
		fmt.Fprintf(columns, "node\t mean\t sd\t %.4g%%\t %.4g%%\n", tail, 100-tail)
	}
	var unlisted []string
	for _, v := range fit.Graph.Vars() {
		node, global := s.Nodes[v.Name]
		if !v.Named {
			continue
		}
		if !global || !x.lists(v, s.Model != "") {
			if v.Shape().Size() > 1 || !global {
				unlisted = append(unlisted, fmt.Sprintf("%s (%v)", printable(v.Name), v.Shape()))
			}
			continue
		}
		writeSpread(columns, "%s", v, node.Spread)
		if node.Scale != nil && !v.HasNamedExp() {
			writeSpread(columns, "exp(%s)", v, *node.Scale)
		}
	}
	_ = columns.Flush() // w keeps the error
	fmt.Fprintln(w, "\nCost by node:")
	for _, name := range slices.Sorted(maps.Keys(s.Costs)) {
		fmt.Fprintf(w, "%12.2f  %s\n", s.Costs[name], printable(name))
	}
	if unlisted != nil {
		fmt.Fprintf(w, "\nMore with export:\n  %s\n", strings.Join(unlisted, "\n  "))
	}
}

// lists says whether the text has a line for each of a node's elements. The inner parts of a stock model mean
// little to a reader unless they are about labelled groups; nor do log sds that are also given plain.
func (x *summaryCommand) lists(v *model.Var, stock bool) bool {
	shape := v.Shape()
	switch {
	case x.All:
		return true
	case stock && v.HasNamedExp():
		return false
	case stock && v.Labels == nil && v.Whole() != "":
		whole := v.Graph().Var(v.Whole())
		return whole != nil && whole.Labels != nil && shape.Size() == 1 && x.lists(whole, stock)
	case len(shape.Dims) > 1:
		return shape.Size() <= listedMatrix
	default:
		return shape.Size() <= listedVector
	}
}

func writeSpread(w io.Writer, format string, v *model.Var, s vb.Spread) {
	for i, name := range v.ElementNames() {
		sd := s.SD[i]
		fmt.Fprintf(w, format+"\t%s\t%s\t%s\t%s\n", printable(name), rounded(s.Mean[i], sd), rounded(sd, sd), rounded(s.Lower[i], sd), rounded(s.Upper[i], sd))
	}
}

// rounded writes x down to the third digit of its sd.
func rounded(x, sd float64) string {
	digits := 3.0
	if math.IsInf(x, 0) || math.IsNaN(x) || math.IsNaN(sd) {
		return fmt.Sprintf("% .3g", x)
	}
	if x != 0 {
		digits += math.Floor(math.Log10(math.Abs(x))) - math.Floor(math.Log10(sd))
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', int(min(max(digits, 1), 15)), 64), 64)
	return fmt.Sprintf("% .15g", short)
}

// errorBars says which sds allow for the correlations between the posterior's blocks.
func errorBars(s fitSummary) string {
	names := slices.Concat(s.Corrected, s.Widened)
	switch {
	case len(names) == 0:
		return "those of the approximation, which may be too narrow"
	case len(names) > 8:
		return "corrected by linear response for " + plural(len(names), "node")
	default:
		return "corrected by linear response for " + printable(strings.Join(names, ", "))
	}
}

// verdict explains the importance weights. Their tail index k is only noise when they hardly vary.
func verdict(k, efficiency float64) string {
	switch {
	case efficiency > 0.9:
		return "over 90%, so the Gaussian approximation is close to the exact posterior"
	case k < 0.5:
		return "k is under 0.5, so the Gaussian approximation is close to the exact posterior"
	case k <= 0.7:
		return "k is from 0.5 to 0.7, so the Gaussian approximation is usable, though the exact posterior has heavier tails"
	default:
		return "k is over 0.7, so the exact posterior is not Gaussian in shape; take the intervals as rough"
	}
}

func convergence(fit *vb.Fit) string {
	if fit.Converged {
		return "converged after " + plural(fit.Sweeps(), "sweep")
	}
	return "did not converge in " + plural(fit.Sweeps(), "sweep")
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// commandLine writes a stock model's settings as the flags that would choose them.
func commandLine(name string, s models.Settings) string {
	for _, one := range s.List() {
		name += " --" + one.Name + " " + one.Value
	}
	return strings.NewReplacer("--shortcut true", "--shortcut", "--shortcut false", "--no-shortcut").Replace(name)
}

func (x *summaryCommand) writeSeparator(w io.Writer, s *separate.Separator) error {
	sources := s.Sources()
	if x.JSON {
		return json.NewEncoder(w).Encode(struct {
			Model    string           `json:"model"`
			Rows     int              `json:"rows"`
			Channels []string         `json:"channels"`
			Notes    []string         `json:"notes,omitempty"`
			Cost     *float64         `json:"cost"`
			Nodes    struct{}         `json:"nodes"`
			RowNodes map[string][]int `json:"row_nodes"`
		}{Model: s.Method(), Rows: sources.Rows(), Channels: s.Channels(), Notes: s.Notes(), RowNodes: map[string][]int{"sources": {len(sources.Columns)}}})
	}
	text := fmt.Sprintf("Model: %s, %s of %s on %s\nIt makes point estimates, and has no variational cost.\n",
		s.Method(), plural(len(sources.Columns), "source"), plural(len(s.Channels()), "channel"), plural(sources.Rows(), "row"))
	for _, note := range s.Notes() {
		text += printable(note) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}
