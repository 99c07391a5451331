package chart

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Panel is one pair of axes. Its marks are drawn in the order given, and values that are not finite are left out.
type Panel struct {
	Title, XLabel string
	// Remark stands at the top right.
	Remark string
	// LogY must be set before any mark is added.
	LogY bool
	// WholeX puts ticks at whole numbers only.
	WholeX bool

	x, y    extent
	marks   []mark
	keys    []key
	names   []string // of the rows of a bar or interval chart, from the top
	noYAxis bool
}

type key struct {
	name   string
	colour color.Color
}

// mark draws on a canvas, given the place of each pair of values.
type mark func(c draw.Canvas, at func(x, y float64) vg.Point)

// Plot makes a mark a [plot.Plotter].
func (m mark) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	m(c, func(x, y float64) vg.Point { return rounded(toX(x), toY(y)) })
}

// extent is the range of the values seen so far.
type extent struct {
	low, high float64
	seen      bool
}

func finite(x float64) bool { return x-x == 0 }

func (e *extent) include(values ...float64) {
	for _, x := range values {
		switch {
		case !finite(x):
		case !e.seen:
			*e = extent{x, x, true}
		case x < e.low:
			e.low = x
		case x > e.high:
			e.high = x
		}
	}
}

// padded widens the range by a fraction, and gives a single value some room.
func (e extent) padded(fraction float64) (low, high float64) {
	margin := fraction * (e.high - e.low)
	if size := math.Abs(e.high); e.high-e.low <= 1e-12*size || e.high-e.low < 1e-300 {
		margin = max(size/10, 1e-300)
		if size == 0 {
			margin = 1
		}
	}
	return e.low - margin, e.high + margin
}

// Cover makes the horizontal axis reach the values.
func (p *Panel) Cover(x ...float64) { p.x.include(x...) }

// Key names a colour at the top right.
func (p *Panel) Key(name string, colour color.Color) { p.keys = append(p.keys, key{name, colour}) }

// ticks marks about count multiples of 1, 2 or 5 times a power of ten, at least the given step apart.
func ticks(count, leastStep float64) plot.TickerFunc {
	return func(low, high float64) (marks []plot.Tick) {
		rough := max((high-low)/count, leastStep)
		unit := math.Pow(10, math.Floor(math.Log10(rough)))
		step := 10 * unit
		for _, multiple := range []float64{5, 2, 1} {
			if multiple*unit*1.4 >= rough {
				step = multiple * unit
			}
		}
		for i := math.Ceil(low / step); i*step <= high && len(marks) < 50; i++ {
			marks = append(marks, tick(i*step))
		}
		return marks
	}
}

func tick(value float64) plot.Tick {
	format := byte('g')
	if size := math.Abs(value); size >= 1 && size < 1e7 {
		format = 'f'
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(value+0, 'g', 13, 64), 64)
	return plot.Tick{Value: value, Label: strconv.FormatFloat(short, format, -1, 64)}
}

// logTicks marks powers of ten, and over a short range their doubles and halves.
func logTicks(low, high float64) (marks []plot.Tick) {
	decades, multiples := math.Log10(high/low), []float64{1}
	if decades < 0.8 {
		return ticks(4, 0)(low, high)
	} else if decades < 2.5 {
		multiples = []float64{1, 2, 5}
	}
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power += math.Ceil(decades / 7) {
		for _, multiple := range multiples {
			if value := multiple * math.Pow(10, power); value >= low && value <= high {
				marks = append(marks, tick(value))
			}
		}
	}
	return marks
}

func (p *Panel) axes(size vg.Point) *plot.Plot {
	axes := plot.New()
	axes.BackgroundColor = nil
	for _, a := range []*plot.Axis{&axes.X, &axes.Y} {
		a.Padding, a.Tick.Length, a.Color, a.Tick.Color = 0, 3, color.Transparent, color.Transparent
		label := lettering(8, muted)
		a.Tick.Label.Font, a.Tick.Label.Color, a.Label.TextStyle.Font, a.Label.TextStyle.Color = label.Font, muted, label.Font, muted
	}
	axes.X.Label.Text, axes.X.Label.Padding = fitted(p.XLabel, axes.X.Label.TextStyle, size.X-40), 3
	axes.X.Min, axes.X.Max = p.x.padded(0.015)
	axes.Y.Min, axes.Y.Max = p.y.padded(0.04)
	leastStep := 0.0
	if p.WholeX {
		leastStep = 1
	}
	axes.X.Tick.Marker, axes.Y.Tick.Marker = ticks(max(2.5, float64(size.X)/65), leastStep), ticks(max(3, float64(size.Y)/40), 0)
	switch {
	case p.names != nil:
		var rows plot.ConstantTicks
		for i, name := range p.names {
			rows = append(rows, plot.Tick{Value: -float64(i), Label: fitted(name, axes.Y.Tick.Label, size.X/3)})
		}
		axes.Y.Min, axes.Y.Max, axes.Y.Tick.Marker = 0.4-float64(len(rows)), 0.6, rows
	case p.LogY && p.y.seen:
		axes.Y.Min, axes.Y.Max, axes.Y.Scale, axes.Y.Tick.Marker = p.y.low/1.2, p.y.high*1.2, plot.LogScale{}, plot.TickerFunc(logTicks)
	case p.noYAxis:
		axes.Y.Tick.Marker = plot.ConstantTicks{}
	}
	axes.Add(mark(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		var rules vg.Path
		for _, t := range axes.X.Tick.Marker.Ticks(axes.X.Min, axes.X.Max) {
			rules.Move(at(t.Value, axes.Y.Min))
			rules.Line(at(t.Value, axes.Y.Max))
		}
		for _, t := range axes.Y.Tick.Marker.Ticks(axes.Y.Min, axes.Y.Max) {
			rules.Move(at(axes.X.Min, t.Value))
			rules.Line(at(axes.X.Max, t.Value))
		}
		stroke(c, rules, faint, 0.6)
	}))
	for _, m := range p.marks {
		axes.Add(m)
	}
	return axes
}

func (p *Panel) draw(cell draw.Canvas) {
	const gutter, heading = 30, 17 // the first keeps the axes of a column in line
	c := draw.Crop(cell, 2, -10, 6, -heading)
	axes := p.axes(c.Size())
	if !p.noYAxis {
		c.Min.X += max(0, gutter-(axes.DataCanvas(c).Min.X-c.Min.X))
	}
	axes.Draw(c)
	left, right := axes.DataCanvas(c).Min.X, vg.Point{X: c.Max.X, Y: c.Max.Y + 3}
	small := lettering(8.5, muted)
	small.XAlign = text.XRight
	for _, k := range slices.Backward(append([]key{{name: p.Remark}}, p.keys...)) {
		c.FillText(small, right, k.name)
		if right.X -= small.Width(k.name) + 4; k.colour != nil {
			c.StrokeLine2(draw.LineStyle{Color: k.colour, Width: 4}, right.X-9, right.Y+5, right.X, right.Y+5)
			right.X -= 19
		}
	}
	title := lettering(10, ink)
	c.FillText(title, vg.Point{X: left, Y: right.Y}, fitted(p.Title, title, right.X-left))
}

func stroke(c draw.Canvas, path vg.Path, colour color.Color, width vg.Length) {
	c.SetLineStyle(draw.LineStyle{Color: colour, Width: width})
	c.Stroke(path)
}

func fill(c draw.Canvas, path vg.Path, colour color.Color) {
	c.SetColor(colour)
	c.Fill(path)
}
