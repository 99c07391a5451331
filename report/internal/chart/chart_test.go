package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestEnvelopeKeepsSpikes(t *testing.T) {
	values := make([]float64, 1_000_000)
	values[123_457], values[999_999], values[5] = 7, -3, math.NaN()
	var p Panel
	p.Series(values, Blue, 1)
	var svg strings.Builder
	if err := Grid([]*Panel{&p}, 100, 400).Write(&svg, "svg"); err != nil || svg.Len() > 30_000 || p.y != (extent{-3, 7, true}) {
		t.Errorf("%d bytes for %v: %v", svg.Len(), p.y, err)
	}
}

func TestTicks(t *testing.T) {
	for want, span := range map[string][2]float64{
		"[-0.2 0 0.2 0.4 0.6]": {-0.25, 0.65}, "[1000001 1000002 1000003 1000004]": {1e6 + 0.3, 1e6 + 4.5}, "[1e-09 2e-09 3e-09 4e-09]": {5e-10, 4.4e-9},
	} {
		var labels []string
		for _, tick := range ticks(4, 0)(span[0], span[1]) {
			labels = append(labels, tick.Label)
		}
		if got := fmt.Sprint(labels); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnyValuesDraw(t *testing.T) {
	for _, values := range [][]float64{nil, {0}, {1e9, 1e9 + 1e-6}, {math.NaN(), math.Inf(1)}, {-1e150, 1e150}, {1e-320, 2e-320}, {-5, -5}} {
		panels := []*Panel{{}, {LogY: true}, {}, {}}
		panels[0].Series(values, Blue, 1)
		panels[1].Series(values, Blue, 1)
		panels[2].Histogram(values, Blue)
		panels[3].Scatter(values, values, Blue)
		panels[3].Diagonal()
		var svg strings.Builder
		if err := Grid(panels, 100, 200, 200).Write(&svg, "svg"); err != nil || strings.Contains(svg.String(), "NaN") || strings.Contains(svg.String(), "Inf") {
			t.Errorf("%v: %v", values, err)
		}
	}
}

func TestNetworkBoxesDoNotOverlap(t *testing.T) {
	var boxes []*Box
	for i := range 40 {
		b := &Box{Name: strings.Repeat("n", i%9), Detail: "kind"}
		for _, from := range Spread(i, 2) {
			b.From = append(b.From, boxes[from])
		}
		boxes = append(boxes, b)
	}
	Network(boxes)
	for i, b := range boxes {
		overlaps := func(a *Box) bool {
			gap, room := a.centre.Sub(b.centre), a.half.Add(b.half)
			return max(gap.X, -gap.X) < room.X && max(gap.Y, -gap.Y) < room.Y
		}
		if slices.ContainsFunc(boxes[:i], overlaps) || slices.ContainsFunc(b.From, func(a *Box) bool { return a.centre.X >= b.centre.X }) {
			t.Errorf("box %d overlaps another, or is not right of its inputs", i)
		}
	}
}
