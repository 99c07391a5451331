package models

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// resolution is the sd, relative to a channel's own, below which its noise is not resolved. Without such a floor a
// constant or repeated channel would drive the cost down without end.
const resolution = 1e-4

// channels are the numeric columns that a stock model explains, with the centre and scale of each. The priors are
// relative to those, so that a fit does not depend on the channels' units.
type channels struct {
	names         []string
	centre, scale []float64
	values        int // that are not holes
}

// channelsOf takes all numeric columns but the named ones.
func channelsOf(data *table.Table, except ...string) (channels, error) {
	var c channels
	for _, column := range data.Columns {
		if !column.Numeric() || slices.Contains(except, column.Name) {
			continue
		}
		centre, scale, seen := moments(column.Values)
		if math.IsInf(scale, 0) || math.IsNaN(scale) {
			return c, fmt.Errorf("column %q has values too large to square", column.Name)
		}
		c.names, c.centre, c.scale = append(c.names, column.Name), append(c.centre, centre), append(c.scale, scale)
		c.values += seen
	}
	if c.values == 0 {
		return c, errors.New("the data hold no numbers")
	}
	return c, nil
}

// moments returns the mean and sd of what is seen of a column. A constant one has the sd of its own size, or 1.
func moments(values []float64) (centre, scale float64, seen int) {
	squares := 0.0
	for _, x := range values {
		if !math.IsNaN(x) {
			seen++
			gap := x - centre
			centre += gap / float64(seen)
			squares += gap * (x - centre)
		}
	}
	switch {
	case squares != 0:
		return centre, math.Sqrt(squares / float64(seen)), seen
	case centre != 0:
		return centre, math.Abs(centre), seen
	default:
		return 0, 1, seen
	}
}

// standardised returns the channels of a table as a matrix of (value - centre) / scale.
func (c channels) standardised(data *table.Table) (*mat.Dense, error) {
	x := mat.NewDense(data.Rows(), len(c.names), nil)
	raw := x.RawMatrix().Data
	for j, name := range c.names {
		column, err := data.Column(name)
		if err != nil {
			return nil, err
		}
		for i, value := range column.Values {
			raw[i*len(c.names)+j] = (value - c.centre[j]) / c.scale[j]
		}
	}
	return x, nil
}

func (c channels) logScale() []float64 { return mapped(c.scale, math.Log) }

// observe declares the node "data": the channels are the signal plus noise of one learned size each.
func (c channels) observe(signal *model.Var) {
	g := signal.Graph()
	noise := nodes.Family(g, noiseNode, len(c.names), c.logScale(), nil)
	noise.Labels = c.names
	nodes.Exp(noise).As(noiseNode + "_sd").Labels = c.names
	signal.As(signalNode).Labels = c.names
	g.Observe(dataNode, nodes.Gaussian(signal, noise), c.names...).Resolution = mapped(c.scale, func(sd float64) float64 { return resolution * sd })
}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, x := range values {
		out[i] = f(x)
	}
	return out
}
