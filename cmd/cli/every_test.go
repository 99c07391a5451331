package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/ensemble/model/table"
)

const everyRows = 48

// subject is a model, with the columns of its data. The last one is observed, and gets holes.
type subject struct {
	model, flags, columns string
	// inputs are the columns that it takes as given, and node is one to export.
	inputs, node string
	// rowLatents says that apply has something to write, and separator that the fit has no posterior.
	rowLatents, separator bool
	// cannotPredict is the reason why it predicts nothing from data without the last column.
	cannotPredict string
}

const (
	channels     = "a,b,c"
	nothingGiven = "nothing to predict from"
	seasonalFile = `m = index("month")
season = gaussian("season", mean = 0, sd = 3, shape = m.levels)
level = gaussian("level", mean = delay("level"), sd = 0.3, shape = rows)
observe("y", mean = level + season[m], log_sd = gaussian("noise", mean = 0, sd = 1))`
)

func subjects() []subject {
	const network = "--sources 2 --hidden 3 --activation tanh --no-shortcut"
	all := []subject{
		{model: "fa", flags: "--sources 2"},
		{model: "ifa", flags: "--sources 2"},
		{model: "nfa", flags: network},
		{model: "nifa", flags: network},
		{model: "pnl", flags: "--sources 2 --hidden 2"},
		{model: "lds", flags: "--sources 2"},
		{model: "ndfa", flags: network + " --inputs a", inputs: "a"},
		{model: "mixture", flags: "--components 2", node: "weights"},
		{model: "delayed_mixing.star"},
	}
	for i := range all {
		all[i].columns = channels
		all[i].rowLatents = true
	}
	for _, name := range []string{"fastica", "pnl-mi", "som", "gtm", "darmois"} {
		all = append(all, subject{model: name, flags: "--sources 2", columns: "a,b", separator: true})
	}
	return append(all, []subject{
		{model: "regression", flags: "--target y", columns: "month,x,y", inputs: "month,x", node: "beta"},
		{model: "seasonal.star", columns: "month,y", inputs: "month", node: "level", rowLatents: true},
		{model: "autoregression.star", columns: "y", node: "sigma", cannotPredict: nothingGiven},
		{model: "counts.star", columns: "x,y:count", inputs: "x", node: "beta"},
		{model: "eight_schools.star", columns: "sigma:size,y", inputs: "sigma", node: "theta", rowLatents: true},
		{model: "heteroscedastic.star", columns: "x,y", inputs: "x", node: "gamma"},
		{model: "kidiq.star", columns: "mom_iq,kid_score", inputs: "mom_iq", node: "sigma"},
		{model: "least_squares.star", columns: "y,x", inputs: "x", node: "beta"},
		{model: "local_level.star", columns: "y", node: "step_variance", rowLatents: true, cannotPredict: nothingGiven},
		{model: "logistic.star", columns: "x,y:binary", inputs: "x", node: "beta"},
		{
			model:   "mesquite.star",
			columns: "diam1:size,diam2:size,canopy_height:size,total_height:size,density:size,group:binary,weight:size",
			inputs:  "diam1,diam2,canopy_height,total_height,density,group",
			node:    "sigma",
		},
		{
			model:   "radon.star",
			columns: "county_idx:count,log_uppm,floor_measure:binary,log_radon",
			inputs:  "county_idx,log_uppm,floor_measure",
			node:    "alpha",
		},
		{model: "robust.star", columns: "x,y", inputs: "x", node: "tails"},
		{model: "sblrc.star", columns: "X[1],X[2],y", inputs: "X[1],X[2]", node: "beta"},
		{
			model:         "stochastic_volatility.star",
			columns:       "y",
			node:          "volatility",
			rowLatents:    true,
			cannotPredict: nothingGiven,
		},
		{model: "two_gaussians.star", columns: "y", node: "theta", rowLatents: true, cannotPredict: nothingGiven},
	}...)
}

// data makes columns that share two slow waves, after one of labels.
func (s subject) data() *table.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	t := &table.Table{Columns: []table.Column{{Name: "tag"}}}
	for row := range everyRows {
		t.Columns[0].Text = append(t.Columns[0].Text, fmt.Sprint("r", row))
	}
	for j, spec := range strings.Split(s.columns, ",") {
		name, sort, _ := strings.Cut(spec, ":")
		c := table.Column{Name: name}
		for row := range everyRows {
			x := math.Sin(float64(row)/3) + math.Cos(float64(j))*math.Sin(float64(row)/1.3) + 0.4*rng.NormFloat64()
			switch {
			case name == "month":
				c.Text = append(c.Text, fmt.Sprint("m", row%4))
			case sort == "count":
				c.Values = append(c.Values, math.Floor(math.Exp(x)))
			case sort == "binary":
				c.Values = append(c.Values, max(math.Copysign(1, x+rng.NormFloat64()), 0))
			case sort == "size":
				c.Values = append(c.Values, math.Exp(x))
			default:
				c.Values = append(c.Values, x)
			}
		}
		t.Columns = append(t.Columns, c)
	}
	return t
}

