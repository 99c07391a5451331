package vb

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/ensemble/model"
	"example.com/ensemble/model/expr"
)

// startSD is the posterior sd with which a latent starts.
const startSD = 0.01

// startJitter is the scatter of starting means, as a share of the prior's sd or of 1 if that is less. It breaks the
// symmetry of products and networks.
const startJitter = 0.5

// Start gives each latent, other than the named ones, its declared starting value, or else a random one near its
// prior's mean.
func (e *Engine) Start(rng *rand.Rand, except ...string) error {
	for _, v := range e.random {
		if v.Role != model.Latent || slices.Contains(except, v.Name) {
			continue
		}
		means := v.Start
		if means == nil {
			prior, err := e.Query(func(view *View) []*expr.Expr {
				mean, variance := v.Node.(model.Distribution).Predict(v.Shape().Dims, view.Inputs(v))
				if v.Shape().PerRow {
					return []*expr.Expr{mean.Spread(), variance.Spread()}
				}
				return []*expr.Expr{mean, variance}
			})
			if err != nil {
				return err
			}
			means = prior[0]
			for i, variance := range prior[1] {
				means[i] += startJitter * min(math.Sqrt(variance), 1) * rng.NormFloat64()
			}
		}
		if err := e.Set(v.Name, means, nil); err != nil {
			return err
		}
	}
	return nil
}
