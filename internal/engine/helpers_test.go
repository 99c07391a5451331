package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

func must[T interface {
	*Engine | *Snapshot | float64 | []Marginal | bool
}](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g within %g", what, got, want, tolerance)
	}
}

func columnY(values ...float64) *table.Table {
	return table.FromRows([]string{"y"}, values)
}

// curvedTable holds smooth functions of two hidden causes, plus noise, with the given share of holes.
func curvedTable(rng *rand.Rand, rows, channels int, holes float64) *table.Table {
	names, values := make([]string, channels), make([]float64, rows*channels)
	for j := range names {
		names[j] = fmt.Sprint("x", j)
	}
	for row := range rows {
		a, b := rng.NormFloat64(), rng.NormFloat64()
		for j := range channels {
			turn := float64(j)
			values[row*channels+j] = math.Asinh(2*a*math.Cos(turn)+b*math.Sin(turn)+math.Sin(3*turn)) + 0.1*rng.NormFloat64()
			if rng.Float64() < holes {
				values[row*channels+j] = math.NaN()
			}
		}
	}
	return table.FromRows(names, values)
}

// networkGraph explains a table by two sources through a network.
func networkGraph(data *table.Table, hidden ...int) *model.Graph {
	g, channels := model.New(data), len(data.Columns)
	sources := g.Latent("sources", nodes.Gaussian(g.Const(0), g.SD(1)), model.Rows(2))
	signal := nodes.MLP("net", sources, nodes.Network{Hidden: hidden, Outputs: channels}).As("signal")
	g.Observe("data", nodes.Gaussian(signal, nodes.Family(g, "noise", channels, nil, nil)), data.NumericNames()...)
	return g
}

// meanGraph is y ~ N(mu, 1) with mu ~ N(0, 3^2).
func meanGraph(data *table.Table) *model.Graph {
	g := model.New(data)
	g.Observe("y", nodes.Gaussian(g.Latent("mu", nodes.Gaussian(g.Const(0), g.SD(3))), g.SD(1)))
	return g
}
