package models

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model/expr"
	"example.com/ensemble/vb"
)

const (
	startSD       = 0.01 // of a weight, in standardised units
	startSourceSD = 0.1
	startPenalty  = 5.0 // of the ridge fit
	leastNoise    = 0.01
)

// starter sets starting values, and keeps the first error and the names that it has set.
type starter struct {
	engine *vb.Engine
	done   []string
	err    error
}

// set starts a node, if the graph has it.
func (s *starter) set(name string, means []float64, sds ...float64) {
	if v := s.engine.Graph().Var(name); v != nil && v.Start == nil {
		s.err, s.done = errors.Join(s.err, s.engine.Set(name, means, sds)), append(s.done, name)
	}
}

// family starts a family of values with their mean and spread, which are those of the standardised values.
func (s *starter) family(name string, standardised, centre, scale []float64) {
	mean, sd := stat.PopMeanStdDev(standardised, nil)
	s.set(name+".mean", []float64{mean}, startSD)
	s.set(name+".spread", []float64{math.Log(max(sd, 0.3))}, startSD)
	s.scaled(name, standardised, centre, scale)
}

// scaled starts a node whose columns are centre + scale * the standardised values. Either may be nil.
func (s *starter) scaled(name string, standardised, centre, scale []float64) {
	means, sds := make([]float64, len(standardised)), make([]float64, len(standardised))
	for i, x := range standardised {
		unit := 1.0
		if scale != nil {
			unit = scale[i%len(scale)]
		}
		if means[i], sds[i] = x*unit, startSD*unit; centre != nil {
			means[i] += centre[i%len(centre)]
		}
	}
	s.set(name, means, sds...)
}

// weights starts a matrix and its scales.
func (s *starter) weights(name string, standardised *mat.Dense, scale []float64) {
	inputs, _ := standardised.Dims()
	logSDs := make([]float64, inputs)
	for i := range logSDs {
		logSDs[i] = -1
	}
	s.family(name+".scales", logSDs, nil, nil)
	s.scaled(name, standardised.RawMatrix().Data, nil, scale)
}

// rest starts what is left, such as nodes that a user has added.
func (s *starter) rest(rng *rand.Rand) error {
	return errors.Join(s.err, s.engine.Start(rng, s.done...))
}

// startAt begins the model from a guess of the sources of the standardised channels x.
func (f factors) startAt(st *starter, c channels, x, sources *mat.Dense, s Settings, rng *rand.Rand) error {
	st.set(sourcesNode, sources.RawMatrix().Data, startSourceSD)
	if f.mixture {
		st.mixtures(sources, s.Components)
	}
	explained, err := f.mixing.start(st, c, x, sources, s, rng)
	if err != nil {
		return err
	}
	explained.Sub(x, explained)
	_, noise := decompose.Moments(explained)
	st.family(noiseNode, mapped(noise, func(sd float64) float64 { return math.Log(max(sd, leastNoise)) }), c.logScale(), nil)
	return st.rest(rng)
}

// lastLayer starts a layer by a ridge fit of the standardised channels x, and returns the fit but for its biases.
func (s *starter) lastLayer(weights, biases string, c channels, features, x *mat.Dense) (*mat.Dense, error) {
	fitted, offsets, err := decompose.Ridge(features, x, startPenalty)
	if err != nil {
		return nil, err
	}
	s.weights(weights, mat.DenseCopyOf(fitted.T()), c.scale)
	s.family(biases, offsets, c.centre, c.scale)
	return decompose.Project(features, fitted), nil
}

func normals(rng *rand.Rand, n int, sd float64) []float64 {
	return mapped(make([]float64, n), func(float64) float64 { return sd * rng.NormFloat64() })
}

// activate applies the named activation to a number.
func activate(name string) func(float64) float64 {
	op, smooth := map[string]expr.Op{"tanh": expr.OpTanh, "asinh": expr.OpAsinh, "softplus": expr.OpSoftplus}[name]
	if !smooth {
		op = expr.OpMax
	}
	return func(x float64) float64 { return op.Apply(x, 0, 0) }
}

// hiddenLayer starts the first layer at random, and returns its outputs.
func (s *starter) hiddenLayer(sources *mat.Dense, settings Settings, rng *rand.Rand) *mat.Dense {
	k, activation := settings.Sources, activate(settings.Activation)
	reach := 1.6 // the sd of a unit's input: units that start nearly linear are slow to bend
	if settings.Activation == "asinh" {
		reach = 3
	}
	weights := mat.NewDense(k, settings.Hidden, normals(rng, k*settings.Hidden, reach/math.Sqrt(float64(k))))
	biases := normals(rng, settings.Hidden, reach*0.4)
	s.scaled(firstWeights, weights.RawMatrix().Data, nil, nil)
	s.family(firstBiases, biases, nil, nil)
	units := decompose.Project(sources, mat.DenseCopyOf(weights.T()))
	units.Apply(func(_, j int, y float64) float64 { return activation(y + biases[j]) }, units)
	return units
}

// mixtures gives each source a mixture prior that fits its means.
func (s *starter) mixtures(sources *mat.Dense, components int) {
	var centres, widths, logits []float64
	_, k := sources.Dims()
	for j := range k {
		m := decompose.FitMixture(mat.Col(nil, j, sources), components)
		if _, sd := decompose.Moments(matrix(mat.Col(nil, j, sources), sources.RawMatrix().Rows)); sd[0]*sd[0] < usedVariance {
			m.SDs = slices.Repeat([]float64{1}, components)
		}
		centres, widths = append(centres, m.Centres...), append(widths, mapped(m.SDs, math.Log)...)
		logits = append(logits, mapped(m.Weights, func(w float64) float64 { return math.Log(w * float64(components)) })...)
	}
	s.set(centresNode, centres, 0.1)
	s.set(widthsNode, widths, 0.1)
	s.set(logitsNode, logits, 0.1)
}
