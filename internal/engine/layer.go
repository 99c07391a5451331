package engine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"example.com/ensemble/internal/tile"
	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

const (
	// layerRidge is the share of the plain Newton step that is kept in the correction.
	layerRidge = 0.07
	// layerInterval is the number of sweeps between measurements of the features.
	layerInterval = 20
	mostFeatures  = 512
)

// layer is the diagonal blocks of a network's last weights and biases, as found in the location of a distribution.
// The features that they multiply are nearly collinear, which a diagonal Sigma does not know. So L-BFGS starts from
// sd R^-1 sd instead, where R holds the features' correlations. That halves the sweeps; the posterior stays diagonal.
//
// Of several products in a sum only the widest joins. A shortcut that joined would take over the linear part of the
// mixing at once, and the units that were carrying it would be pruned.
type layer struct {
	blocks            []*block
	features, outputs int
	gram              []float64 // the sums over rows of the features' products
	scale             []float64
}

// layers are an engine's layers, with the program that measures their features.
type layers struct {
	all     []*layer
	measure *tile.Runner
}

func (e *Engine) findLayers() error {
	v := e.newView("features", e.paths, false)
	e.layers.measure = v.program
	if e.options.Method == Newton || e.options.HoldGlobals {
		return nil
	}
	return v.build(func() {
		taken := map[*block]bool{}
		for _, node := range e.random {
			if node.Shape().PerRow && len(node.Inputs) > 0 {
				v.measureLayer(node, taken)
			}
		}
	})
}

func (v *View) measureLayer(node *model.Var, taken map[*block]bool) {
	location := v.Inputs(node)[0].Mean
	weights := func(mean *expr.Expr) *block {
		for b, q := range v.beliefs {
			if q.Means[0] == mean && !b.perRow && b.independent && !taken[b] {
				return b
			}
		}
		return nil
	}
	y := &layer{outputs: location.Size()}
	var features []*expr.Expr
	add := func(b *block, feature *expr.Expr) {
		y.blocks, y.features, features = append(y.blocks, b), y.features+feature.Size(), append(features, feature)
		taken[b] = true
	}
	var widest *expr.Expr
	for _, term := range addends(location) {
		if b := weights(term); b != nil {
			add(b, v.Builder().Const(1))
		}
		d := term.Dims()
		product := term.Op() == expr.OpMatMul && term.PerRow() && d.Batch == 1 && d.I == 1 && d.K <= mostFeatures
		if product && weights(term.Args()[1]) != nil && (widest == nil || d.K > widest.Dims().K) {
			widest = term
		}
	}
	if widest != nil {
		add(weights(widest.Args()[1]), widest.Args()[0])
	}
	if y.features < 2 {
		return
	}
	v.Builder().Scope = "features"
	all, weight := expr.Concat(features...), v.weight
	if reach := v.paths.reach[node]; reach > 0 { // the first rows of a sequence do not use the layer
		weight = weight.Mul(v.hasPast(reach))
	}
	y.gram, y.scale = make([]float64, y.features*y.features), make([]float64, y.features)
	v.program.Output(all.OuterSum(all.Mul(weight)), tile.At(y.gram))
	v.engine.layers.all = append(v.engine.layers.all, y)
}

func addends(e *expr.Expr) []*expr.Expr {
	if e.Op() != expr.OpAdd {
		return []*expr.Expr{e}
	}
	return slices.Concat(addends(e.Args()[0]), addends(e.Args()[1]))
}

// adoptWhitening keeps restored inverses of R if they fit this engine, and otherwise starts from the identity.
func (l *learner) adoptWhitening() {
	restored := l.Whitening
	l.Whitening = nil
	for i, y := range l.layers.all {
		inverse := make([]float64, len(y.gram))
		if i < len(restored) && len(restored[i]) == len(inverse) {
			copy(inverse, restored[i])
		} else {
			l.Remeasure = 0
			for j := range y.features {
				inverse[j*(y.features+1)] = 1
			}
		}
		l.Whitening = append(l.Whitening, inverse)
	}
}

// remeasure brings the inverses of R up to date, if that is due.
func (l *learner) remeasure() {
	if len(l.layers.all) == 0 || len(l.Trace) < l.Remeasure {
		return
	}
	l.passes.Run(l.ctx, l.layers.measure, 0, nil)
	if l.ctx.Err() != nil {
		return
	}
	l.Remeasure = len(l.Trace) + layerInterval
	for i, y := range l.layers.all {
		n := y.features
		factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: l.correlations(y)})
		if ok {
			_, ok = lapack64.Potri(factor)
		}
		for at := 0; ok && at < n*n; at++ {
			l.Whitening[i][at] = y.gram[min(at/n, at%n)*n+max(at/n, at%n)]
		}
	}
}

// correlations turns the Gram matrix into R. A feature counts as far as the data, and not the prior, determine its
// weights, which their signal-to-noise ratio tells.
func (l *learner) correlations(y *layer) []float64 {
	n, feature := y.features, 0
	for _, b := range y.blocks {
		means, precisions := l.meanField(&l.mean, b).at(0), l.precisionField(&l.precision, b).at(0)
		for from := 0; from < b.size; from, feature = from+y.outputs, feature+1 {
			ratio := 0.0
			for j := from; j < from+y.outputs; j++ {
				ratio += means[j] * means[j] * precisions[j] / float64(y.outputs)
			}
			y.scale[feature] = math.Sqrt((1 - layerRidge) * ratio / (1 + ratio) / (y.gram[feature*(n+1)] + math.SmallestNonzeroFloat32))
		}
	}
	for i, scale := range y.scale {
		for j := i + 1; j < n; j++ {
			y.gram[i*n+j] *= scale * y.scale[j]
		}
		y.gram[i*(n+1)] = 1
	}
	return y.gram
}
