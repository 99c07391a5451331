package chart

import (
	"image/color"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// LinePoints is the longest series that is drawn point by point.
const LinePoints = 1000

// The most that one mark draws.
const (
	spans = 300 // of an envelope
	dots  = 1000
	bins  = 32
)

// Spread returns all of n rows, or else limit of them in order: one drawn from each of that many equal spans, since
// a fixed stride could fall in step with a period of the data.
func Spread(n, limit int) []int {
	rng, rows := rand.New(rand.NewPCG(1, 1)), make([]int, min(n, limit))
	for i := range rows {
		from, to := i*n/len(rows), (i+1)*n/len(rows)
		rows[i] = from + rng.IntN(to-from)
	}
	return rows
}

type point struct{ x, y float64 }

// points takes in the given rows. One that cannot be drawn becomes NaN.
func (p *Panel) points(x, y []float64, rows []int) []point {
	kept := make([]point, len(rows))
	for i, row := range rows {
		if kept[i] = (point{x[row], y[row]}); !finite(x[row]) || !finite(y[row]) || p.LogY && y[row] <= 0 {
			kept[i] = point{math.NaN(), math.NaN()}
		}
		p.x.include(kept[i].x)
		p.y.include(kept[i].y)
	}
	return kept
}

// Line joins points, and breaks at a hole. A point between two holes is a short dash.
func (p *Panel) Line(x, y []float64, colour color.Color, width vg.Length) {
	points := p.points(x, y, Spread(len(x), len(x)))
	p.marks = append(p.marks, func(c draw.Canvas, at func(x, y float64) vg.Point) {
		var path vg.Path
		for i, v := range points {
			switch {
			case !finite(v.y):
			case i > 0 && finite(points[i-1].y):
				path.Line(at(v.x, v.y))
			default:
				path.Move(at(v.x, v.y).Sub(vg.Point{X: 0.5}))
				path.Line(at(v.x, v.y).Add(vg.Point{X: 0.5}))
			}
		}
		stroke(c, path, colour, width)
	})
}

// Markers draws a disc at each of a few points.
func (p *Panel) Markers(x, y []float64, colour color.Color, radius vg.Length) {
	points := p.points(x, y, Spread(len(x), dots))
	p.marks = append(p.marks, func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for _, v := range points {
			if finite(v.y) {
				c.DrawGlyphNoClip(draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}}, at(v.x, v.y))
			}
		}
	})
}

// Scatter draws a sample of the points.
func (p *Panel) Scatter(x, y []float64, colour color.Color) {
	whole := 0
	for row := range x {
		if finite(x[row] + y[row]) {
			whole++
		}
	}
	wanted, rows := Spread(whole, dots), []int{}
	for row, place := 0, 0; len(rows) < len(wanted); row++ {
		if finite(x[row] + y[row]) {
			if place == wanted[len(rows)] {
				rows = append(rows, row)
			}
			place++
		}
	}
	points, half := p.points(x, y, rows), vg.Point{X: 0.6}
	if len(points) < 150 {
		half.X = 1.2
	}
	p.marks = append(p.marks, func(c draw.Canvas, at func(x, y float64) vg.Point) {
		var path vg.Path
		for _, v := range points {
			path.Move(at(v.x, v.y).Sub(half))
			path.Line(at(v.x, v.y).Add(half))
		}
		stroke(c, path, colour, 2*half.X)
	})
}

// Diagonal draws y = x beneath what the panel holds so far.
func (p *Panel) Diagonal() {
	both := p.x
	both.include(p.y.low, p.y.high)
	p.Line([]float64{both.low, both.high}, []float64{both.low, both.high}, Orange, 0.6)
	slices.Reverse(p.marks)
}

// Counting is 1, 2, ..., n.
func Counting(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i + 1)
	}
	return values
}

