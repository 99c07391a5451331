package nodes

import "example.com/ensemble/model"

// vagueSD is the prior sd of the means and log spreads at the top of a hierarchy, in standardised units.
const vagueSD = 3

// Part is the node of that name if the graph has one already, and otherwise a new latent with an independent
// posterior and the given prior. Networks and stock models are made of parts, so a user changes one of their priors
// by declaring a node of that name first.
func Part(g *model.Graph, name string, shape model.Shape, prior func() model.Law) *model.Var {
	v := g.Var(name)
	if v == nil {
		v = g.Latent(name, prior(), shape)
	}
	v.Widen(shape)
	if have := v.Shape(); have.PerRow != shape.PerRow || have.Size() != shape.Size() {
		g.Fail(v.Errorf("as a part of this model it needs the shape (%v), not (%v)", shape, have))
	}
	v.Diagonal = v.Diagonal || !shape.PerRow
	return v
}

// Standard is the prior N(0, sd^2), for [Part].
func Standard(g *model.Graph, sd float64) func() model.Law {
	return func() model.Law { return Gaussian(g.Const(0), g.SD(sd)) }
}

// Family is a [Part] of n values that share a learned mean and log spread, name.mean and name.spread. With a centre
// and a scale, one for each value, it is (value - centre) / scale that shares them. Either may be nil.
func Family(g *model.Graph, name string, n int, centre, scale []float64) *model.Var {
	return Part(g, name, model.Global(n), func() model.Law {
		mean := Part(g, name+".mean", model.Global(), Standard(g, vagueSD))
		spread := Part(g, name+".spread", model.Global(), Standard(g, vagueSD))
		if scale != nil {
			mean, spread = Product(mean, g.Const(scale...)), Sum(spread, g.SD(scale...))
		}
		if centre != nil {
			mean = Sum(mean, g.Const(centre...))
		}
		return Gaussian(mean, spread)
	})
}

// Weights is a matrix [Part] with one learned log sd for each input, in the family name.scales, which prunes the
// inputs that are not needed. Column j is further scaled by scale[j], unless scale is nil.
func Weights(g *model.Graph, name string, inputs, outputs int, scale []float64) *model.Var {
	return Part(g, name, model.Global(inputs, outputs), func() model.Law {
		logSD := Reshape(Family(g, name+".scales", inputs, nil, nil), inputs, 1)
		if scale != nil {
			logSD = Sum(logSD, g.SD(scale...))
		}
		return Gaussian(g.Const(0), logSD)
	})
}