// trial runs commands on the files in a folder of its own.
type trial struct {
	*testing.T
	folder string
}

// run takes a command line in which @ stands for the folder.
func (t trial) run(line string) (status int, stdout, stderr string) {
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.Replace(args[i], "@", t.folder+string(filepath.Separator), 1)
	}
	var out, remarks bytes.Buffer
	return Run(t.Context(), args, &out, &remarks), out.String(), remarks.String()
}

// succeeds returns the output of a command, unless a reason is given. The command must then refuse with that reason.
func (t trial) succeeds(line, reason string) (stdout string, ok bool) {
	t.Helper()
	status, stdout, stderr := t.run(line)
	if (status == 0) != (reason == "") || !strings.Contains(stderr, reason) {
		t.Errorf("%s: status %d with %q, want the reason %q", line, status, stderr, reason)
	}
	return stdout, status == 0
}

// writes checks that a command's table has so many rows, unless that is 0, and that its numbers are finite.
func (t trial) writes(line string, rows int, reason string) *table.Table {
	t.Helper()
	stdout, ok := t.succeeds(line, reason)
	if !ok {
		return nil
	}
	name, o := "out.csv", table.Options{Header: "yes"}
	if strings.Contains(line, "--json") {
		name, o = "out.json", table.Options{}
	}
	got, err := table.Read(strings.NewReader(stdout), name, o)
	if err != nil {
		t.Errorf("%s: %v", line, err)
		return nil
	}
	if rows > 0 && got.Rows() != rows {
		t.Errorf("%s: %d rows, want %d", line, got.Rows(), rows)
	}
	for _, c := range got.Columns {
		empty := c.Name == "model" // as compare leaves it for a model file
		if !empty && slices.ContainsFunc(c.Values, func(x float64) bool { return math.IsNaN(x - x) }) {
			t.Errorf("%s: column %s is %v", line, c.Name, c.Values)
		}
	}
	return got
}

// estimates checks a command's means, sds and quantiles against one another.
func (t trial) estimates(line string, rows int, reason, spreadReason string) {
	t.Helper()
	if reason != "" {
		t.succeeds(line, reason)
		return
	}
	means := t.writes(line+" --json", rows, "")
	sds := t.writes(line+" --sd", rows, spreadReason)
	quantiles := t.writes(line+" --quantiles 0.01,0.99", rows, spreadReason)
	if means == nil || sds == nil || quantiles == nil {
		return
	}
	width := len(sds.Columns)
	if len(means.Columns) != width || len(quantiles.Columns) != 2*width {
		t.Errorf("%s: %d means, %d sds and %d quantiles", line, len(means.Columns), width, len(quantiles.Columns))
		return
	}
	for j, c := range sds.Columns {
		for row, sd := range c.Values {
			mean := means.Columns[j].Values[row]
			low, high := quantiles.Columns[j].Values[row], quantiles.Columns[width+j].Values[row]
			// By Cantelli's inequality, no quantile at 0.01 lies more than 10 sds from the mean.
			if reach := 10*sd + 1e-9; sd < 0 || low > high || low < mean-reach || high > mean+reach {
				t.Errorf("%s: %s in row %d is %v ± %v, from %v to %v", line, c.Name, row+1, mean, sd, low, high)
				return
			}
		}
	}
}

func (t trial) save(name string, data *table.Table) {
	if err := table.Save(filepath.Join(t.folder, name), data); err != nil {
		t.Fatal(err)
	}
}

