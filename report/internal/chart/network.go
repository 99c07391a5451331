package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Box is a vertex of a [Network].
type Box struct {
	// Name may be empty, which makes a small box.
	Name, Detail string
	// Colour fills the box; nil leaves it pale.
	Colour color.Color
	// From lists the boxes that point to this one. Those links form no cycle.
	From []*Box
	// Back lists links that may close a cycle. They are dashed.
	Back []*Box

	to           []*Box
	layer        int // the longest path from here to an end
	centre, half vg.Point
}

const (
	boxPitch = 31
	layerGap = 22
)

// Network draws boxes in layers from left to right. Each is as far right as it can be, near the boxes that it feeds.
func Network(boxes []*Box) Drawing {
	name, detail := lettering(8.5, ink), lettering(7, muted)
	name.XAlign, name.YAlign, detail.XAlign, detail.YAlign = text.XCenter, text.YCenter, text.XCenter, text.YCenter
	for _, b := range boxes {
		b.Name, b.Detail = fitted(b.Name, name, 140), fitted(b.Detail, detail, 140)
		if b.half = (vg.Point{X: max(name.Width(b.Name), detail.Width(b.Detail))/2 + 6, Y: 12}); b.Name == "" {
			b.half.Y = 7
		}
		for _, from := range b.From {
			from.to = append(from.to, b)
		}
	}
	var across, up extent
	right := vg.Length(0)
	for _, layer := range layers(boxes) {
		half := slices.MaxFunc(layer, func(a, b *Box) int { return cmp.Compare(a.half.X, b.half.X) }).half.X
		stack(layer)
		for _, b := range layer {
			b.centre.X = right - half
			up.include(float64(b.centre.Y))
		}
		across.include(float64(right), float64(right-2*half))
		right -= 2*half + layerGap
	}
	width := max(Width, across.high-across.low+20)
	return Drawing{vg.Length(width), vg.Length(up.high-up.low) + 2*boxPitch + 20, func(c draw.Canvas) {
		c.Push()
		defer c.Pop()
		c.Translate(vg.Point{X: vg.Length(width-across.low) / 2, Y: boxPitch + 10 - vg.Length(up.low)})
		for _, b := range boxes {
			for _, from := range b.From {
				start, end := from.centre.Add(vg.Point{X: from.half.X}), b.centre.Sub(vg.Point{X: b.half.X})
				arrow(c, start, end, vg.Point{X: (end.X - start.X) / 2}, vg.Point{X: -5}, draw.LineStyle{Color: Grey, Width: 0.8})
			}
		}
		for _, b := range boxes {
			outline := vg.Rectangle{Min: b.centre.Sub(b.half), Max: b.centre.Add(b.half)}.Path()
			fill(c, outline, cmp.Or[color.Color](b.Colour, faint))
			if b.Name == "" {
				c.FillText(detail, b.centre, b.Detail)
			} else {
				c.FillText(name, b.centre.Add(vg.Point{Y: 5}), b.Name)
				c.FillText(detail, b.centre.Add(vg.Point{Y: -4.5}), b.Detail)
			}
		}
		for _, b := range boxes {
			for _, from := range b.Back {
				side := vg.Point{Y: -1} // the link goes round on the side where its end lies
				if b.centre.Y > from.centre.Y {
					side.Y = 1
				}
				out := side.Scale(28 + side.Y*(b.centre.Y-from.centre.Y))
				arrow(c, from.centre.Add(side.Scale(from.half.Y)), b.centre.Add(side.Scale(b.half.Y)), out, side.Scale(6),
					draw.LineStyle{Color: Orange, Width: 0.8, Dashes: []vg.Length{3, 2}})
			}
		}
	}}
}

// layers groups the boxes from the right.
func layers(boxes []*Box) (grouped [][]*Box) {
	for moved := true; moved; {
		moved = false
		for _, b := range boxes {
			for _, to := range b.to {
				if b.layer <= to.layer {
					b.layer, moved = to.layer+1, true
				}
			}
		}
	}
	for _, b := range boxes {
		for len(grouped) <= b.layer {
			grouped = append(grouped, nil)
		}
		grouped[b.layer] = append(grouped[b.layer], b)
	}
	return grouped
}

// stack sets a layer's heights: each box at the mean of those that it feeds, then pushed apart and centred again.
func stack(layer []*Box) {
	for _, b := range layer {
		for _, to := range b.to {
			b.centre.Y += to.centre.Y / vg.Length(len(b.to))
		}
	}
	slices.SortStableFunc(layer, func(a, b *Box) int { return cmp.Compare(b.centre.Y, a.centre.Y) })
	pushed := vg.Length(0)
	for i, b := range layer[1:] {
		overlap := max(0, b.centre.Y-layer[i].centre.Y+boxPitch)
		b.centre.Y, pushed = b.centre.Y-overlap, pushed+overlap
	}
	for _, b := range layer {
		b.centre.Y += pushed / vg.Length(len(layer))
	}
}

// arrow draws a curve that leaves one point along out, and has its head between to + in and to.
func arrow(c draw.Canvas, from, to, out, in vg.Point, style draw.LineStyle) {
	var curve, head vg.Path
	curve.Move(from)
	curve.CubeTo(from.Add(out), to.Add(in.Scale(4)), to.Add(in))
	c.SetLineStyle(style)
	c.Stroke(curve)
	side := vg.Point{X: in.Y, Y: -in.X}.Scale(0.45)
	head.Move(to)
	head.Line(to.Add(in).Add(side))
	head.Line(to.Add(in).Sub(side))
	head.Close()
	fill(c, head, style.Color)
}