// Series draws values against their row numbers. Of a long one it draws the envelope, so no spike is lost.
// A short one gets a line of at least 1.2 points.
func (p *Panel) Series(values []float64, colour color.Color, width vg.Length) {
	if len(values) <= spans {
		width = max(width, 1.2)
	}
	if p.WholeX = true; len(values) <= LinePoints {
		p.Line(Counting(len(values)), values, colour, width)
	} else {
		p.envelope(len(values), func(row int) (low, high float64) { return values[row], values[row] }, colour, width)
	}
}

// Band shades two standard deviations on each side of a series.
func (p *Panel) Band(means, sds []float64, colour color.Color) {
	p.envelope(len(means), func(row int) (low, high float64) { return means[row] - 2*sds[row], means[row] + 2*sds[row] }, colour, 0)
}

// envelope fills between the least and the greatest value of each span of rows.
func (p *Panel) envelope(rows int, bounds func(row int) (low, high float64), colour color.Color, outline vg.Length) {
	var outlines [][]point
	var lower, upper []point
	finish := func() {
		if slices.Reverse(lower); lower != nil {
			outlines, lower, upper = append(outlines, append(upper, lower...)), nil, nil
		}
	}
	n := rows
	if rows > LinePoints {
		n = spans
	}
	for i := range n {
		var span extent
		from, to := i*rows/n, (i+1)*rows/n
		for row := from; row < to; row++ {
			span.include(bounds(row))
		}
		if !span.seen {
			finish()
			continue
		}
		middle := float64(from+1+to) / 2
		if p.y.include(span.low, span.high); lower == nil { // an edge, so that a span between holes has a width
			lower, upper = []point{{float64(from + 1), span.low}}, []point{{float64(from + 1), span.high}}
		}
		lower, upper = append(lower, point{middle, span.low}), append(upper, point{middle, span.high})
	}
	finish()
	p.x.include(1, float64(rows))
	p.shapes(outlines, colour, outline)
}

func (p *Panel) shapes(outlines [][]point, colour color.Color, outline vg.Length) {
	p.marks = append(p.marks, func(c draw.Canvas, at func(x, y float64) vg.Point) {
		var path vg.Path
		for _, corners := range outlines {
			path.Move(at(corners[0].x, corners[0].y))
			for _, v := range corners[1:] {
				path.Line(at(v.x, v.y))
			}
			path.Close()
		}
		if fill(c, path, colour); outline > 0 {
			stroke(c, path, colour, outline)
		}
	})
}

func box(left, right, bottom, top float64) []point {
	return []point{{left, bottom}, {left, top}, {right, top}, {right, bottom}}
}

// Histogram counts all the values.
func (p *Panel) Histogram(values []float64, colour color.Color) {
	p.x.include(values...)
	low, high := p.x.padded(1e-9)
	var counts [bins]float64
	for _, x := range values {
		if place := (x - low) / (high - low) * bins; finite(place) {
			counts[min(int(place), bins-1)]++
		}
	}
	var bars [][]point
	for i, count := range counts {
		width := (high - low) / bins
		bars = append(bars, box(low+width*(float64(i)+0.06), low+width*(float64(i)+0.94), 0, count))
	}
	p.noYAxis = true
	p.x.include(low, high)
	p.y.include(0, slices.Max(counts[:]))
	p.shapes(bars, colour, 0)
}

// Rows names the rows of the panel from the top, and returns their heights.
func (p *Panel) Rows(names []string) []float64 {
	p.names = names
	heights := make([]float64, len(names))
	for i := range heights {
		heights[i] = -float64(i)
	}
	return heights
}

// Bars draws a bar from zero in each row.
func (p *Panel) Bars(values []float64, colour color.Color) {
	p.Ranges(make([]float64, len(values)), values, 0.7, colour)
}

// Ranges draws a bar between two values in each row, as thick as the given share of the row.
func (p *Panel) Ranges(from, to []float64, thickness float64, colour color.Color) {
	var bars [][]point
	for i := range from {
		if finite(from[i]) && finite(to[i]) {
			p.x.include(from[i], to[i])
			bars = append(bars, box(from[i], to[i], -float64(i)-thickness/2, -float64(i)+thickness/2))
		}
	}
	p.shapes(bars, colour, 0)
}
