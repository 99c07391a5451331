package models

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/ensemble/model/expr"
	"example.com/ensemble/models/decompose"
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

// start begins the mixing from given sources: a random first layer, and a ridge fit of the standardised channels x.
func (f factors) start(e *vb.Engine, c channels, x, sources *mat.Dense, s Settings, rng *rand.Rand) error {
	st := &starter{engine: e}
	st.set(sourcesNode, sources.RawMatrix().Data, startSourceSD)
	features, weights, biases := sources, firstWeights, firstBiases
	if f.nonlinear {
		features, weights, biases = st.hiddenLayer(sources, s, rng), lastWeights, lastBiases
		st.weights(shortcut, mat.NewDense(s.Sources, len(c.names), nil), c.scale) // started any better, it kills units
	}
	fitted, offsets, err := decompose.Ridge(features, x, startPenalty)
	if err != nil {
		return err
	}
	st.weights(weights, mat.DenseCopyOf(fitted.T()), c.scale)
	st.family(biases, offsets, c.centre, c.scale)
	residuals := decompose.Project(features, fitted)
	residuals.Sub(x, residuals)
	_, noise := decompose.Moments(residuals)
	st.family(noiseNode, mapped(noise, func(sd float64) float64 { return math.Log(max(sd, leastNoise)) }), c.logScale(), nil)
	return st.rest(rng)
}

// hiddenLayer starts the first layer at random, and returns its outputs.
func (s *starter) hiddenLayer(sources *mat.Dense, settings Settings, rng *rand.Rand) *mat.Dense {
	random := func(n int, sd float64) []float64 {
		return mapped(make([]float64, n), func(float64) float64 { return sd * rng.NormFloat64() })
	}
	weights := mat.NewDense(settings.Sources, settings.Hidden, random(settings.Sources*settings.Hidden, 1/math.Sqrt(float64(settings.Sources))))
	biases := random(settings.Hidden, 0.7)
	s.scaled(firstWeights, weights.RawMatrix().Data, nil, nil)
	s.family(firstBiases, biases, nil, nil)
	activation, known := map[string]expr.Op{"tanh": expr.OpTanh, "asinh": expr.OpAsinh, "softplus": expr.OpSoftplus}[settings.Activation]
	if !known {
		activation = expr.OpMax
	}
	units := decompose.Project(sources, mat.DenseCopyOf(weights.T()))
	units.Apply(func(_, j int, y float64) float64 { return activation.Apply(y+biases[j], 0, 0) }, units)
	return units
}

// heldAtFirst lists the scales of a graph's weights, which are held while the weights find their feet.
func heldAtFirst(e *vb.Engine) (names []string) {
	for _, b := range e.Structure() {
		for _, name := range b.Nodes {
			if strings.Contains(name, ".scales") || strings.HasSuffix(name, ".mean") || strings.HasSuffix(name, ".spread") {
				names = append(names, name)
			}
		}
	}
	return names
}
