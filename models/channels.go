package models

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/model"
	"example.com/ensemble/model/frame"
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
		if slices.Contains(except, column.Name) {
			continue
		}
		if column.Fault != nil {
			return c, column.Fault
		}
		if !column.Numeric() {
			continue
		}
		centre, scale, seen := moments(data, column.Values)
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

// steadyBits is the precision to which a long column's moments are kept, relative to its sd.
const steadyBits = 26

// moments returns the mean and sd of what is seen of a table's column. A constant one has the sd of its own size, or 1.
//
// A race can turn on the last bit of a prior, so the result must not depend on how processes share the rows: a short
// column is summed whole, and a long one's moments are rounded.
func moments(data *table.Table, values []float64) (centre, scale float64, seen int) {
	if short(data) {
		centre, scale, seen = new(table.Table).Moments(frame.Join(data, values))
	} else if centre, scale, seen = data.Moments(values); scale != 0 {
		_, exponent := math.Frexp(scale)
		unit := math.Ldexp(1, exponent-steadyBits)
		centre, scale = math.Round(centre/unit)*unit, math.Round(scale/unit)*unit
	}
	return centre, cmp.Or(scale, math.Abs(centre), 1), seen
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