// prepare writes the subject's files, and returns the model and the data as fit takes them.
func (t trial) prepare(s subject) string {
	data := s.data()
	t.save("data.csv", data)
	observed := slices.IndexFunc(data.Columns[1:], func(c table.Column) bool {
		return !slices.Contains(strings.Split(s.inputs, ","), c.Name)
	}) + 1
	t.save("lacking.csv", &table.Table{Columns: slices.Delete(slices.Clone(data.Columns), observed, observed+1)})
	holed := s.data()
	for _, row := range []int{9, 20, 21} {
		holed.Columns[observed].Values[row] = math.NaN()
	}
	t.save("holes.csv", holed)

	switch {
	case s.model == "seasonal.star":
		mustWrite(t.T, filepath.Join(t.folder, s.model), seasonalFile)
		return "@" + s.model + " @data.csv"
	case s.model == "sblrc.star":
		var x [][]float64
		for row := range everyRows {
			x = append(x, []float64{data.Columns[1].Values[row], data.Columns[2].Values[row]})
		}
		text, _ := json.Marshal(map[string]any{"D": 2, "X": x, "y": data.Columns[3].Values})
		mustWrite(t.T, filepath.Join(t.folder, "data.json"), string(text))
		return "../../models/examples/sblrc.star @data.json"
	case strings.HasSuffix(s.model, ".star"):
		return "../../models/examples/" + s.model + " @data.csv"
	}
	return s.model + " @data.csv " + s.flags
}

func reasonIf(condition bool, reason string) string {
	if condition {
		return reason
	}
	return ""
}

func TestEveryCommandOnEveryKindOfFit(t *testing.T) {
	wanted := modelNames()
	files, _ := os.ReadDir("../../models/examples")
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".star") {
			wanted = append(wanted, file.Name())
		}
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(subjects(), func(s subject) bool { return s.model == name }) {
			t.Errorf("no subject covers %s", name)
		}
	}
	for _, s := range subjects() {
		t.Run(s.model, func(t *testing.T) {
			t.Parallel()
			trial{t, t.TempDir()}.everyCommand(s)
		})
	}
}

func (t trial) everyCommand(s subject) {
	modelAndData := t.prepare(s)
	sweeps := " --sweeps 30"
	if strings.HasSuffix(s.model, ".star") || s.model == "regression" {
		sweeps = " --sweeps 300" // enough to converge, and so to have corrected error bars
	}
	if s.model == "darmois" {
		sweeps = ""
	}
	if _, ok := t.succeeds("fit "+modelAndData+" --out @a.fit"+sweeps, ""); !ok {
		return
	}
	noPosterior := reasonIf(s.separator, "no variational cost")
	pointsOnly := reasonIf(s.separator, "point estimate")

	t.succeeds("check "+modelAndData, reasonIf(s.separator, "no graph"))
	t.succeeds("gen @a.fit --out @kernels", noPosterior)
	t.succeeds("report @a.fit --out @a.html", "")
	if text, _ := t.succeeds("summary @a.fit --all", ""); strings.Contains(text, "NaN") {
		t.Errorf("the summary is %s", text)
	}
	if text, _ := t.succeeds("summary @a.fit --json", ""); !json.Valid([]byte(text)) {
		t.Errorf("the summary is %s", text)
	}
	t.writes("compare @a.fit @a.fit", 2, noPosterior)
	if s.node == "" {
		t.estimates("export @a.fit sources", everyRows, "", pointsOnly)
	} else {
		t.estimates("export @a.fit "+s.node, 0, "", "")
	}

	noLatents := reasonIf(!s.rowLatents && !s.separator, "no latent with a value for each row")
	t.estimates("apply @a.fit @data.csv", everyRows, noLatents, pointsOnly)
	online := reasonIf(s.separator, "needs a variational fit") + noLatents
	t.writes("apply @a.fit @holes.csv --online --quantiles", everyRows, online)
	t.estimates("impute @a.fit @holes.csv", everyRows, noPosterior, "")
	t.estimates("reconstruct @a.fit @data.csv", everyRows, noPosterior, "")
	t.estimates("predict @a.fit @lacking.csv", everyRows, noPosterior+s.cannotPredict, "")
	nothingLacking := reasonIf(s.inputs == "" && !s.separator, "all its columns")
	t.writes("predict @a.fit @data.csv", everyRows, noPosterior+nothingLacking)
	t.writes("score @a.fit @holes.csv --false-alarms 0.1", everyRows, noPosterior)
	t.writes("score @a.fit @holes.csv --threshold 5,9 --online", everyRows, noPosterior)

	future := ""
	if s.inputs != "" {
		future = " --future @data.csv"
	}
	t.estimates("forecast @a.fit @holes.csv --horizon 3 --paths 512"+future, 3, noPosterior, "")
	rolled := t.writes("forecast @a.fit @holes.csv --horizon 2 --rolling --labels", everyRows, noPosterior)
	if rolled != nil && rolled.Columns[0].Name != "tag" {
		t.Errorf("the first column is %s, not the labels", rolled.Columns[0].Name)
	}
	t.writes("forecast @a.fit @holes.csv --rolling --online --quantiles", everyRows, noPosterior)
	t.writes("sample @a.fit --rows 7", 7, noPosterior)
	t.writes("sample @a.fit --draws 5", 5, noPosterior)
}
