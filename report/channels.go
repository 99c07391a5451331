package report

import (
	"fmt"
	"math"
	"slices"

	"example.com/ensemble/internal/engine"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/model/table"
	"example.com/ensemble/report/internal/chart"
	"example.com/ensemble/vb"
)

// channel is an observed column with what the model makes of it.
type channel struct {
	name         string
	node         *model.Var
	data, fitted []float64
	// spread is the data's sd, residual the rms of data - fitted, and noise the rms sd of the observation's law.
	spread, residual, noise float64
}

func (c channel) discrete() bool {
	_, discrete := c.node.Node.(model.Discrete)
	return discrete
}

// remaining is the share of the channel's variance that the model leaves unexplained.
func (c channel) remaining() float64 { return c.residual * c.residual / (c.spread * c.spread) }

// predict returns the first maxChannels observed columns, and the number of them all.
func predict(e *vb.Engine, data *table.Table) (channels []channel, count int, err error) {
	for _, node := range e.Graph().Vars() {
		if node.Role != model.Observed {
			continue
		}
		count += len(node.Columns)
		shown := min(len(node.Columns), maxChannels-len(channels))
		if shown == 0 {
			continue
		}
		values, err := e.Query(func(v *vb.View) []*expr.Expr {
			mean, noise := explain(v, node)
			mean = v.Explained(node).Select(mean, v.Builder().Const(math.NaN())) // a row may lack the past that the law needs
			return []*expr.Expr{mean.Slice(0, shown).Spread(), noise.Slice(0, shown).Sqrt()}
		})
		if err != nil {
			return nil, 0, err
		}
		names := node.Columns[:shown]
		fitted, noise := table.FromRows(names, values[0]), table.FromRows(names, values[1])
		for j, name := range names {
			column, err := engine.ColumnValues(data, name, node.Levels)
			if err != nil {
				return nil, 0, err
			}
			c := channel{name: name, node: node, data: column, fitted: fitted.Columns[j].Values}
			c.measure(noise.Columns[j].Values)
			channels = append(channels, c)
		}
	}
	return channels, count, nil
}

// explain returns an observation's mean and the variance of its noise.
func explain(v *vb.View, node *model.Var) (mean, noise *expr.Expr) {
	law, dims, in := node.Node.(model.Distribution), node.Shape().Dims, v.Inputs(node)
	if coupled, ok := law.(model.Coupled); ok {
		mean, _, noise = coupled.Explain(v.Moments(node), in)
		return mean, noise
	}
	mean, _ = law.Predict(dims, in)
	for i, m := range in { // with the inputs taken as known, only the noise is left
		in[i] = model.Known(m.Mean)
		in[i].Dims = m.Dims
	}
	_, noise = law.Predict(dims, in)
	return mean, noise
}

// average is the mean of those of n values that are not holes.
func average(n int, value func(int) float64) float64 {
	sum, count := 0.0, 0.0
	for i := range n {
		if x := value(i); !math.IsNaN(x) {
			sum, count = sum+x, count+1
		}
	}
	return sum / count
}

func rms(n int, value func(int) float64) float64 {
	return math.Sqrt(average(n, func(i int) float64 { x := value(i); return x * x }))
}

func (c *channel) measure(noise []float64) {
	rows := len(c.data)
	if first := slices.IndexFunc(c.data, func(x float64) bool { return !math.IsNaN(x) }); first >= 0 {
		origin := c.data[first] // so that a constant channel has exactly no spread
		mean := average(rows, func(i int) float64 { return c.data[i] - origin })
		c.spread = rms(rows, func(i int) float64 { return c.data[i] - origin - mean })
	}
	c.residual = rms(rows, func(i int) float64 { return c.data[i] - c.fitted[i] })
	c.noise = rms(len(noise), func(i int) float64 { return noise[i] })
}

// explained prints the rest of a remaining share, with more digits near 100%.
func explained(remaining float64) string {
	if remaining < 0.01 {
		return fmt.Sprintf("%.2f%%", 100*(1-remaining))
	}
	return fmt.Sprintf("%.1f%%", math.Round(1000*(1-remaining))/10+0)
}

// remainingEnergy is the mean of the varying channels' unexplained shares.
func remainingEnergy(channels []channel) float64 {
	return average(len(channels), func(j int) float64 {
		if channels[j].spread == 0 {
			return math.NaN()
		}
		return channels[j].remaining()
	})
}

func (r *Report) addReconstructions(channels []channel) {
	if len(channels) == 0 {
		return
	}
	var panels []*chart.Panel
	for _, c := range channels {
		series, scatter := &chart.Panel{Title: c.name}, &chart.Panel{}
		series.Series(c.data, chart.Grey, 1.3)
		series.Series(c.fitted, chart.Blue, 0.6)
		if c.node.Levels != nil {
			series.Remark = "classes numbered from 0"
		} else if c.spread > 0 && !math.IsNaN(c.residual) {
			series.Remark = explained(c.remaining()) + " explained"
		}
		scatter.Scatter(c.fitted, c.data, chart.Blue)
		scatter.Diagonal()
		panels = append(panels, series, scatter)
	}
	drawing := chart.Grid(panels, 100, 290, 130, 290, 130)
	if len(channels) <= 4 {
		drawing = chart.Grid(panels, 170, 640, 200)
	}
	r.add("reconstruction", "Data and reconstruction", drawing,
		"Each channel by row: the data in grey and the model's mean in blue. Beside it are the data (up) against that mean (across), for a sample of the rows. "+
			"These are the rows that the model learned from, so new ones will fit less closely."+envelopeRemark(len(channels[0].data)))
}

func (r *Report) addNoise(channels []channel) {
	channels = slices.DeleteFunc(slices.Clone(channels), func(c channel) bool { return c.discrete() || c.spread == 0 })
	if len(channels) == 0 {
		return
	}
	columns := min(1+(len(channels)-1)/6, 3)
	height := (len(channels) + columns - 1) / columns
	var panels []*chart.Panel
	for part := range slices.Chunk(channels, height) {
		p := &chart.Panel{XLabel: "% of the channel's sd"}
		names := make([]string, height)
		var noise, residual []float64
		for j, c := range part {
			names[j] = fmt.Sprintf("%s (%.3g)", c.name, c.noise)
			noise, residual = append(noise, 100*c.noise/c.spread), append(residual, 100*c.residual/c.spread)
		}
		for _, c := range channels {
			p.Cover(100*c.noise/c.spread, 100*c.residual/c.spread)
		}
		p.Bars(noise, chart.PaleBlue)
		p.Markers(residual, p.Rows(names), chart.Orange, 2.4)
		panels = append(panels, p)
	}
	panels[len(panels)-1].Key("noise", chart.PaleBlue)
	panels[len(panels)-1].Key("residual", chart.Orange)
	r.add("noise", "Noise levels", chart.Grid(panels, rowsHeight(height)+12, equalColumns(columns)...),
		"Bars are the noise sd that the model learned, which follows each name in the channel's own units. Dots are the rms of the data less their reconstruction. "+
			"A channel near 100% shares little with the rest of the model.")
}

// rowsHeight is the height of a panel of named rows.
func rowsHeight(rows int) float64 { return 42 + 13*float64(rows) }

func equalColumns(n int) []float64 { return slices.Repeat([]float64{chart.Width / float64(n)}, n) }
