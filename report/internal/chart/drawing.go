package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"io"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Width is that of a whole figure, in points.
const Width = 840

// The palette. Blue and orange stay apart under every common colour blindness.
var (
	Blue       = color.NRGBA{0x1f, 0x66, 0xb3, 0xff}
	PaleBlue   = color.NRGBA{0xc3, 0xda, 0xf2, 0xff}
	Orange     = color.NRGBA{0xdd, 0x6b, 0x17, 0xff}
	PaleOrange = color.NRGBA{0xfb, 0xdf, 0xc4, 0xff}
	Grey       = color.NRGBA{0xab, 0xb2, 0xbc, 0xff}
	faint      = color.NRGBA{0xe9, 0xec, 0xf0, 0xff}
	muted      = color.NRGBA{0x5d, 0x68, 0x76, 0xff}
	ink        = color.NRGBA{0x1b, 0x24, 0x30, 0xff}
)

// Drawing is a picture that can be written in either format.
type Drawing struct {
	width, height vg.Length
	paint         func(draw.Canvas)
}

// Write writes the drawing as "svg" or "png".
func (d Drawing) Write(w io.Writer, format string) error {
	switch format {
	case "svg":
		var b bytes.Buffer
		c := vgsvg.New(d.width, d.height)
		d.draw(c)
		if _, err := c.WriteTo(&b); err != nil {
			return err
		}
		// Arial has the same metrics, and stands in where Liberation Sans is not installed.
		_, err := io.WriteString(w, strings.ReplaceAll(b.String(), `"font-family:Liberation Sans`, `"font-family:Liberation Sans,Arial,sans-serif`))
		return err
	case "png":
		c := vgimg.NewWith(vgimg.UseWH(d.width, d.height), vgimg.UseDPI(144))
		d.draw(c)
		_, err := vgimg.PngCanvas{Canvas: c}.WriteTo(w)
		return err
	}
	return fmt.Errorf("figures are written as svg or png, not as %q", format)
}

func (d Drawing) draw(to vg.CanvasSizer) {
	c := draw.New(to)
	c.SetColor(color.White)
	c.Fill(c.Path())
	d.paint(c)
}

// Grid lays panels out in rows of the given height, with columns of the given widths. Both are in points.
func Grid(panels []*Panel, height float64, widths ...float64) Drawing {
	rows, total := (len(panels)+len(widths)-1)/len(widths), 0.0
	for _, width := range widths {
		total += width
	}
	return Drawing{vg.Length(total), vg.Length(height * float64(rows)), func(c draw.Canvas) {
		var corner vg.Point
		for i, p := range panels {
			if i%len(widths) == 0 {
				corner = vg.Point{Y: c.Max.Y - vg.Length(height*float64(1+i/len(widths)))}
			}
			size := vg.Point{X: vg.Length(widths[i%len(widths)]), Y: vg.Length(height)}
			p.draw(draw.Canvas{Canvas: c.Canvas, Min: corner, Max: corner.Add(size)})
			corner.X += size.X
		}
	}}
}

// Stack puts drawings one below another.
func Stack(parts ...Drawing) (whole Drawing) {
	for _, part := range parts {
		whole.width, whole.height = max(whole.width, part.width), whole.height+part.height
	}
	whole.paint = func(c draw.Canvas) {
		for _, part := range parts {
			c.Min.Y = c.Max.Y - part.height
			part.paint(c)
			c.Max.Y = c.Min.Y
		}
	}
	return whole
}

func lettering(size vg.Length, colour color.Color) text.Style {
	return text.Style{Color: colour, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// fitted puts a name on one line of at most the given width. Both ends stay, since names often differ only at one.
func fitted(name string, style text.Style, width vg.Length) string {
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, name))
	name = string(letters)
	for keep := min(len(letters)/2, 100); keep > 1 && style.Width(name) > width; keep-- {
		name = string(letters[:keep]) + "…" + string(letters[len(letters)-keep+1:])
	}
	return name
}

// rounded keeps a tenth of a point, which no eye misses and which halves the length of an SVG path.
func rounded(x, y vg.Length) vg.Point {
	return vg.Point{X: vg.Length(math.Round(10*float64(x)) / 10), Y: vg.Length(math.Round(10*float64(y)) / 10)}
}
