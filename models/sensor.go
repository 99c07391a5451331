package models

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"example.com/ensemble/internal/decompose"
	"example.com/ensemble/model"
	"example.com/ensemble/model/table"
	"example.com/ensemble/nodes"
)

// sensorMixing is the post-nonlinear model: a linear mixing z = s A, and then for each channel its own small network
//
//	x = b + c1 z + c2 z^2 + c3 z^3 + d1 exp(z) + d2 exp(-z) + sum of v f(u z + a)
//
// The units serve a sensor that saturates, and the other terms one that steepens. A curve that cannot rise steeply
// enough sends the farthest rows' sources much too far out.
type sensorMixing struct{}

const (
	mixedNode     = "mixed"
	sensorGains   = "sensors.gains"   // u
	sensorOffsets = "sensors.offsets" // a
	sensorWeights = "sensors.weights" // v
	sensorSlopes  = "sensors.slopes"  // c1
	sensorSquares = "sensors.squares" // c2
	sensorCubes   = "sensors.cubes"   // c3
	sensorRises   = "sensors.rises"   // d1
	sensorFalls   = "sensors.falls"   // d2
	sensorBiases  = "sensors.biases"  // b

	sensorUnits  = 6
	sensorGainSD = 2
	sensorStarts = 2 // from each guess
)

func (sensorMixing) structures(s Settings) []Settings {
	s.Hidden, s.Activation = cmp.Or(s.Hidden, sensorUnits), cmp.Or(s.Activation, "tanh")
	return []Settings{s}
}

func (sensorMixing) signal(sources *model.Var, c channels, s Settings) *model.Var {
	g, n := sources.Graph(), len(c.names)
	mixed := nodes.Linear(sources, nodes.Part(g, firstWeights, model.Global(s.Sources, n), nodes.Standard(g, 1))).As(mixedNode)
	mixed.Labels = c.names
	perUnit := func(name string) *model.Var {
		return nodes.Part(g, name, model.Global(n, s.Hidden), nodes.Standard(g, sensorGainSD))
	}
	z := nodes.Reshape(mixed, n, 1)
	units := nodes.Activations()[s.Activation](nodes.Sum(nodes.Product(z, perUnit(sensorGains)), perUnit(sensorOffsets)))
	scaled := func(name string, width int) *model.Var { // with one learned scale a channel
		return nodes.Part(g, name, model.Global(n, width), func() model.Law {
			logSD := nodes.Sum(nodes.Family(g, name+".scales", n, nil, nil), g.SD(c.scale...))
			return nodes.Gaussian(g.Const(0), nodes.Reshape(logSD, n, 1))
		})
	}
	slopes := nodes.Part(g, sensorSlopes, model.Global(n), func() model.Law { return nodes.Gaussian(g.Const(0), g.SD(c.scale...)) })
	square := nodes.Product(z, z)
	return nodes.Sum(
		nodes.Dot(units, scaled(sensorWeights, s.Hidden)), nodes.Product(mixed, slopes),
		nodes.Dot(square, scaled(sensorSquares, 1)), nodes.Dot(nodes.Product(square, z), scaled(sensorCubes, 1)),
		nodes.Dot(nodes.Exp(z), scaled(sensorRises, 1)), nodes.Dot(nodes.Exp(nodes.Product(z, g.Const(-1))), scaled(sensorFalls, 1)),
		nodes.Family(g, sensorBiases, n, c.centre, c.scale),
	)
}

// guesses come from the channels with their distortions undone, as far as ranks can tell. Ranks also blow up a channel
// that is mostly noise, which misleads principal components and neighbours more than it does factors.
func (sensorMixing) guesses(r *Run, x *mat.Dense) ([]*mat.Dense, error) {
	ranked := decompose.Gaussianise(x)
	guesses, err := linearMixing{}.guesses(r, ranked)
	if err != nil {
		return nil, err
	}
	if embedded, err := r.limits().Isomap(ranked, r.Settings.Sources, r.Rand); err == nil {
		guesses = append(guesses, embedded)
	}
	names := make([]string, ranked.RawMatrix().Cols)
	for j := range names {
		names[j] = strconv.Itoa(j)
	}
	data := table.FromRows(names, ranked.RawMatrix().Data)
	if fit, err := r.briefFit("fa", data, Settings{Sources: r.Settings.Sources}); err == nil {
		factors, _ := decompose.Standardise(posterior(fit.Posterior).sources())
		guesses = append(guesses, factors)
	}
	return slices.Repeat(guesses, sensorStarts), nil
}

func (sensorMixing) start(st *starter, c channels, x, sources *mat.Dense, s Settings, rng *rand.Rand) (*mat.Dense, error) {
	loadings, _, err := decompose.Ridge(sources, decompose.Gaussianise(x), startPenalty)
	if err != nil {
		return nil, err
	}
	st.scaled(firstWeights, mat.DenseCopyOf(loadings.T()).RawMatrix().Data, nil, nil)
	rows, n := x.Dims()
	mixed, explained, activation := decompose.Project(sources, loadings), mat.NewDense(rows, n, nil), activate(s.Activation)
	var gains, offsets, weights, scales, slopes, biases []float64
	for j := range n {
		gain, offset := normals(rng, s.Hidden, 0.3), make([]float64, s.Hidden)
		for h := range gain { // the units' bends are spread over the input's range, and open to both sides in turn
			gain[h] = (1 + gain[h]) * float64(1-2*(h%2))
			offset[h] = gain[h] * (5*(float64(h)+rng.Float64())/float64(s.Hidden) - 2.5)
		}
		features := mat.NewDense(rows, s.Hidden+1, nil)
		features.Apply(func(row, h int, _ float64) float64 {
			if h == s.Hidden {
				return mixed.At(row, j)
			}
			return activation(gain[h]*mixed.At(row, j) + offset[h])
		}, features)
		fitted, bias, err := decompose.Ridge(features, matrix(mat.Col(nil, j, x), rows), startPenalty)
		if err != nil {
			return nil, err
		}
		explained.SetCol(j, decompose.Project(features, fitted).RawMatrix().Data)
		own := fitted.RawRowView(0)
		gains, offsets, slopes, biases = append(gains, gain...), append(offsets, offset...), append(slopes, own[s.Hidden]), append(biases, bias[0])
		weights = append(weights, own[:s.Hidden]...)
		scales = append(scales, mapped(gain, func(float64) float64 { return c.scale[j] })...)
	}
	st.scaled(sensorGains, gains, nil, nil)
	st.scaled(sensorOffsets, offsets, nil, nil)
	st.scaled(sensorWeights, weights, nil, scales)
	st.family(sensorWeights+".scales", make([]float64, n), nil, nil)
	for _, steep := range []string{sensorSquares, sensorCubes, sensorRises, sensorFalls} {
		st.scaled(steep, make([]float64, n), nil, c.scale)
		st.family(steep+".scales", slices.Repeat([]float64{-2}, n), nil, nil)
	}
	st.scaled(sensorSlopes, slopes, nil, c.scale)
	st.family(sensorBiases, biases, c.centre, c.scale)
	return explained, nil
}
